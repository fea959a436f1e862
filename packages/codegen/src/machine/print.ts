import { NO_BLOCK } from '@muster/core-ir';
import type { Inst, MachineBlock, MachineCode } from './machine-code.js';
import { FIRST_VIRTUAL, isSlot, isVirtual, type Reg } from './registers.js';
import { Role } from './row.js';

export function registerText(code: MachineCode, reg: Reg): string {
  if (isSlot(reg)) return `slot${~reg}`;
  return isVirtual(reg) ? `v${reg - FIRST_VIRTUAL}` : code.isa.registers.get(reg).name;
}

/** One instruction in a syntax that is the same for every target, and that holds at every stage. */
export function instructionText(code: MachineCode, inst: Inst): string {
  const row = code.row(inst);
  const texts = code.operands(inst).map((operand, index) => {
    const role = row.operands[index]?.role ?? Role.USE;
    if (role === Role.IMMEDIATE) return String(operand);
    if (role === Role.LABEL) return `b${operand}`;
    return `${role & Role.DEF ? '=' : ''}${registerText(code, operand)}`;
  });
  const predicate = code.predicate(inst) === 0 ? '' : ` if ${code.predicate(inst)}`;
  return `${row.name} ${texts.join(', ')}${predicate}`.trimEnd();
}

function blockLines(code: MachineCode, block: MachineBlock): string[] {
  const lines = code.instructions(block.id).map((inst) => `    ${instructionText(code, inst)}`);
  const next = block.next === NO_BLOCK ? [] : [`    -> b${block.next}`];
  return [`  b${block.id}: // frequency ${block.frequency.toPrecision(3)}`, ...lines, ...next];
}

export function printMachineCode(code: MachineCode): string {
  const lines = code.order.flatMap((block) => blockLines(code, code.blocks[block]));
  return `@${code.body.owner.name}:\n${lines.join('\n')}\n`;
}
