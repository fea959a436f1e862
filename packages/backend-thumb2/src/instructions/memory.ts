import type { Row } from '@muster/codegen';
import { type Effects, type Form, form, instruction } from '../encoding/instruction.js';
import { NEGATED, registerList, signAndMagnitude } from '../encoding/operands.js';
import { SP } from '../hardware/registers.js';

/** A load or store by its addressing modes. */
export interface Transfer {
  /** `rt rn #imm` */
  readonly offset: Row;
  /** `rt rn rm #shift` */
  readonly indexed?: Row;
  /** These add the immediate to the base, before or after the access. */
  readonly preIndexed?: Row;
  readonly postIndexed?: Row;
  /** The least and greatest immediate of `offset`, and what it is a multiple of. */
  readonly range: readonly [number, number, number];
}

interface Narrow {
  readonly indexed: string;
  readonly offset?: string;
  readonly stack?: string;
}

function transfer(name: string, bytes: 1 | 2 | 4, opcodes: Narrow): Required<Transfer> {
  const isLoad = name.startsWith('ldr');
  const rt = isLoad ? '=rt' : 'rt';
  const loadTiming = bytes === 4 ? 'load' : 'loadNarrow';
  const effects: Effects = { memory: isLoad ? 'reads' : 'writes', timing: isLoad ? loadTiming : 'store' };
  const size = Math.log2(bytes).toString(2).padStart(2, '0');
  const wide = (isLong: number, rest: string): string =>
    `1111100 ${Number(name.startsWith('ldrs'))} ${isLong} ${size} ${Number(isLoad)} rn:4 rt:4 ${rest}`;
  const optional = (opcode: string | undefined, rest: string): Form[] =>
    opcode === undefined ? [] : [form(`${name} {rt}, [{rn}, {imm}]`, `${opcode} ${rest}`)];
  const updating = (mode: string, syntax: string, isBefore: number): Row => {
    const pattern = wide(0, `1 ${isBefore} imm[8] 1 imm[7:0]`);
    // The base must differ from `rt`: a load defines both, and a store is checked when it is made.
    return instruction(
      `${name}.${mode}`,
      `${rt} +rn #imm`,
      effects,
      form(`${name} {rt}, ${syntax}`, pattern, { imm: signAndMagnitude(8) }),
    );
  };
  return {
    offset: instruction(
      name,
      `${rt} rn #imm`,
      { ...effects, base: 1 },
      ...optional(opcodes.offset, `imm:5*${bytes} rn:3 rt:3`),
      ...optional(opcodes.stack, 'rt:3 imm:8*4 rn=13'),
      form(`${name}.w {rt}, [{rn}, {imm}]`, wide(1, 'imm:12')),
      form(`${name} {rt}, [{rn}, {imm}]`, wide(0, '1100 imm:8'), { imm: NEGATED }),
    ),
    indexed: instruction(
      `${name}.indexed`,
      `${rt} rn rm #shift`,
      effects,
      form(`${name} {rt}, [{rn}, {rm}]`, `0101 ${opcodes.indexed} rm:3 rn:3 rt:3`),
      form(`${name}.w {rt}, [{rn}, {rm}, lsl {shift}]`, wide(0, '000000 shift:2 rm:4')),
    ),
    preIndexed: updating('pre', '[{rn}, {imm}]!', 1),
    postIndexed: updating('post', '[{rn}], {imm}', 0),
    range: [-255, 4095, 1],
  };
}

export const STR = transfer('str', 4, { indexed: '000', offset: '01100', stack: '10010' });
export const STRH = transfer('strh', 2, { indexed: '001', offset: '10000' });
export const STRB = transfer('strb', 1, { indexed: '010', offset: '01110' });
export const LDRSB = transfer('ldrsb', 1, { indexed: '011' });
export const LDR = transfer('ldr', 4, { indexed: '100', offset: '01101', stack: '10011' });
export const LDRH = transfer('ldrh', 2, { indexed: '101', offset: '10001' });
export const LDRB = transfer('ldrb', 1, { indexed: '110', offset: '01111' });
export const LDRSH = transfer('ldrsh', 2, { indexed: '111' });
export const CORE_TRANSFERS: readonly Required<Transfer>[] = [STR, STRH, STRB, LDRSB, LDR, LDRH, LDRB, LDRSH];

