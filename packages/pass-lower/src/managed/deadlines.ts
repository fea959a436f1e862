/**
 * Lets a timeout end guest code, and only where the heap and the stacks are whole. Code tests a count that the runtime raises,
 * at the start of each loop's turn and of each function that calls. An allocation or a switch of stacks makes all its
 * stores within one block, so none is half done there. This comes after optimisation, which it would otherwise hinder.
 */
import { type Block, type Body, ENTRY, Flag, type Instruction, Op, Types } from '@muster/core-ir';
import { blockOrderOf, CALLBACK_SITE } from '@muster/core-ir/internal';
import type { Lowering } from './lowering.js';

const CALLS: readonly number[] = [Op.CALL, Op.CCALL, Op.TAILCALL];

/** Every cycle has an edge that leads back in the order of the blocks. */
function loopHeads(body: Body): Block[] {
  const order = blockOrderOf(body);
  return order.blocks.filter((block) =>
    [...order.predecessors(block)].some((from) => order.rank[from] >= order.rank[block]),
  );
}

/** Slots must stay in the entry block. */
function afterSlots(body: Body): Instruction {
  const slot = body.instructions(ENTRY).findLast((inst) => body.op(inst) === Op.SLOT);
  return slot === undefined ? body.first(ENTRY) : body.next(slot);
}

export function addDeadlineChecks(lowering: Lowering): void {
  const { body, emit } = lowering;
  // It would be ended before it has asked for patience.
  if ([...body.instructionNames.values()].includes(CALLBACK_SITE)) return;
  const places = loopHeads(body).map((block) => body.first(block));
  if (body.instructionsIn(body.blocks()).some((inst) => CALLS.includes(body.op(inst))))
    places.push(afterSlots(body));
  for (const place of places) {
    emit.at(place);
    const overdue = lowering.readState('overdue', Types.i32, Flag.VOLATILE);
    const patience = lowering.readState('patience', Types.i32);
    lowering.guard(emit.compare(Op.UGT, overdue, patience), () => emit.fault('TIMEOUT'));
  }
}
