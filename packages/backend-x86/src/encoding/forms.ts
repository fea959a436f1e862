import { defineRow, type OperandSpec, Role, type Row, type RowSpec } from '@muster/codegen';
import type { Mode } from '../hardware/mode.js';
import { Encoding, type EncodingOptions } from './encoder.js';
import { MEMORY_OPERANDS } from './memory-operand.js';
import { type Field, parseField, parseOpcode } from './notation.js';

export type Width = 8 | 16 | 32 | 64;

/** One line of the manual: the rows for its ModRM operand as a register and as memory. Either may be missing. */
export interface Form {
  readonly r: Row;
  readonly m: Row;
}

export type Sized<Each = Form> = Readonly<Record<Width, Each>>;

export interface FormOptions
  extends EncodingOptions,
    Partial<
      Pick<
        Row,
        'uses' | 'defines' | 'flags' | 'memory' | 'control' | 'barrier' | 'rematerialisable' | 'timing'
      >
    > {
  /** The form that does the same with its first operand in memory. */
  readonly reversed?: Form | undefined;
  /** The memory operand is only an address. */
  readonly isAddressOnly?: boolean;
  /** No spill slot may stand for its operand: the memory form reads more than one holds, or means something else. */
  readonly isPacked?: boolean;
  /** How it leaves the flags: as `test` of its result would (`logic`), or only zero and sign so (`result`). */
  readonly tests?: 'logic' | 'result' | undefined;
}

/** What the back end's own passes know of a row. */
export interface RowFacts {
  readonly encoding: Encoding;
  readonly width: number;
  readonly tests: FormOptions['tests'];
  /** By operand: the row that has a memory operand in its place. */
  readonly withMemory: readonly (Row | undefined)[];
}

const SUFFIXES: Sized<string> = { 8: 'b', 16: 'w', 32: 'l', 64: 'q' };
const SIZED_OPCODES: Sized<(opcode: string) => string> = {
  8: (opcode) =>
    opcode.replace(
      /([0-9A-F]{2})( \/.)?$/,
      (_, last, rest = '') => hex(Number.parseInt(last, 16) & ~1) + rest,
    ),
  16: (opcode) => `66 ${opcode}`,
  32: (opcode) => opcode,
  64: (opcode) => `W ${opcode}`,
};
/** `eax` to `ebx`: on i386 only these have a low byte. */
const LOW_BYTE_UNITS = 0b1111;
const MEMORY_ACCESS = { [Role.USE]: 'reads', [Role.DEF]: 'writes', [Role.MODIFY]: 'both' } as const;

/** Most programs use few of the forms, so each is parsed when it is first asked for. */
class LazyForm implements Form {
  private rows: Form | undefined;

  constructor(private readonly make: () => Form) {}

  get r(): Row {
    return this.made().r;
  }

  get m(): Row {
    return this.made().m;
  }

  made(): Form {
    this.rows ??= this.make();
    return this.rows;
  }
}

/** Makes the rows of one mode, and keeps them all. */
export class RowMaker {
  readonly rows: Row[] = [];
  readonly facts = new Map<Row, RowFacts>();
  private readonly forms: LazyForm[] = [];

  constructor(readonly mode: Mode) {}

  /** A row with an encoding of its own. */
  custom(spec: RowSpec): Row {
    return this.rows[this.rows.push(defineRow(spec)) - 1];
  }

  form(mnemonic: string, opcode: string, operands: string, options: FormOptions = {}, width = 32): Form {
    return this.later(() => this.rowsOf(mnemonic, opcode, operands, options, width));
  }

  /** For those who go through all the rows. */
  defineAll(): void {
    for (const form of this.forms) form.made();
  }

