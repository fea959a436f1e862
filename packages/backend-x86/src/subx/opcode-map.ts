import { CONDITION_NAMES } from '../encoding/conditions.js';
import type { Encoding } from '../encoding/encoder.js';
import { type Opcode, parseOpcode } from '../encoding/notation.js';
import type { Table } from '../instructions/table.js';

/** What follows an opcode, and what SubX calls each part. */
export interface Shape {
  readonly name: string;
  /** The word for ModRM's last field, if there is a ModRM byte. */
  readonly rm?: 'rm32' | 'xm32' | undefined;
  /** The word for its middle field, or the number that is there. */
  readonly middle?: 'r32' | 'x32' | number | undefined;
  readonly immediateBytes?: number;
  /** The size of a jump's or a call's distance. */
  readonly distanceBytes?: number;
}

/** SubX's words, for the mnemonics that have one. The others keep their own. */
const NAMES: readonly (readonly [RegExp, string])[] = [
  [/^mov([bwl]|s[sd]|aps)$/, 'copy'],
  [/^leal$/, 'copy-address'],
  [/^add([bwl]|s[sd])$/, 'add'],
  [/^sub([bwl]|s[sd])$/, 'subtract'],
  [/^(imul[bwl]|muls[sd])$/, 'multiply'],
  [/^(idiv[bwl]|divs[sd])$/, 'divide'],
  [/^(cmp[bwl]|ucomis[sd])$/, 'compare'],
  [/^inc[bwl]$/, 'increment'],
  [/^dec[bwl]$/, 'decrement'],
  [/^neg[bwl]$/, 'negate'],
  [/^shl[bwl]$/, 'shift-left'],
  [/^shr[bwl]$/, 'shift-right'],
  [/^sar[bwl]$/, 'shift-right-signed'],
  [/^jmpl$/, 'jump'],
  [/^retl$/, 'return'],
  [/^(and|or|xor|not|test|push|pop|call)[bwl]$/, '$1'],
];
const REGISTERS = ['eax', 'ecx', 'edx', 'ebx', 'esp', 'ebp', 'esi', 'edi'];

/** The back end writes these itself, because their sizes depend on the layout: jumps, calls and padding. */
const LAYOUT_SHAPES: readonly (readonly [string, Shape])[] = [
  ['EB', { name: 'jump', distanceBytes: 1 }],
  ['E9', { name: 'jump', distanceBytes: 4 }],
  ['E8', { name: 'call', distanceBytes: 4 }],
  ...CONDITION_NAMES.flatMap((condition, code): [string, Shape][] => [
    [(0x70 + code).toString(16), { name: `jump-if-${condition}`, distanceBytes: 1 }],
    [`0F ${(0x80 + code).toString(16)}`, { name: `jump-if-${condition}`, distanceBytes: 4 }],
  ]),
  ...['90', '66 90'].map((opcode): [string, Shape] => [opcode, { name: 'nop' }]),
  ...['0F 1F', '66 0F 1F'].map((opcode): [string, Shape] => [opcode, { name: 'nop', rm: 'rm32', middle: 0 }]),
];

type Key = Pick<Opcode, 'isVex' | 'prefixes' | 'bytes'>;

function keyText({ isVex, prefixes, bytes }: Key): string {
  return `${isVex} ${prefixes} ${bytes}`;
}

function nameOf(mnemonic: string): string {
  const plain = mnemonic.replace(' *', '').replace(' ', '-');
  const row = NAMES.find(([pattern]) => pattern.test(plain));
  return row ? plain.replace(...row) : plain;
}

function shapeOf({ mnemonic, opcode, fields }: Encoding): Shape {
  const [rm, reg, immediate] = ['rm', 'reg', 'immediate'].map((kind) =>
    fields.find((field) => field.kind === kind),
  );
  const register = reg?.isXmm ? 'x32' : 'r32';
  return {
    name: nameOf(mnemonic),
    rm: rm && (rm.isXmm ? 'xm32' : 'rm32'),
    middle: rm && (reg ? register : opcode.extension),
    immediateBytes: fields.some(({ kind }) => kind === 'inImmediate') ? 1 : (immediate?.bits ?? 0) / 8,
  };
}

/** By its last byte, every opcode that a row may be given. */
function variantsOf(encoding: Encoding): [number, Shape][] {
  const { opcode, fields, options } = encoding;
  const shape = shapeOf(encoding);
  const last = opcode.bytes[opcode.bytes.length - 1];
  const counting = (names: readonly string[]): [number, Shape][] =>
    names.map((name, index) => [last + index, { ...shape, name }]);
  if (fields.some(({ kind }) => kind === 'condition'))
    return counting(CONDITION_NAMES.map((condition) => shape.name.replace('{cc}', condition)));
  if (fields.some(({ kind }) => kind === 'opcode')) {
    const verb = shape.name === 'copy' ? 'copy-to' : shape.name;
    return counting(REGISTERS.map((register) => `${verb}-${register}`));
  }
  const variants: [number, Shape][] = [[last, shape]];
  if (options.shortOpcode !== undefined)
    variants.push([options.shortOpcode, { ...shape, immediateBytes: 1 }]);
  if (options.opcodeForOne !== undefined)
    variants.push([options.opcodeForOne, { ...shape, immediateBytes: 0 }]);
  return variants;
}

/** The encoding table, turned round: from an opcode to the shape of its instruction. */
export class OpcodeMap {
  private readonly shapes = new Map<string, Shape[]>();

  constructor(tables: readonly Table[]) {
    for (const [opcode, shape] of LAYOUT_SHAPES) this.add(parseOpcode(opcode.toUpperCase()), shape);
    for (const table of tables) table.make.defineAll();
    for (const { encoding } of tables.flatMap((table) => [...table.facts.values()])) {
      const { opcode } = encoding;
      for (const [last, shape] of variantsOf(encoding))
        this.add({ ...opcode, bytes: opcode.bytes.with(-1, last) }, shape);
    }
  }

  /** `next` is the byte after the opcode, whose middle field may tell several instructions apart. */
  find(key: Key, next: number): Shape | undefined {
    return this.shapes
      .get(keyText(key))
      ?.find(({ middle }) => typeof middle !== 'number' || middle === ((next >> 3) & 7));
  }

  private add(key: Key, shape: Shape): void {
    this.shapes.set(keyText(key), [...(this.shapes.get(keyText(key)) ?? []), shape]);
  }
}
