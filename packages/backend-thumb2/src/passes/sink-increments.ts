/**
 * Lets a loop's counter or pointer stay in one register. In `q = p + k`, where `q` becomes the next `p`,
 * that needs every read of `p` to come first; an access through `q` can go through `p` instead.
 */
import { type Inst, type MachineCode, type MachinePass, NO_INST, type Reg } from '@muster/codegen';
import { handOvers } from '@muster/codegen/internal';
import type { Block } from '@muster/core-ir';
import { F32, F64 } from '../instructions/float.js';
import { ADD, SUB } from '../instructions/integer.js';
import { CORE_TRANSFERS, reaches } from '../instructions/memory.js';
import { changes, inputsOf } from './effects.js';

const MAX_DISTANCE = 256;
const TRANSFERS = new Map(
  [...CORE_TRANSFERS, F32.load, F32.store, F64.load, F64.store].map((each) => [each.offset, each]),
);

function canRebase(code: MachineCode, inst: Inst, base: Reg, change: number): boolean {
  const transfer = TRANSFERS.get(code.row(inst));
  if (transfer === undefined || code.operand(inst, 0) === base) return false;
  return reaches(transfer, code.operand(inst, 2) + change);
}

function rebase(code: MachineCode, accesses: readonly Inst[], base: Reg, change: number): void {
  for (const inst of accesses)
    code.rewrite(inst, code.row(inst), [code.operand(inst, 0), base, code.operand(inst, 2) + change]);
}

function sink(code: MachineCode, increment: Inst, old: Reg): void {
  const [fresh, source, amount] = code.operands(increment);
  const step = code.row(increment) === ADD.immediate ? amount : -amount;
  const following: Inst[] = [];
  for (
    let inst = code.next(increment);
    inst !== NO_INST && following.length < MAX_DISTANCE;
    inst = code.next(inst)
  ) {
    if (code.row(inst).control !== undefined || [fresh, source].some((reg) => changes(code, inst, reg)))
      break;
    following.push(inst);
  }
  const readersOf = (reg: Reg): Inst[] => following.filter((inst) => inputsOf(code, inst).includes(reg));
  const oldReaders = readersOf(old);
  if (oldReaders.length === 0) return;
  const last = oldReaders[oldReaders.length - 1];
  const inTheWay = readersOf(fresh).filter((inst) => following.indexOf(inst) <= following.indexOf(last));
  if (inTheWay.every((inst) => canRebase(code, inst, fresh, step))) {
    rebase(code, inTheWay, source, step);
    code.insert(increment, code.block(last), code.next(last));
  } else if (source === old && oldReaders.every((inst) => canRebase(code, inst, old, -step))) {
    rebase(code, oldReaders, fresh, -step);
  }
}

function sinkInBlock(code: MachineCode, block: Block): void {
  const targets = handOvers(code, block);
  if (targets.size === 0) return;
  for (const inst of code.instructions(block)) {
    const row = code.row(inst);
    const old =
      row === ADD.immediate || row === SUB.immediate ? targets.get(code.operand(inst, 0)) : undefined;
    if (old !== undefined) sink(code, inst, old);
  }
}

export const SINK_INCREMENTS: MachinePass = {
  name: 'sink-increments',
  stage: 'selected',
  levels: ['1', '2', 's'],
  run(code) {
    for (const block of code.order) sinkInBlock(code, block);
  },
};
