import {
  appendJump,
  type Block,
  type Body,
  type Edge,
  ENTRY,
  type Instruction,
  isDivision,
  keepOnlyEdge,
  NO_EDGE,
  NO_USE,
  NONE,
  OPCODES,
  Op,
  removeUnreachableBlocks,
  reversePostOrder,
  type Value,
} from '@muster/core-ir';
import { blockOrderOf, moveTail } from '@muster/core-ir/internal';

/** The edge that a branch or switch takes if its operand is this constant. */
export function edgeTaken(body: Body, branch: Instruction, constant: Value): Edge {
  if (body.op(branch) === Op.BRANCH2) return body.edge(branch, body.isConstantEqual(constant, 0) ? 1 : 0);
  return body.edge(branch, Math.max(body.args(branch).indexOf(constant, 1), 0));
}

function isSameWay(body: Body, a: Edge, b: Edge): boolean {
  return body.target(a) === body.target(b) && body.args(a).every((arg, index) => arg === body.arg(b, index));
}

function foldBranch(body: Body, block: Block): boolean {
  const last = body.last(block);
  const op = body.op(last);
  if (
    isDivision(op) &&
    body.op(body.arg(last, 1)) === Op.CONST &&
    !body.isConstantEqual(body.arg(last, 1), 0)
  ) {
    const normal = body.edge(last, 0);
    const [target, args] = [body.target(normal), body.args(normal)];
    body.setEdges(last, []);
    appendJump(body, block, target, args, body.position(last));
    return true;
  }
  if (op !== Op.BRANCH2 && op !== Op.SWITCH) return false;
  const tested = body.arg(last, 0);
  const first = body.edge(last, 0);
  const isDecided = body.op(tested) === Op.CONST || body.op(tested) === Op.UNDEF;
  if (!isDecided && body.target(first) !== body.target(body.edge(last, body.edgeCount(last) - 1)))
    return false;
  if (!isDecided && !body.edges(last).every((edge) => isSameWay(body, first, edge))) return false;
  keepOnlyEdge(body, isDecided ? edgeTaken(body, last, tested) : first);
  return true;
}

/** The one value, other than itself, that a parameter is ever given; `NONE` if there are several. */
function onlyArgument(body: Body, param: Value): Value {
  let only = NONE;
  for (let edge = body.firstIncoming(body.block(param)); edge !== NO_EDGE; edge = body.nextIncoming(edge)) {
    const arg = body.arg(edge, body.immediate(param));
    if (arg === param || arg === only) continue;
    if (only !== NONE) return NONE;
    only = arg;
  }
  return only;
}

/** Mu's own form passes every live value from block to block, so most of its parameters go here. */
function removeTrivialParams(body: Body): boolean {
  const pending: Value[] = [];
  for (const block of reversePostOrder(body).toReversed()) {
    if (block !== ENTRY) for (const param of body.params(block)) pending.push(param);
  }
  const removed = new Set<Value>();
  while (pending.length > 0) {
    const param = pending.pop() as Value;
    const only = removed.has(param) ? NONE : onlyArgument(body, param);
    if (only === NONE) continue;
    for (let use = body.firstUse(param); use !== NO_USE; use = body.nextUse(use)) {
      const user = body.user(use);
      if (body.op(user) === Op.EDGE)
        pending.push(body.params(body.target(user as number as Edge))[body.useIndex(use)]);
    }
    body.replaceUses(param, only);
    removed.add(param);
  }
  for (const block of new Set([...removed].map((param) => body.block(param))))
    body.filterParams(block, (param) => !removed.has(param));
  return removed.size > 0;
}

function mergeSuccessors(body: Body, block: Block): boolean {
  let changed = false;
  for (let jump = body.last(block); body.op(jump) === Op.BRANCH; jump = body.last(block)) {
    const edge = body.edge(jump, 0);
    const next = body.target(edge);
    if (body.onlyIncoming(next) !== edge || next === block || body.exceptionParam(next) !== NONE) break;
    for (const [index, param] of body.params(next).entries()) body.replaceUses(param, body.arg(edge, index));
    body.remove(jump);
    moveTail(body, body.first(next), block);
    body.removeBlock(next);
    changed = true;
  }
  return changed;
}

function isUsedOnlyBy(body: Body, value: Value, edge: Edge): boolean {
  for (let use = body.firstUse(value); use !== NO_USE; use = body.nextUse(use))
    if ((body.user(use) as number) !== edge) return false;
  return true;
}

/** Sends the branches to a block that only jumps straight on to where it jumps. */
function bypassEmpty(body: Body, block: Block, rank: Int32Array): boolean {
  const jump = body.first(block);
  if (block === ENTRY || body.op(jump) !== Op.BRANCH || body.exceptionParam(block) !== NONE) return false;
  const onward = body.edge(jump, 0);
  const target = body.target(onward);
  const incoming = body.incoming(block);
  // A loop is easier to work on while it has one way in and one way back.
  const isLoopEdge =
    incoming.length > 1 && body.incoming(target).some((edge) => rank[body.block(edge)] >= rank[target]);
  if (
    target === block ||
    isLoopEdge ||
    !body.params(block).every((param) => isUsedOnlyBy(body, param, onward))
  )
    return false;
  const isBranch = (edge: Edge): boolean => OPCODES[body.op(body.last(body.block(edge)))].family === 'jump';
  if (!incoming.every(isBranch)) return false;
  for (const edge of incoming) {
    const given = (arg: Value): Value =>
      body.op(arg) === Op.PARAM && body.block(arg) === block ? body.arg(edge, body.immediate(arg)) : arg;
    body.setArgs(edge, body.args(onward).map(given));
    body.setTarget(edge, target);
  }
  body.removeBlock(block);
  return true;
}

function sweep(body: Body): boolean {
  let changed = false;
  for (const block of body.blocks()) changed = foldBranch(body, block) || changed;
  changed = removeUnreachableBlocks(body) || changed;
  changed = removeTrivialParams(body) || changed;
  const { blocks, rank } = blockOrderOf(body);
  for (const block of blocks) {
    if (!body.hasBlock(block)) continue;
    changed = mergeSuccessors(body, block) || changed;
    changed = bypassEmpty(body, block, rank) || changed;
  }
  return changed;
}

const MAX_SWEEPS = 3;

/** Folds decided branches, and removes unreachable and empty blocks, needless jumps and needless parameters. */
export function cleanFlow(body: Body): boolean {
  let sweeps = 0;
  while (sweeps < MAX_SWEEPS && sweep(body)) sweeps++;
  return sweeps > 0;
}