  /**
   * A form at several widths. `{s}` in the mnemonic is the width's suffix. The byte form has the opcode
   * below, with the lowest bit clear.
   */
  sized(
    widths: readonly Width[],
    mnemonic: string,
    opcode: string,
    operands: string,
    options: (width: Width) => FormOptions = () => ({}),
  ): Sized {
    const rowsAt = (width: Width): Form => {
      const name = mnemonic.replace('{s}', SUFFIXES[width]);
      return this.rowsOf(name, SIZED_OPCODES[width](opcode), operands, options(width), width);
    };
    const forms: Partial<Record<Width, Form>> = {};
    for (const width of widths)
      if (width <= this.mode.wordBits) forms[width] = this.later(() => rowsAt(width));
    return forms as Sized;
  }

  private later(make: () => Form): Form {
    const form = new LazyForm(make);
    this.forms.push(form);
    return form;
  }

  private rowsOf(
    mnemonic: string,
    opcode: string,
    operands: string,
    options: FormOptions,
    width: number,
  ): Form {
    const fields = operands === '' ? [] : operands.split(' ').map((text) => parseField(text, width));
    const rm = fields.find((field) => field.kind === 'rm');
    // Beside AVX code, an SSE instruction is slow unless it has a VEX prefix too.
    const takesVex =
      this.mode.vectorBits > 128 && !opcode.includes('VEX') && fields.some((field) => field.isXmm);
    const [spelt, bits] = takesVex ? [`v${mnemonic}`, `VEX ${opcode}`] : [mnemonic, opcode];
    const encoding = (isMemory: boolean): Encoding =>
      new Encoding(this.mode, spelt, parseOpcode(bits), fields, isMemory, {
        ...options,
        repeatsDestination: takesVex && fields[0].role === Role.MODIFY,
      });
    const name = `${mnemonic.replace(/[{} *]/g, '')} ${operands}`.trimEnd();
    const m = rm?.allowsMemory ? this.row(`${name} (memory)`, encoding(true), options, width, []) : undefined;
    const withMemory = fields.map((field, index) => {
      if (options.isPacked || !this.mayLiveInSlot(field)) return undefined;
      return field === rm ? m : index === 0 ? options.reversed?.m : undefined;
    });
    const r =
      rm?.allowsRegister === false ? undefined : this.row(name, encoding(false), options, width, withMemory);
    return { r, m } as Form;
  }

  /** A slot is as wide as a register, so an operand that is written must fill it. */
  private mayLiveInSlot(field: Field): boolean {
    return !(field.role & Role.DEF) || field.bits === this.mode.wordBits;
  }

  private row(
    name: string,
    encoding: Encoding,
    options: FormOptions,
    width: number,
    withMemory: readonly (Row | undefined)[],
  ): Row {
    const operands = encoding.fields.flatMap((field, index): readonly OperandSpec[] => {
      if (field.kind === 'rm' && encoding.isMemory) return MEMORY_OPERANDS;
      const isLimited = !this.mode.is64 && field.bits === 8 && encoding.isRegister(field) && !field.isXmm;
      return [
        {
          name: field.kind,
          role: field.role,
          allowed: isLimited ? LOW_BYTE_UNITS : -1,
          inMemory: withMemory[index] !== undefined,
        },
      ];
    });
    const rmRole = encoding.fields.find((field) => field.kind === 'rm')?.role as keyof typeof MEMORY_ACCESS;
    const touchesMemory = encoding.isMemory && !options.isAddressOnly;
    const row = this.custom({
      ...options,
      name,
      operands,
      memory: touchesMemory ? MEMORY_ACCESS[rmRole] : options.memory,
      rematerialisable: options.rematerialisable && !(touchesMemory && rmRole !== Role.USE),
      base: encoding.isMemory ? encoding.rm : -1,
      encode: (out, code, inst) => encoding.encode(out, code, inst),
      print: (code, inst) => encoding.print(code, inst),
    });
    const setsResult = !(encoding.isMemory && rmRole & Role.DEF);
    this.facts.set(row, { encoding, width, tests: setsResult ? options.tests : undefined, withMemory });
    return row;
  }
}

export function hex(byte: number): string {
  return byte.toString(16).toUpperCase().padStart(2, '0');
}
