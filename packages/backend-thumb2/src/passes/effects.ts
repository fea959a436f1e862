import { type Inst, isPhysical, type MachineCode, NO_INST, type Reg, Role } from '@muster/codegen';
import { REGISTERS } from '../hardware/registers.js';

/** How far the peephole passes look from an instruction, which keeps them linear. */
export const WINDOW = 32;

function overlap(first: Reg, second: Reg): boolean {
  return first === second || (isPhysical(first) && isPhysical(second) && REGISTERS.overlap(first, second));
}

function hasRole(code: MachineCode, inst: Inst, reg: Reg, roles: number): boolean {
  const { operands } = code.row(inst);
  for (let index = 0; index < operands.length; index++) {
    if (operands[index].role & roles && overlap(code.operand(inst, index), reg)) return true;
  }
  return false;
}

/** Whether an instruction may do things to registers that its operands do not show. */
function isOpaque(code: MachineCode, inst: Inst): boolean {
  const { barrier, control } = code.row(inst);
  return barrier || (control !== undefined && control !== 'branch');
}

export function changes(code: MachineCode, inst: Inst, reg: Reg): boolean {
  return isOpaque(code, inst) || hasRole(code, inst, reg, Role.DEF);
}

export function touches(code: MachineCode, inst: Inst, reg: Reg): boolean {
  return isOpaque(code, inst) || hasRole(code, inst, reg, Role.MODIFY);
}

/** The registers among an instruction's operands that it reads. */
export function inputsOf(code: MachineCode, inst: Inst): Reg[] {
  const { operands } = code.row(inst);
  return code.operands(inst).filter((_, index) => operands[index]?.role & Role.USE);
}

export function haveSameOperands(code: MachineCode, first: Inst, second: Inst): boolean {
  return code.operands(first).every((operand, index) => operand === code.operand(second, index));
}

/** Visits each instruction of a function. The visitor may remove the one that it is given. */
export function forEachInstruction(code: MachineCode, visit: (inst: Inst) => void): void {
  for (const block of code.order) {
    for (let inst = code.blocks[block].first; inst !== NO_INST; inst = code.next(inst)) visit(inst);
  }
}
