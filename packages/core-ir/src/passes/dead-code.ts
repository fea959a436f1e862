import { reversePostOrder } from '../analysis/flow-graph.js';
import type { Body } from '../ir/body.js';
import { isRemovable } from '../ir/effects.js';
import { ENTRY, NO_EDGE, NONE, type Value } from '../ir/ids.js';
import { Op } from '../ir/opcodes.js';

function markNeeded(body: Body): Uint8Array {
  const needed = new Uint8Array(body.nodeCount);
  const pending: Value[] = [];
  const need = (value: Value): void => {
    if (needed[value]) return;
    needed[value] = 1;
    pending.push(value);
  };
  for (const block of body.blocks()) {
    for (let inst = body.first(block); inst !== NONE; inst = body.next(inst)) {
      if (!isRemovable(body, inst)) need(inst);
    }
  }
  while (pending.length > 0) {
    const value = pending.pop() as Value;
    const op = body.op(value);
    if (op === Op.RESULT) need(body.definition(value));
    for (let index = body.argCount(value) - 1; index >= 0; index--) need(body.arg(value, index));
    if (op !== Op.PARAM || body.immediate(value) < 0) continue;
    for (let edge = body.firstIncoming(body.block(value)); edge !== NO_EDGE; edge = body.nextIncoming(edge)) {
      need(body.arg(edge, body.immediate(value)));
    }
  }
  return needed;
}

/** Removes the instructions and block parameters on which no effect depends, cycles of them included. */
export function removeDeadCode(body: Body): void {
  const needed = markNeeded(body);
  const isNeeded = (param: Value): boolean => needed[param] === 1;
  for (const block of body.blocks()) {
    for (let inst = body.first(block); inst !== NONE; ) {
      const next = body.next(inst);
      if (!needed[inst]) body.remove(inst);
      inst = next;
    }
    if (block !== ENTRY && body.params(block).length > 0) body.filterParams(block, isNeeded);
  }
}

/** Removes the blocks that no path from the entry reaches, and gives whether there were any. */
export function removeUnreachableBlocks(body: Body): boolean {
  const reachable = reversePostOrder(body);
  const blocks = body.blocks();
  if (reachable.length === blocks.length) return false;
  const isReachable = new Uint8Array(body.blockCount);
  for (const block of reachable) isReachable[block] = 1;
  for (const block of blocks) if (!isReachable[block]) body.removeBlock(block);
  return true;
}
