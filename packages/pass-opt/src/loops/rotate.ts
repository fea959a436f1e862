import { type Block, type Body, Op, type PassContext } from '@muster/core-ir';
import { duplicationCost } from '../analysis/code-size.js';
import { demoteEscaping, duplicateFor } from '../edit/duplicate.js';
import { promoteSlots } from '../memory/promote-slots.js';
import { type LoopShape, shapedLoops } from './loop-shape.js';

const MAX_HEADER_COST = { speed: 14, size: 3 };

function isExiting(shape: LoopShape, block: Block): boolean {
  const { body } = shape;
  return body.edges(body.last(block)).some((edge) => !shape.has(body.target(edge)));
}

function isWorthRotating(shape: LoopShape, limit: number): boolean {
  const { body, loop } = shape;
  if (body.op(body.last(loop.header)) !== Op.BRANCH2 || !isExiting(shape, loop.header)) return false;
  return (
    !loop.latches.some((latch) => isExiting(shape, latch)) && duplicationCost(body, loop.header) <= limit
  );
}

/** Copies a loop's first test before it, so that the test left inside comes last and each turn takes one branch. */
export function rotateLoops(body: Body, { level }: PassContext): boolean {
  const limit =
    level === 's' || body.owner.attributes.optimiseSize ? MAX_HEADER_COST.size : MAX_HEADER_COST.speed;
  const chosen = shapedLoops(body).filter((shape) => isWorthRotating(shape, limit));
  for (const { loop, entry } of chosen) {
    demoteEscaping(body, [loop.header]);
    duplicateFor(body, entry);
  }
  if (chosen.length > 0) promoteSlots(body);
  return chosen.length > 0;
}
