import {
  appendJump,
  type Block,
  type Body,
  Emitter,
  ENTRY,
  Flag,
  type Instruction,
  isFinal,
  isSpeculatable,
  moveTail,
  NONE,
  Op,
  type Opcode,
  type PassContext,
  removeUnreachableBlocks,
  type Value,
} from '@muster/core-ir';

/** The operations in which results can be gathered in any order, with the value that changes nothing. */
const IDENTITIES = new Map<Opcode, number>([
  [Op.ADD, 0],
  [Op.MUL, 1],
  [Op.OR, 0],
  [Op.XOR, 0],
  [Op.AND, -1],
]);

interface Recursion {
  readonly call: Instruction;
  /** The operation that combines its result with another value before that is returned, or `NONE`. */
  readonly combination: Instruction;
}

/** What a block returns, by itself or by jumping to a block that only returns. */
function returnedBy(body: Body, block: Block): Value[] | undefined {
  const last = body.last(block);
  if (body.op(last) === Op.RET) return body.args(last);
  if (body.op(last) !== Op.BRANCH) return undefined;
  const edge = body.edge(last, 0);
  const ret = body.first(body.target(edge));
  if (body.op(ret) !== Op.RET) return undefined;
  return body
    .args(ret)
    .map((value) =>
      body.block(value) === body.target(edge) ? body.arg(edge, body.immediate(value)) : value,
    );
}

/** The C call that is the last thing with an effect before a block returns. */
function finalCall(body: Body, block: Block): Instruction {
  if (!returnedBy(body, block)) return NONE;
  let inst = body.previous(body.last(block));
  while (inst !== NONE && isSpeculatable(body, inst)) inst = body.previous(inst);
  return body.op(inst) === Op.CCALL && body.keptCount(inst) === 0 ? inst : NONE;
}

function callsItself(body: Body, call: Instruction): boolean {
  return body.callee(call) === body.owner && body.typeArgument(call) === body.owner.signature;
}

function recursionIn(body: Body, block: Block, hasSlots: boolean): Recursion | undefined {
  const last = body.last(block);
  if (body.op(last) === Op.TAILCALL)
    return callsItself(body, last) ? { call: last, combination: NONE } : undefined;
  const call = finalCall(body, block);
  if (
    call === NONE ||
    !callsItself(body, call) ||
    body.resultCount(call) > 1 ||
    (hasSlots && !body.hasFlag(call, Flag.TAIL))
  )
    return undefined;
  const [returned = call] = returnedBy(body, block) as Value[];
  if (returned === call)
    return body.hasOneUse(call) || !body.hasUses(call) ? { call, combination: NONE } : undefined;
  const combines =
    IDENTITIES.has(body.op(returned)) &&
    body.types.isInt(body.type(returned)) &&
    body.hasOneUse(returned) &&
    body.hasOneUse(call);
  return combines && body.args(returned).includes(call) ? { call, combination: returned } : undefined;
}

/** Moves the entry's code, but for its slots, to a block that can be jumped to. */
function makeHeader(body: Body): Block {
  const header = body.addBlock();
  moveTail(body, body.first(ENTRY), header);
  for (const inst of body.instructions(header)) if (body.op(inst) === Op.SLOT) body.insert(inst, ENTRY, NONE);
  for (const param of body.params(ENTRY)) {
    body.replaceUses(param, body.addParam(header, body.type(param)));
    body.setFlags(param, 0);
  }
  appendJump(body, ENTRY, header, body.params(ENTRY));
  return header;
}

function makeLoop(body: Body, recursions: readonly Recursion[]): void {
  const emit = new Emitter(body);
  const header = makeHeader(body);
  const first = recursions.find((each) => each.combination !== NONE)?.combination;
  const op = first === undefined ? undefined : body.op(first);
  const gathered = first === undefined ? NONE : body.addParam(header, body.type(first));
  if (op !== undefined)
    body.addArg(body.edge(body.last(ENTRY), 0), emit.like(gathered, IDENTITIES.get(op) as number));
  for (const { call, combination } of recursions) {
    if (combination !== NONE && body.op(combination) !== op) continue;
    const block = body.block(call);
    const args = body.args(call, 1);
    const other = combination === NONE ? undefined : body.args(combination).find((value) => value !== call);
    emit.position = body.position(call);
    for (const inst of new Set([body.last(block), combination, call])) if (inst !== NONE) body.remove(inst);
    emit.atEnd(block);
    if (op !== undefined) args.push(other === undefined ? gathered : emit.binary(op, gathered, other));
    emit.jump(header, ...args);
  }
  // A block that only returned a call's result may still name it.
  removeUnreachableBlocks(body);
  for (const ret of op === undefined ? [] : body.blocks().map((block) => body.last(block))) {
    if (body.op(ret) === Op.RET)
      body.setArg(ret, 0, emit.at(ret).binary(op as Opcode, gathered, body.arg(ret, 0)));
  }
}

/** Puts a return right after each call that ends a block, and flags the call, so that it can become a jump. */
function markTailCalls(body: Body, hasSlots: boolean): boolean {
  const emit = new Emitter(body);
  let changed = false;
  for (const block of body.blocks()) {
    const call = finalCall(body, block);
    if (call === NONE || body.next(call) !== body.last(block) || (hasSlots && !body.hasFlag(call, Flag.TAIL)))
      continue;
    const values = returnedBy(body, block) as Value[];
    if (!values.every((value, index) => value === body.result(call, index))) continue;
    body.setFlags(call, body.flags(call) | Flag.TAIL);
    if (body.op(body.last(block)) === Op.RET) continue;
    emit.position = body.position(body.last(block));
    body.remove(body.last(block));
    emit.atEnd(block).ret(...values);
    changed = true;
  }
  return changed;
}

const FRAME_USERS = [Op.SLOT, Op.STACKALLOC, Op.VASTART, Op.ALLOCA, Op.ALLOCAHYBRID];

function usesFrame(body: Body): boolean {
  if (body.types.info(body.owner.signature).passing.some((passing) => passing?.byValue)) return true;
  for (let inst = 1 as Instruction; inst < body.nodeCount; inst++) {
    const op = body.op(inst);
    if (op >= Op.ALLOCA && FRAME_USERS.includes(op)) return true;
    if (op === Op.CCALL && body.callee(inst)?.attributes.returnsTwice) return true;
  }
  return false;
}

/** Turns a function's tail calls to itself into a loop. For a C function, an addition or the like may follow the call. */
export function removeTailRecursion(body: Body): boolean {
  const { owner } = body;
  const { passing, fixedCount } = body.types.info(owner.signature);
  if (!isFinal(owner) || fixedCount >= 0 || passing.some((each) => each?.byValue)) return false;
  const hasSlots = usesFrame(body);
  const recursions = body.blocks().flatMap((block) => recursionIn(body, block, hasSlots) ?? []);
  if (recursions.length === 0 || (hasSlots && owner.convention === 'managed')) return false;
  makeLoop(body, recursions);
  return true;
}

/** Not for code that the runtime runs, whose backtraces would lose the frame. */
export function formTailCalls(body: Body, { options }: PassContext): boolean {
  return (
    body.owner.convention === 'c' && options.destination !== 'memory' && markTailCalls(body, usesFrame(body))
  );
}
