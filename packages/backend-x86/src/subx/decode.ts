import type { OpcodeMap, Shape } from './opcode-map.js';

/** A displacement or an immediate, which a label may stand for. */
export interface NumberField {
  readonly kind: 'disp' | 'imm';
  readonly offset: number;
  readonly size: number;
  /** It counts from the instruction's end. */
  readonly isDistance: boolean;
}

export interface Decoded {
  /** The opcode with its name, then the fields of ModRM and SIB. */
  readonly words: readonly string[];
  readonly numbers: readonly NumberField[];
  readonly end: number;
}

const LEGACY_PREFIXES = [0x66, 0xf0, 0xf2, 0xf3];
/** By its first byte, the length of a VEX or EVEX prefix, and which of its bytes implies a legacy prefix. */
const VECTOR_PREFIXES: ReadonlyMap<number, { length: number; implying: number }> = new Map([
  [0xc5, { length: 2, implying: 1 }],
  [0xc4, { length: 3, implying: 2 }],
  [0x62, { length: 4, implying: 2 }],
]);
const IMPLIED_PREFIXES = [[], [0x66], [0xf3], [0xf2]];
const IMPLIED_ESCAPES = [[], [0x0f], [0x0f, 0x38], [0x0f, 0x3a]];
const MAX_OPCODE_BYTES = 3;
const DIRECT = 3;
const HAS_SIB = 4;
const NO_BASE = 5;

export function byteText(byte: number): string {
  return byte.toString(16).padStart(2, '0');
}

function readPrefixes(
  bytes: Uint8Array,
  start: number,
): { prefixes: number[]; escape: number[]; isVex: boolean; end: number } {
  const vector = VECTOR_PREFIXES.get(bytes[start]);
  if (vector) {
    const prefixes = IMPLIED_PREFIXES[bytes[start + vector.implying] & 3];
    const map = vector.length === 2 ? 1 : bytes[start + 1] & 3;
    return { prefixes, escape: IMPLIED_ESCAPES[map], isVex: true, end: start + vector.length };
  }
  let end = start;
  while (LEGACY_PREFIXES.includes(bytes[end])) end++;
  return { prefixes: [...bytes.subarray(start, end)], escape: [], isVex: false, end };
}

function readOpcode(map: OpcodeMap, bytes: Uint8Array, start: number): { shape: Shape; end: number } {
  const { escape: implied, end: first, ...key } = readPrefixes(bytes, start);
  for (let end = Math.min(first + MAX_OPCODE_BYTES, bytes.length); end > first; end--) {
    const shape = map.find({ ...key, bytes: [...implied, ...bytes.subarray(first, end)] }, bytes[end]);
    if (shape) return { shape, end };
  }
  throw new Error(
    `the encoding table has no row for ${[...bytes.subarray(start, first + MAX_OPCODE_BYTES)].map(byteText)}`,
  );
}

function readModRm(
  shape: Shape,
  bytes: Uint8Array,
  at: number,
): { words: string[]; size: number; displacement: number } {
  const fieldsOf = (byte: number): number[] => [byte >> 6, (byte >> 3) & 7, byte & 7];
  const [mod, middle, rm] = fieldsOf(bytes[at]);
  const [scale, index, base] = fieldsOf(bytes[at + 1]);
  const hasSib = mod !== DIRECT && rm === HAS_SIB;
  const operand = [
    `${mod}/mod`,
    `${rm}/${shape.rm}`,
    ...(hasSib ? [`${base}/base`, `${index}/index`, `${scale}/scale`] : []),
  ];
  const isAbsolute = mod === 0 && (hasSib ? base : rm) === NO_BASE;
  return {
    words:
      typeof shape.middle === 'number'
        ? [`${middle}/subop`, ...operand]
        : [...operand, `${middle}/${shape.middle}`],
    size: hasSib ? 2 : 1,
    displacement: isAbsolute ? 4 : [0, 1, 4, 0][mod],
  };
}

/** Splits the instruction at `start` into its fields. */
export function decode(map: OpcodeMap, bytes: Uint8Array, start: number): Decoded {
  const { shape, end: afterOpcode } = readOpcode(map, bytes, start);
  const words = [`${[...bytes.subarray(start, afterOpcode)].map(byteText).join(' ')}/${shape.name}`];
  const numbers: NumberField[] = [];
  let end = afterOpcode;
  const take = (kind: NumberField['kind'], size: number, isDistance = false): void => {
    if (size > 0) numbers.push({ kind, offset: end, size, isDistance });
    end += size;
  };
  if (shape.rm) {
    const modRm = readModRm(shape, bytes, end);
    words.push(...modRm.words);
    end += modRm.size;
    take('disp', modRm.displacement);
  }
  take('disp', shape.distanceBytes ?? 0, true);
  take('imm', shape.immediateBytes ?? 0);
  return { words, numbers, end };
}
