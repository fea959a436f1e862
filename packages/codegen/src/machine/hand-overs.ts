import type { Block } from '@muster/core-ir';
import { type Inst, type MachineCode, NO_INST } from './machine-code.js';
import type { Reg } from './registers.js';
import { COPY } from './row.js';

/**
 * The copies with which a block ends or its successors begin, as each one's target by its source. Such a
 * copy goes away if the target's old value is dead by the time that the source is written.
 */
export function handOvers(code: MachineCode, block: Block): Map<Reg, Reg> {
  const targets = new Map<Reg, Reg>();
  const note = (first: Inst, step: 'next' | 'previous'): void => {
    for (let inst = first; inst !== NO_INST && code.row(inst) === COPY; inst = code[step](inst)) {
      targets.set(code.operand(inst, 1), code.operand(inst, 0));
    }
  };
  note(code.blocks[block].last, 'previous');
  for (const next of code.blocks[block].successors) note(code.blocks[next].first, 'next');
  return targets;
}
