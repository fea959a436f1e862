import { type Block, type Body, type Edge, Emitter, Op, splitEdge, type Value } from '@muster/core-ir';
import { Cloner } from './cloner.js';

/**
 * Makes the values of some blocks reach their users in other blocks through slots, so that the blocks can be
 * copied freely. Promoting the slots afterwards puts the function back in SSA form.
 */
export function demoteEscaping(body: Body, blocks: readonly Block[]): void {
  const emit = new Emitter(body);
  const inside = new Set(blocks);
  const demote = (value: Value, storeBefore: Value): void => {
    const outside = body.uses(value).filter((use) => !inside.has(body.block(body.user(use))));
    if (outside.length === 0) return;
    const type = body.type(value);
    const slot = emit.slot(body.module.layout.size(type), body.module.layout.align(type));
    emit.at(storeBefore).store(slot, value);
    for (const use of outside) {
      const user = body.user(use);
      body.setUse(
        use,
        emit.at(body.op(user) === Op.EDGE ? body.last(body.block(user)) : user).load(type, slot),
      );
    }
  };
  for (const block of blocks) {
    const values = [...body.params(block), ...body.instructions(block).flatMap((inst) => body.results(inst))];
    for (const value of values) demote(value, body.last(block));
  }
}

/** Gives an edge its own copy of the block that it leads to, which `demoteEscaping` must have seen. */
export function duplicateFor(body: Body, edge: Edge): Block {
  const target = body.target(edge);
  const from = body.block(edge);
  const into = body.op(body.last(from)) === Op.BRANCH ? from : splitEdge(body, edge);
  const jump = body.last(into);
  const cloner = new Cloner(body, body);
  for (const [index, param] of body.params(target).entries())
    cloner.values.set(param, body.arg(body.edge(jump, 0), index));
  body.remove(jump);
  cloner.copyInstructions(target, into);
  return into;
}
