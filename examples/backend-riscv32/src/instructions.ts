/** RV32IM, as the unprivileged specification's opcode map draws it. */
import {
  type Inst,
  type MachineCode,
  MachineEmitter,
  type Row,
  type WordEffects,
  WordRows,
} from '@muster/codegen';
import { CompileError } from '@muster/core-ir';
import { RA, REGISTERS } from './registers.js';

export const ROWS: WordRows = new WordRows(REGISTERS);

function register(name: string, funct7: string, funct3: string, timing = 'alu'): Row {
  const bits = `${funct7} rs2:5 rs1:5 ${funct3} rd:5 0110011`;
  return ROWS.instruction(`${name} {rd}, {rs1}, {rs2}`, '=rd rs1 rs2', bits, { timing });
}

export const ADD = register('add', '0000000', '000');
export const SUB = register('sub', '0100000', '000');
export const SLL = register('sll', '0000000', '001');
export const SLT = register('slt', '0000000', '010');
export const SLTU = register('sltu', '0000000', '011');
export const XOR = register('xor', '0000000', '100');
export const SRL = register('srl', '0000000', '101');
export const SRA = register('sra', '0100000', '101');
export const OR = register('or', '0000000', '110');
export const AND = register('and', '0000000', '111');
export const MUL = register('mul', '0000001', '000', 'multiply');
export const MULH = register('mulh', '0000001', '001', 'multiply');
export const MULHU = register('mulhu', '0000001', '011', 'multiply');
export const DIV = register('div', '0000001', '100', 'divide');
export const DIVU = register('divu', '0000001', '101', 'divide');
export const REM = register('rem', '0000001', '110', 'divide');
export const REMU = register('remu', '0000001', '111', 'divide');

function immediate(name: string, funct3: string, effects?: WordEffects): Row {
  const bits = `simm:12 rs1:5 ${funct3} rd:5 0010011`;
  return ROWS.instruction(`${name} {rd}, {rs1}, {simm}`, '=rd rs1 #simm', bits, effects);
}

export const ADDI = immediate('addi', '000');
export const SLOT_ADDRESS = immediate('addi', '000', { base: 1, rematerialisable: true });
export const SLTI = immediate('slti', '010');
export const SLTIU = immediate('sltiu', '011');
export const XORI = immediate('xori', '100');
export const ORI = immediate('ori', '110');
export const ANDI = immediate('andi', '111');

function shift(name: string, funct7: string, funct3: string): Row {
  const bits = `${funct7} shamt:5 rs1:5 ${funct3} rd:5 0010011`;
  return ROWS.instruction(`${name} {rd}, {rs1}, {shamt}`, '=rd rs1 #shamt', bits);
}

export const SLLI = shift('slli', '0000000', '001');
export const SRLI = shift('srli', '0000000', '101');
export const SRAI = shift('srai', '0100000', '101');

export const LUI = ROWS.instruction('lui {rd}, {imm}', '=rd #imm', 'imm:20 rd:5 0110111');
export const AUIPC = ROWS.instruction('auipc {rd}, {imm}', '=rd #imm', 'imm:20 rd:5 0010111');

function load(name: string, funct3: string): Row {
  const effects: WordEffects = { memory: 'reads', base: 1, timing: 'load' };
  const bits = `simm:12 rs1:5 ${funct3} rd:5 0000011`;
  return ROWS.instruction(`${name} {rd}, {simm}({rs1})`, '=rd rs1 #simm', bits, effects);
}

export const LB = load('lb', '000');
export const LH = load('lh', '001');
export const LW = load('lw', '010');
export const LBU = load('lbu', '100');
export const LHU = load('lhu', '101');

function store(name: string, funct3: string): Row {
  const bits = `simm[11:5] rs2:5 rs1:5 ${funct3} simm[4:0] 0100011`;
  return ROWS.instruction(`${name} {rs2}, {simm}({rs1})`, 'rs2 rs1 #simm', bits, {
    memory: 'writes',
    base: 1,
  });
}

export const SB = store('sb', '000');
export const SH = store('sh', '001');
export const SW = store('sw', '010');

export const FENCE = ROWS.instruction('fence rw, rw', '', '0000 0011 0011 00000 000 00000 0001111', {
  barrier: true,
});
export const WFI = ROWS.instruction('wfi', '', '000100000101 00000 000 00000 1110011');
export const UNIMP = ROWS.instruction('unimp', '', '110000000000 00000 001 00000 1110011');

export const JALR = ROWS.instruction(
  'jalr {rd}, {simm}({rs1})',
  '=rd rs1 #simm',
  'simm:12 rs1:5 000 rd:5 1100111',
);
export const CALL_REGISTER = ROWS.instruction('jalr {rs1}', 'rs1', '000000000000 rs1:5 000 00001 1100111', {
  control: 'call',
  defines: [RA],
});
export const RET = ROWS.instruction('ret', '', '000000000000 00001 000 00000 1100111', { control: 'return' });

export const JUMP = ROWS.instruction('j {to}', '@to', 'to[20] to[10:1] to[11] to[19:12] 00000 1101111', {
  control: 'jump',
  widen(code) {
    throw new CompileError(`@${code.body.owner.name} is too large: a RISC-V jump reaches 1 MiB`);
  },
});

function branch(name: string, funct3: string): Row {
  const bits = `to[12] to[10:5] rs2:5 rs1:5 ${funct3} to[4:1] to[11] 1100011`;
  return ROWS.instruction(`${name} {rs1}, {rs2}, {to}`, 'rs1 rs2 @to', bits, {
    control: 'branch',
    widen: jumpInstead,
  });
}

export const BEQ = branch('beq', '000');
export const BNE = branch('bne', '001');
export const BLT = branch('blt', '100');
export const BGE = branch('bge', '101');
export const BLTU = branch('bltu', '110');
export const BGEU = branch('bgeu', '111');

/** Each stands beside its opposite. */
const BRANCHES: readonly Row[] = [BEQ, BNE, BLT, BGE, BLTU, BGEU];

export function oppositeOf(row: Row): Row {
  return BRANCHES[BRANCHES.indexOf(row) ^ 1];
}

const SKIP_ONE = ROWS.sequence('skip', 'rs1 rs2 #branch', {}, (rs1, rs2, index) => [
  [BRANCHES[index], rs1, rs2, 8],
]);

/** A branch reaches 4 KiB. Beyond that, the opposite branch skips a jump. */
function jumpInstead(code: MachineCode, inst: Inst): void {
  const [rs1, rs2, label] = code.operands(inst);
  new MachineEmitter(code).at(inst).emit(SKIP_ONE, rs1, rs2, BRANCHES.indexOf(oppositeOf(code.row(inst))));
  code.rewrite(inst, JUMP, [label]);
}
