/** Folds `add rn, rn, #k` into a load or store through `rn`, as pre- or post-indexing. */
import { type Inst, type MachineCode, type MachinePass, NO_INST, type Reg } from '@muster/codegen';
import { encodingOf } from '../encoding/instruction.js';
import { ADD, SUB } from '../instructions/integer.js';
import { CORE_TRANSFERS, type Transfer } from '../instructions/memory.js';
import { forEachInstruction, touches, WINDOW } from './effects.js';

const MAX_STEP = 255;
const BY_ROW = new Map(CORE_TRANSFERS.map((transfer) => [transfer.offset, transfer]));

function transferOf(code: MachineCode, inst: Inst): Required<Transfer> {
  return BY_ROW.get(code.row(inst)) as Required<Transfer>;
}

/** The accesses through `base` on one side of the increment, nearest first, up to any other use of it. */
function accessesBeside(
  code: MachineCode,
  increment: Inst,
  base: Reg,
  direction: 'previous' | 'next',
): Inst[] {
  const accesses: Inst[] = [];
  let inst = code[direction](increment);
  for (let steps = 0; inst !== NO_INST && steps < WINDOW; steps++, inst = code[direction](inst)) {
    if (!touches(code, inst, base)) continue;
    if (!BY_ROW.has(code.row(inst)) || code.operand(inst, 0) === base || code.operand(inst, 1) !== base)
      break;
    accesses.push(inst);
  }
  return accesses;
}

function canCorrect(code: MachineCode, access: Inst, correction: number): boolean {
  const [rt, base, offset] = code.operands(access);
  const encoding = encodingOf(code.row(access));
  const size = encoding.size([rt, base, offset + correction]);
  return size > 0 && (!code.optimiseSize || size <= encoding.size([rt, base, offset]));
}

/** The accesses that the increment passes on its way have their offsets changed to make up for it. */
function fold(code: MachineCode, increment: Inst, step: number, direction: 'previous' | 'next'): boolean {
  const base = code.operand(increment, 0);
  const accesses = accessesBeside(code, increment, base, direction);
  const [pre, post, correction] = direction === 'previous' ? [step, 0, -step] : [0, -step, step];
  const index = accesses.findIndex((inst) => code.operand(inst, 2) === pre || code.operand(inst, 2) === post);
  const passed = accesses.slice(0, index);
  if (index < 0) return false;
  if (!passed.every((inst) => canCorrect(code, inst, correction))) return false;
  for (const inst of passed) code.setOperand(inst, 2, code.operand(inst, 2) + correction);
  const chosen = accesses[index];
  const { preIndexed, postIndexed } = transferOf(code, chosen);
  code.rewrite(chosen, code.operand(chosen, 2) === pre ? preIndexed : postIndexed, [
    code.operand(chosen, 0),
    base,
    step,
  ]);
  return true;
}

function foldIncrements(code: MachineCode): void {
  forEachInstruction(code, (inst) => {
    const row = code.row(inst);
    if (row !== ADD.immediate && row !== SUB.immediate) return;
    const [rd, rn, amount] = code.operands(inst);
    if (rd !== rn || amount < 1 || amount > MAX_STEP) return;
    const step = row === ADD.immediate ? amount : -amount;
    if (fold(code, inst, step, 'previous') || fold(code, inst, step, 'next')) code.remove(inst);
  });
}

export const FOLD_INCREMENTS: MachinePass = {
  name: 'fold-increments',
  stage: 'allocated',
  levels: ['1', '2', 's'],
  run: foldIncrements,
};
