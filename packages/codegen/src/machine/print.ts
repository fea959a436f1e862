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

/** A block's label comes first. Neither that nor the way on to its next block has an instruction. */
export function listBlock(code: MachineCode, block: MachineBlock): { text: string; inst?: Inst }[] {
  const label = { text: `  b${block.id}: // frequency ${block.frequency.toPrecision(3)}` };
  const lines = code
    .instructions(block.id)
    .map((inst) => ({ text: `    ${instructionText(code, inst)}`, inst }));
  const next = block.next === NO_BLOCK ? [] : [{ text: `    -> b${block.next}` }];
  return [label, ...lines, ...next];
}

export function printMachineCode(code: MachineCode): string {
  const lines = code.order.flatMap((block) => listBlock(code, code.blocks[block]));
  return `@${code.body.owner.name}:\n${lines.map(({ text }) => text).join('\n')}\n`;
}
