import { type MachineCode, MachineEmitter, type MachinePass, NO_INST } from '@muster/codegen';
import type { Table } from '../instructions/table.js';

export const FINISH = { name: 'x86-finish', stage: 'ordered', required: true } as const;

function expandPseudos(t: Table, code: MachineCode): void {
  for (const block of code.order) {
    for (let inst = code.blocks[block].first; inst !== NO_INST; inst = code.next(inst)) {
      if (code.row(inst) === t.zeroFloat)
        code.rewrite(inst, t.xorps.r, [code.operand(inst, 0), code.operand(inst, 0)]);
    }
  }
}

function appendTables(t: Table, code: MachineCode): void {
  const emit = new MachineEmitter(code);
  const isRelative = t.mode.is64 && code.positionIndependent;
  for (const { label, targets } of code.tables) {
    code.order.push(label);
    code.blocks[label].align = isRelative ? 4 : t.mode.wordBytes;
    emit.atEnd(label);
    for (const target of targets)
      emit.emitWith(isRelative ? t.relativeEntry : t.absoluteEntry, isRelative ? [target, label] : [target]);
  }
}

/** Leaves only rows that can be encoded, and puts the jump tables after the code. */
export function finishingPass(t: Table): MachinePass {
  const run = (code: MachineCode): void => {
    expandPseudos(t, code);
    appendTables(t, code);
  };
  return { ...FINISH, run };
}
