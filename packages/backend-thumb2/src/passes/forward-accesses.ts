/** Removes loads of words that a register still holds, and stores that nothing can see. Spills cause most of both. */
import {
  accessOf,
  type Inst,
  type MachineCode,
  type MachinePass,
  mayConflict,
  NO_INST,
  reads,
  writes,
} from '@muster/codegen';
import { MOV } from '../instructions/integer.js';
import { LDR, STR } from '../instructions/memory.js';
import { changes, forEachInstruction, WINDOW } from './effects.js';

function isPlainWordAccess(code: MachineCode, inst: Inst): boolean {
  return (code.row(inst) === LDR.offset || code.row(inst) === STR.offset) && !accessOf(code, inst).ordered;
}

/** The nearest access to the same word before this one, unless an instruction that `blocks` says so of is nearer. */
function sameWordBefore(code: MachineCode, access: Inst, blocks: (inst: Inst) => boolean): Inst {
  const [, base, offset] = code.operands(access);
  const isStore = writes(code.row(access).memory);
  let inst = code.previous(access);
  for (let steps = 0; inst !== NO_INST && steps < WINDOW && !changes(code, inst, base); steps++) {
    const isMemory = code.row(inst).memory !== undefined;
    if (
      isMemory &&
      code.operand(inst, 1) === base &&
      code.operand(inst, 2) === offset &&
      isPlainWordAccess(code, inst)
    )
      return inst;
    if (isMemory && blocks(inst) && mayConflict(code, accessOf(code, inst), accessOf(code, access), isStore))
      break;
    inst = code.previous(inst);
  }
  return NO_INST;
}

function isUnchangedBetween(code: MachineCode, first: Inst, last: Inst): boolean {
  let inst = code.next(first);
  while (inst !== last && !changes(code, inst, code.operand(first, 0))) inst = code.next(inst);
  return inst === last;
}

function forwardLoad(code: MachineCode, load: Inst): void {
  const source = sameWordBefore(code, load, (inst) => writes(code.row(inst).memory));
  if (source === NO_INST || !isUnchangedBetween(code, source, load)) return;
  const [to, from] = [code.operand(load, 0), code.operand(source, 0)];
  if (to === from) code.remove(load);
  else code.rewrite(load, MOV.register, [to, from]);
}

/** The optimiser has dealt with the program's own stores. */
function dropOverwrittenStore(code: MachineCode, store: Inst): void {
  if (accessOf(code, store).memoryClass !== 'spill') return;
  const earlier = sameWordBefore(code, store, (inst) => reads(code.row(inst).memory));
  if (earlier !== NO_INST && code.row(earlier) === STR.offset) code.remove(earlier);
}

function forwardAccesses(code: MachineCode): void {
  forEachInstruction(code, (inst) => {
    if (isPlainWordAccess(code, inst))
      (code.row(inst) === LDR.offset ? forwardLoad : dropOverwrittenStore)(code, inst);
  });
}

export const FORWARD_ACCESSES: MachinePass = {
  name: 'forward-accesses',
  stage: 'allocated',
  levels: ['1', '2', 's'],
  run: forwardAccesses,
};
