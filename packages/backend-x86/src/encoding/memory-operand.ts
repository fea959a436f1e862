import {
  type CodeBuffer,
  type Inst,
  type MachineCode,
  NO_REG,
  type OperandSpec,
  type Reg,
  Role,
} from '@muster/codegen';
import { assemblyName } from '@muster/core-ir';
import type { Mode } from '../hardware/mode.js';
import { encodingOf } from '../hardware/registers.js';
import { relocationsOf } from './relocations.js';

/**
 * A memory operand is five operands of its instruction. The symbol is 0 for none, a symbol's id plus 1, or
 * the complement of a block. On x86-64 a symbol alone is reached from `rip`.
 */
export const MEMORY_OPERANDS: readonly OperandSpec[] = [
  { name: 'base', role: Role.USE },
  { name: 'index', role: Role.USE },
  { name: 'scale', role: Role.IMMEDIATE },
  { name: 'displacement', role: Role.IMMEDIATE },
  { name: 'symbol', role: Role.IMMEDIATE },
];

/** All that encoding reads of a function. */
export interface EncodedCode extends Pick<MachineCode, 'operand'> {
  readonly module: { readonly symbols: readonly { readonly name: string }[] };
  readonly body: { readonly owner: { readonly name: string } };
}

export enum Memory {
  Base,
  Index,
  Scale,
  Displacement,
  Symbol,
  Length,
}

export type MemoryOperand = readonly [
  base: Reg,
  index: Reg,
  scale: number,
  displacement: number,
  symbol: number,
];

export function at(base: Reg, displacement = 0): MemoryOperand {
  return [base, NO_REG, 1, displacement, 0];
}

export function atSymbol(symbol: { readonly id: number }, offset = 0): MemoryOperand {
  return [NO_REG, NO_REG, 1, offset, symbol.id + 1];
}

export function isInt8(value: number): boolean {
  return value >= -128 && value <= 127;
}

/** The ModRM and SIB encodings that mean "a SIB byte follows" or "no index", and "no base". */
const NEEDS_SIB = 4;
const NO_BASE = 5;

export interface MemoryContext {
  readonly mode: Mode;
  /** The index of the operand's first part. */
  readonly first: number;
  readonly viaGot: boolean;
  /** What a one-byte displacement counts: with EVEX, the operand's size in bytes. */
  readonly unit: number;
}

function encodeDisplacement(
  out: CodeBuffer,
  code: EncodedCode,
  inst: Inst,
  { mode, first }: MemoryContext,
): void {
  const displacement = code.operand(inst, first + Memory.Displacement);
  const symbol = code.operand(inst, first + Memory.Symbol);
  const { absolute } = relocationsOf(mode);
  if (symbol > 0) out.relocate(absolute, code.module.symbols[symbol - 1].name, displacement);
  if (symbol < 0) out.relocate(absolute, code.body.owner.name, out.labels[~symbol] + displacement);
  out.u32(symbol === 0 ? displacement : 0);
}

/** The distance counts from the end of the instruction, which is `trailing` bytes after the field. */
function encodeFromRip(
  out: CodeBuffer,
  code: EncodedCode,
  inst: Inst,
  context: MemoryContext,
  trailing: number,
): void {
  const addend = code.operand(inst, context.first + Memory.Displacement) - 4 - trailing;
  const symbol = code.operand(inst, context.first + Memory.Symbol);
  const { relative, got } = relocationsOf(context.mode);
  if (symbol > 0) out.relocate(context.viaGot ? got : relative, code.module.symbols[symbol - 1].name, addend);
  out.u32(symbol > 0 ? 0 : out.labels[~symbol] + addend - out.length);
}

/** Appends ModRM, SIB and displacement. `regBits` is ModRM's middle field, in place. */
export function encodeMemory(
  out: CodeBuffer,
  code: EncodedCode,
  inst: Inst,
  context: MemoryContext,
  regBits: number,
  trailing: number,
): void {
  const { first, mode, unit } = context;
  const base = code.operand(inst, first + Memory.Base);
  const index = code.operand(inst, first + Memory.Index);
  const displacement = code.operand(inst, first + Memory.Displacement);
  const hasSymbol = code.operand(inst, first + Memory.Symbol) !== 0;
  if (base === NO_REG && index === NO_REG && (hasSymbol || !mode.is64)) {
    out.u8(regBits | NO_BASE);
    if (mode.is64) encodeFromRip(out, code, inst, context, trailing);
    else encodeDisplacement(out, code, inst, context);
    return;
  }
  const baseBits = base === NO_REG ? NO_BASE : encodingOf(base) & 7;
  const isLong = base === NO_REG || hasSymbol || displacement % unit !== 0 || !isInt8(displacement / unit);
  const isShort = !isLong && (displacement !== 0 || baseBits === NO_BASE);
  const mod = isShort ? 0x40 : isLong && base !== NO_REG ? 0x80 : 0;
  if (index === NO_REG && base !== NO_REG && baseBits !== NEEDS_SIB) {
    out.u8(mod | regBits | baseBits);
  } else {
    const scaleBits = index === NO_REG ? 0 : 31 - Math.clz32(code.operand(inst, first + Memory.Scale));
    out.u8(mod | regBits | NEEDS_SIB);
    out.u8((scaleBits << 6) | ((index === NO_REG ? NEEDS_SIB : encodingOf(index) & 7) << 3) | baseBits);
  }
  if (isShort) out.u8(displacement / unit);
  if (isLong) encodeDisplacement(out, code, inst, context);
}

export function symbolText(code: MachineCode, symbol: number): string {
  return symbol > 0 ? assemblyName(code.module.symbols[symbol - 1].name) : code.labelName(~symbol);
}

export function memoryText(code: MachineCode, inst: Inst, { mode, first, viaGot }: MemoryContext): string {
  const [base, index, scale, displacement, symbol] = code.operands(inst).slice(first);
  const name = (reg: Reg): string => (reg === NO_REG ? '' : `%${code.isa.registers.nameOf(reg)}`);
  const offset = displacement === 0 ? '' : `${symbol !== 0 && displacement > 0 ? '+' : ''}${displacement}`;
  const constant = symbol === 0 ? offset : `${symbolText(code, symbol)}${viaGot ? '@GOTPCREL' : ''}${offset}`;
  if (index !== NO_REG) return `${constant}(${name(base)},${name(index)},${scale})`;
  if (base !== NO_REG) return `${constant}(${name(base)})`;
  return symbol !== 0 && mode.is64 ? `${constant}(%rip)` : constant || '0';
}
