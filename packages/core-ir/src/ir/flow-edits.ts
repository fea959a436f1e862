import { Types } from '../types/type-table.js';
import type { Body } from './body.js';
import { type Block, type Edge, type Instruction, NONE, type Position, type Value } from './ids.js';
import { Op } from './opcodes.js';

/** Ends a block with a jump. */
export function appendJump(
  body: Body,
  block: Block,
  target: Block,
  args: readonly Value[],
  position: Position = 0,
): Instruction {
  const jump = body.create(Op.BRANCH, Types.void);
  body.setPosition(jump, position);
  body.insert(jump, block, NONE);
  body.setEdges(jump, [target]);
  body.setArgs(body.edge(jump, 0), args);
  return jump;
}

/** Replaces a block's last instruction by a jump along one of its edges. */
export function keepOnlyEdge(body: Body, edge: Edge): void {
  const block = body.block(edge);
  const target = body.target(edge);
  const args = body.args(edge);
  const position = body.position(body.last(block));
  body.remove(body.last(block));
  appendJump(body, block, target, args, position);
}

/** Moves `first` and all after it to the end of another block. */
export function moveTail(body: Body, first: Instruction, to: Block): void {
  for (let inst = first; inst !== NONE; ) {
    const next = body.next(inst);
    body.insert(inst, to, NONE);
    inst = next;
  }
}

/** Puts a new block on an edge. It takes over the edge's arguments, and leaves exception parameters alone. */
export function splitEdge(body: Body, edge: Edge): Block {
  const middle = body.addBlock();
  appendJump(body, middle, body.target(edge), body.args(edge), body.position(body.last(body.block(edge))));
  body.truncateArgs(edge, 0);
  body.setTarget(edge, middle);
  return middle;
}
