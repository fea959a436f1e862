import {
  type Block,
  type Body,
  Effect,
  effectsOf,
  type Instruction,
  isArithmetic,
  isComparison,
  type LoopForest,
  loopsOf,
  NO_BLOCK,
  NO_USE,
  NONE,
  Op,
  reversePostOrder,
  type Value,
} from '@muster/core-ir';

const MAX_DISTANCE = 200;

/** The step of a loop's variable, or one like it: a parameter plus a constant. */
function isStep(body: Body, inst: Instruction): boolean {
  return (
    body.op(inst) === Op.ADD &&
    body.op(body.arg(inst, 0)) === Op.PARAM &&
    body.op(body.arg(inst, 1)) === Op.CONST
  );
}

/** Whether an instruction has a value as an operand. */
function reads(body: Body, inst: Instruction, value: Value): boolean {
  for (let index = body.argCount(inst) - 1; index >= 0; index--)
    if (body.arg(inst, index) === value) return true;
  return false;
}

/** Delays a step until it is needed, so that the old value is dead by then and both can have one register. */
function delayStep(body: Body, step: Instruction): void {
  const block = body.block(step);
  let place = body.next(step);
  for (
    let distance = 0;
    distance < MAX_DISTANCE && place !== body.last(block) && !reads(body, place, step);
    distance++
  ) {
    place = body.next(place);
  }
  body.insert(step, block, place);
}

/** The one block that holds all of a value's users, or `NO_BLOCK`. */
function blockOfUsers(body: Body, value: Value): Block {
  let block = NO_BLOCK;
  for (let use = body.firstUse(value); use !== NO_USE; use = body.nextUse(use)) {
    const own = body.block(body.user(use));
    if (block !== NO_BLOCK && block !== own) return NO_BLOCK;
    block = own;
  }
  return block;
}

function registerOperandCount(body: Body, inst: Instruction): number {
  let count = 0;
  for (let index = body.argCount(inst) - 1; index >= 0; index--)
    if (!body.isConstant(body.arg(inst, index))) count++;
  return count;
}

/** Moves an instruction to the one later block of its loop that uses it, unless that would keep more values alive. */
function sinkToUsers(body: Body, loops: LoopForest, inst: Instruction): boolean {
  const from = body.block(inst);
  const to = blockOfUsers(body, inst);
  if (to === NO_BLOCK || to === from || registerOperandCount(body, inst) > 1 || isComparison(body.op(inst)))
    return false;
  const loop = loops.loopOf(to);
  if (loop && !loops.contains(loop, from)) return false;
  // A block that only jumps costs nothing while it stays empty.
  if (body.first(to) === body.last(to) && body.op(body.last(to)) === Op.BRANCH) return false;
  body.insert(inst, to, body.first(to));
  return true;
}

/** Computes values nearer to where they are needed, on a flow graph that has its final shape. */
export function sinkInstructions(body: Body): void {
  const loops = loopsOf(body);
  const blocks = reversePostOrder(body);
  for (let index = blocks.length - 1; index >= 0; index--) {
    for (let inst = body.previous(body.last(blocks[index])); inst !== NONE; ) {
      const previous = body.previous(inst);
      const isPure = isArithmetic(body.op(inst)) && effectsOf(body, inst) === Effect.NONE;
      if (isPure && !sinkToUsers(body, loops, inst) && isStep(body, inst)) delayStep(body, inst);
      inst = previous;
    }
  }
}