export function reaches({ range: [least, greatest, step] }: Transfer, offset: number): boolean {
  return offset >= least && offset <= greatest && offset % step === 0;
}

const WORD_OFFSET = { imm: signAndMagnitude(10) };

export const LDRD = instruction(
  'ldrd',
  '=rt =rt2 rn #imm',
  { memory: 'reads', timing: 'loadPair' },
  form('ldrd {rt}, {rt2}, [{rn}, {imm}]', '11101001 imm[10] 101 rn:4 rt:4 rt2:4 imm[9:2]', WORD_OFFSET),
);
export const STRD = instruction(
  'strd',
  'rt rt2 rn #imm',
  { memory: 'writes', timing: 'storePair' },
  form('strd {rt}, {rt2}, [{rn}, {imm}]', '11101001 imm[10] 100 rn:4 rt:4 rt2:4 imm[9:2]', WORD_OFFSET),
);

/** From the program counter, rounded down to a word. */
export const LDR_NEAR = instruction(
  'ldr.near',
  '=rt #imm',
  {},
  form('ldr {rt}, [pc, {imm}]', '01001 rt:3 imm:8*4'),
);
export const LDR_FAR = instruction(
  'ldr.far',
  '=rt #imm',
  {},
  form('ldr.w {rt}, [pc, {imm}]', '1111100011011111 rt:4 imm:12'),
);

/** The lists are masks, which the kit cannot see into, so nothing moves across these. */
export const MOVES_STACK: Effects = { uses: [SP], defines: [SP], barrier: true };

export const PUSH = instruction(
  'push',
  '#list',
  MOVES_STACK,
  form('push {list}', '1011010 list[14] list[7:0]', { list: registerList(1) }),
  form('push.w {list}', '1110100100101101 0 list[14] 0 list[12:0]', { list: registerList(2) }),
);

const POP_FORMS = [
  form('pop {list}', '1011110 list[15] list[7:0]', { list: registerList(1) }),
  form('pop.w {list}', '1110100010111101 list[15:14] 0 list[12:0]', { list: registerList(2) }),
];
export const POP = instruction('pop', '#list', MOVES_STACK, ...POP_FORMS);
export const POP_RETURN = instruction(
  'pop.return',
  '#list',
  { ...MOVES_STACK, control: 'return' },
  ...POP_FORMS,
);

/** Consecutive words from `rn` up, to or from registers in the order of their numbers. */
function multiple(name: 'ldm' | 'stm'): Row {
  const pattern = `11101000100 ${Number(name === 'ldm')} rn:4 0 list[14] 0 list[12:0]`;
  return instruction(
    name,
    'rn #list',
    { barrier: true },
    form(`${name}.w {rn}, {list}`, pattern, { list: registerList(2) }),
  );
}

export const LDM = multiple('ldm');
export const STM = multiple('stm');

export interface Exclusive {
  readonly load: Row;
  readonly store: Row;
}

function exclusive(suffix: string, load: string, store: string): Exclusive {
  return {
    load: instruction(`ldrex${suffix}`, '=rt rn', {}, form(`ldrex${suffix} {rt}, [{rn}]`, load)),
    store: instruction(`strex${suffix}`, '!rd rt rn', {}, form(`strex${suffix} {rd}, {rt}, [{rn}]`, store)),
  };
}

/** By the size of the access. */
export const EXCLUSIVES: Readonly<Record<number, Exclusive>> = {
  1: exclusive('b', '111010001101 rn:4 rt:4 111101001111', '111010001100 rn:4 rt:4 11110100 rd:4'),
  2: exclusive('h', '111010001101 rn:4 rt:4 111101011111', '111010001100 rn:4 rt:4 11110101 rd:4'),
  4: exclusive('', '111010000101 rn:4 rt:4 111100000000', '111010000100 rn:4 rt:4 rd:4 00000000'),
};

export const DMB = instruction(
  'dmb',
  '',
  { barrier: true, memory: 'both' },
  form('dmb sy', '11110011101111111000111101011111'),
);
