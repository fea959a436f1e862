import type { MachineEmitter, MoveHooks, Reg, RegisterClass } from '@muster/codegen';
import { DOUBLE, isCore } from '../hardware/registers.js';
import { F32, F64, VMOV_FROM_SINGLE, VMOV_TO_SINGLE } from '../instructions/float.js';
import { MOV } from '../instructions/integer.js';
import { LDR, STR, type Transfer } from '../instructions/memory.js';

/** A convention can put a word in a floating-point register, so the register decides before the class. */
function transfersOf(
  reg: Reg,
  registerClass: RegisterClass,
): { readonly load: Transfer; readonly store: Transfer } {
  if (isCore(reg)) return { load: LDR, store: STR };
  return registerClass === DOUBLE ? F64 : F32;
}

function copy(emit: MachineEmitter, to: Reg, from: Reg, registerClass: RegisterClass): void {
  if (isCore(to)) emit.emit(isCore(from) ? MOV.register : VMOV_FROM_SINGLE, to, from);
  else if (isCore(from)) emit.emit(VMOV_TO_SINGLE, to, from);
  else emit.emit((registerClass === DOUBLE ? F64 : F32).move, to, from);
}

export const MOVES: MoveHooks = {
  copy,
  load: (emit, to, slot, registerClass) => emit.emit(transfersOf(to, registerClass).load.offset, to, slot, 0),
  store: (emit, slot, from, registerClass) =>
    emit.emit(transfersOf(from, registerClass).store.offset, from, slot, 0),
};
