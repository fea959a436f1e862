import {
  type Block,
  type Body,
  Effect,
  Emitter,
  Flag,
  type Instruction,
  isSpeculatable,
  NONE,
  OPCODES,
  Op,
  type PassContext,
  type Value,
} from '@muster/core-ir';

/** What a block returns, by itself or by jumping to a block that only returns. */
export function returnedBy(body: Body, block: Block): Value[] | undefined {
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
export function finalCall(body: Body, block: Block): Instruction {
  if (!returnedBy(body, block)) return NONE;
  let inst = body.previous(body.last(block));
  while (inst !== NONE && isSpeculatable(body, inst)) inst = body.previous(inst);
  return body.op(inst) === Op.CCALL && body.keptCount(inst) === 0 ? inst : NONE;
}

const FRAME_USERS = [Op.SLOT, Op.STACKALLOC, Op.VASTART, Op.ALLOCA, Op.ALLOCAHYBRID];

/** Whether a callee may need this call's frame to be there still. */
export function usesFrame(body: Body): boolean {
  if (body.types.info(body.owner.signature).passing.some((passing) => passing?.byValue)) return true;
  for (let inst = 1 as Instruction; inst < body.nodeCount; inst++) {
    const op = body.op(inst);
    if (OPCODES[op].effects !== Effect.NONE && FRAME_USERS.includes(op)) return true;
    if (op === Op.CCALL && body.callee(inst)?.attributes.returnsTwice) return true;
  }
  return false;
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

/** Not for code that the runtime runs, whose backtraces would lose the frame. */
export function formTailCalls(body: Body, { options }: PassContext): boolean {
  return (
    body.owner.convention === 'c' && options.destination !== 'memory' && markTailCalls(body, usesFrame(body))
  );
}
