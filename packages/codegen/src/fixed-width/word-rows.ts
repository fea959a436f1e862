import { assemblyName, type RelocationKind } from '@muster/core-ir';
import type { CodeBuffer } from '../emit/code-buffer.js';
import type { Inst, MachineCode } from '../machine/machine-code.js';
import type { RegisterFile } from '../machine/registers.js';
import { defineRow, type Offsets, operandsOf, Role, type Row, type RowSpec } from '../machine/row.js';
import { BitPattern } from './bit-pattern.js';

/** An immediate that the linker fills in. It is encoded as zero. */
export interface SymbolField {
  readonly kind: RelocationKind;
  /** The symbol's `id`. */
  readonly symbol: number;
  readonly addend: number;
  /** The assembler's syntax, given `name+addend`. */
  text(place: string): string;
}

/** One instruction of a sequence: its row and its operands. A label is a distance from the instruction. */
export type Step = readonly [Row, ...(number | SymbolField)[]];

/** What a row of `WordRows` does, besides reading and writing its operands. */
export interface WordEffects extends Omit<RowSpec, 'name' | 'operands' | 'encode' | 'relax' | 'size'> {
  /** Makes an instruction whose label is out of reach one that reaches further. */
  widen?(code: MachineCode, inst: Inst): void;
}

interface Form {
  readonly syntax: string;
  readonly pattern: BitPattern;
}

function placeText(code: MachineCode, { symbol, addend }: SymbolField): string {
  const name = assemblyName(code.module.symbols[symbol].name);
  return addend === 0 ? name : `${name}${addend > 0 ? '+' : ''}${addend}`;
}

/**
 * Makes the rows of an instruction set in which every instruction is one little-endian 32-bit word with one form.
 * Labels, which count from the instruction's own address, and immediates named `simm` are signed.
 */
export class WordRows {
  private readonly forms = new Map<Row, Form>();

  constructor(private readonly registers: RegisterFile) {}

  /**
   * `instruction('add {rd}, {ra}, {rb}', '=rd ra rb', '000001 rd:5 ra:5 rb:5 00000000000')`. In the syntax, `{rd:32}`
   * is the register's name at 32 bits.
   */
  instruction(syntax: string, operands: string, bits: string, effects: WordEffects = {}): Row {
    const specs = operandsOf(operands);
    const { widen } = effects;
    const valuesAt = (code: MachineCode, inst: Inst, place: number, label: Offsets['ofLabel']): number[] =>
      specs.map(({ role }, index) =>
        role === Role.LABEL ? label(code.operand(inst, index)) - place : code.operand(inst, index),
      );
    const relax = (code: MachineCode, inst: Inst, offsets: Offsets): boolean => {
      const values = valuesAt(code, inst, offsets.ofInstruction(inst), (block) => offsets.ofLabel(block));
      if (this.fits(row, ...values)) return false;
      widen?.(code, inst);
      return true;
    };
    const row: Row = defineRow({
      name: syntax.split(' ')[0],
      operands: specs,
      size: 4,
      relax: widen && relax,
      encode: (out, code, inst) =>
        out.u32(this.bits(row, ...valuesAt(code, inst, out.length, (block) => out.labels[block]))),
      print: (code, inst) =>
        this.print(code, [row, ...code.operands(inst)], (block) => code.labelName(block)),
      ...effects,
    });
    const names = specs.map(({ name }) => name);
    this.forms.set(row, { syntax, pattern: new BitPattern(bits, names) });
    return row;
  }

  /** Several instructions that stay together, as one row. */
  sequence(
    name: string,
    operands: string,
    effects: WordEffects,
    steps: (...values: number[]) => Step[],
  ): Row {
    const distance = (bytes: number): string => `.${bytes < 0 ? '' : '+'}${bytes}`;
    return defineRow({
      name,
      operands: operandsOf(operands),
      encode: (out, code, inst) => {
        for (const step of steps(...code.operands(inst))) this.encode(out, code, step);
      },
      print: (code, inst) =>
        steps(...code.operands(inst))
          .map((step) => this.print(code, step, distance))
          .join('\n'),
      ...effects,
    });
  }

  /** Whether an instruction can hold these operands. */
  fits(row: Row, ...values: number[]): boolean {
    return this.formOf(row).pattern.fits(this.fieldsOf(row, values));
  }

  bits(row: Row, ...values: number[]): number {
    const { pattern, syntax } = this.formOf(row);
    const fields = this.fieldsOf(row, values);
    if (!pattern.fits(fields)) throw new Error(`"${syntax}" cannot hold the operands ${values.join(', ')}`);
    return pattern.encode(fields);
  }

  private formOf(row: Row): Form {
    return this.forms.get(row) as Form;
  }

  private fieldsOf(row: Row, values: readonly number[]): number[] {
    const { pattern } = this.formOf(row);
    return row.operands.map(({ name, role }, index) => {
      if (role === Role.LABEL || name === 'simm') return pattern.signed(index, values[index]);
      return role === Role.IMMEDIATE ? values[index] : this.registers.get(values[index]).encoding;
    });
  }

  private encode(out: CodeBuffer, code: MachineCode, [row, ...values]: Step): void {
    const linked = values.find((value) => typeof value !== 'number');
    if (linked) out.relocate(linked.kind, code.module.symbols[linked.symbol].name, linked.addend);
    out.u32(this.bits(row, ...values.map((value) => (typeof value === 'number' ? value : 0))));
  }

  private print(code: MachineCode, [row, ...values]: Step, labelText: (label: number) => string): string {
    return this.formOf(row).syntax.replace(/\{(\w+)(?::(\d+))?\}/g, (_, name: string, bits?: string) => {
      const index = row.operands.findIndex((operand) => operand.name === name);
      const [{ role }, value] = [row.operands[index], values[index]];
      if (typeof value !== 'number') return value.text(placeText(code, value));
      if (role === Role.LABEL) return labelText(value);
      if (role === Role.IMMEDIATE) return String(value);
      return this.registers.nameOf(value, bits === undefined ? undefined : Number(bits));
    });
  }
}
