/**
 * Finds instructions for a shuffle. Its indices are restated for each wider or narrower lane, and the instructions
 * are tried from the cheapest on. Most of those do the same in each 128-bit block, so they are matched against the
 * pattern that all blocks share. Two sources that no one instruction merges are shuffled apart, and then blended.
 */

import { NONE, Op, Types, type Value } from '@muster/core-ir';
import { range } from '@muster/core-ir/internal';
import { select } from './conditions.js';
import { letter, type Natives } from './natives.js';

/** -1 is any lane. */
type Indices = readonly number[];

const BLOCK_BITS = 128;
/** Makes `pshufb` give zero. */
const NO_BYTE = 0x80;
export const UNPACKED: Readonly<Record<number, string>> = { 8: 'bw', 16: 'wd', 32: 'dq', 64: 'qdq' };

function matches(indices: Indices, expected: (place: number) => number): boolean {
  return indices.every((index, place) => index < 0 || index === expected(place));
}

/** The same shuffle of lanes that are `factor` times as wide, if it moves such lanes whole. */
function coarser(indices: Indices, factor: number): Indices | undefined {
  const merged = range(indices.length / factor).map((lane) =>
    Math.floor(Math.max(...indices.slice(lane * factor, (lane + 1) * factor)) / factor),
  );
  return matches(indices, (place) => merged[Math.floor(place / factor)] * factor + (place % factor))
    ? merged
    : undefined;
}

class Shuffle {
  readonly width: number;

  constructor(
    readonly x: Natives,
    readonly a: Value,
    readonly b: Value,
    private readonly bytes: Indices,
  ) {
    this.width = x.bitsOf(a);
  }

  lanes(bits: number): Indices | undefined {
    return coarser(this.bytes, bits / 8);
  }

  /** What each block does, if all do the same with their own blocks of the sources. */
  pattern(bits: number): Indices | undefined {
    const indices = this.lanes(bits);
    if (!indices) return undefined;
    const inBlock = BLOCK_BITS / bits;
    const pattern: number[] = new Array(inBlock).fill(-1);
    for (const [place, index] of indices.entries()) {
      if (index < 0) continue;
      const local = (index % indices.length) - (place - (place % inBlock));
      const wanted = local + (index >= indices.length ? inBlock : 0);
      if (local < 0 || local >= inBlock || ![-1, wanted].includes(pattern[place % inBlock])) return undefined;
      pattern[place % inBlock] = wanted;
    }
    return pattern;
  }

  get swapped(): Shuffle {
    const count = this.bytes.length;
    return new Shuffle(
      this.x,
      this.b,
      this.a,
      this.bytes.map((index) => (index < 0 ? -1 : index ^ count)),
    );
  }
}

/** Gives the result, or nothing if its instruction does not do this shuffle. */
type Attempt = (shuffle: Shuffle) => Value | undefined;

/** Two bits for each of four lanes. */
function fourWays(indices: Indices): number {
  return indices.reduce(
    (control, index, place) => control | (((index < 0 ? place : index) & 3) << (2 * place)),
    0,
  );
}

function bitEach(indices: Indices, isSet: (index: number) => boolean): number {
  return indices.reduce(
    (control, index, place) => control | (Number(index >= 0 && isSet(index)) << place),
    0,
  );
}

const byPshufd: Attempt = (s) => {
  const pattern = s.pattern(32);
  return pattern && s.x.controlled('pshufd', fourWays(pattern), s.a);
};

const byBroadcast: Attempt = (s) => {
  const bits = [8, 16, 32, 64].find((each) => s.lanes(each)?.every((index) => index <= 0));
  if (bits === undefined || !s.x.has('avx2')) return undefined;
  return s.x.op(`pbroadcast${letter(bits)}`, s.a);
};

const byByteShift: Attempt = (s) => {
  const pattern = s.pattern(8) ?? [];
  const distance = range(16).find((each) => matches(pattern, (place) => place + each));
  return pattern.length > 0 && distance !== undefined ? s.x.controlled('psrldq', distance, s.a) : undefined;
};

const byUnpacking: Attempt = (s) => {
  for (const bits of [64, 32, 16, 8]) {
    const pattern = s.pattern(bits) ?? [];
    const second = s.a === s.b ? 0 : pattern.length;
    const interleaves = (first: number): boolean =>
      matches(pattern, (place) => first + (place >> 1) + (place & 1) * second);
    const half = pattern.length === 0 ? -1 : [0, pattern.length / 2].findIndex(interleaves);
    if (half >= 0) return s.x.op(`punpck${'lh'[half]}${UNPACKED[bits]}`, s.a, s.b);
  }
  return undefined;
};

const byPshufb: Attempt = (s) => {
  const bytes = s.lanes(8) as Indices;
  if (!s.x.has('ssse3') || !bytes.every((index, place) => index < 0 || index >> 4 === place >> 4))
    return undefined;
  return s.x.op(
    'pshufb',
    s.a,
    s.x.lanes(s.a, 8, (place) => (bytes[place] < 0 ? NO_BYTE : bytes[place] & 15)),
  );
};

const byWordHalves: Attempt = (s) => {
  const pattern = s.pattern(16);
  if (!pattern?.every((index, place) => index < 0 || index >> 2 === place >> 2)) return undefined;
  const permuted = (value: Value, name: string, half: Indices): Value =>
    fourWays(half) === fourWays(range(4)) ? value : s.x.controlled(name, fourWays(half), value);
  return permuted(permuted(s.a, 'pshuflw', pattern.slice(0, 4)), 'pshufhw', pattern.slice(4));
};

const byPermuting: Attempt = (s) => {
  const { x, a } = s;
  const [quads, doubles] = [s.lanes(64), s.lanes(32)];
  if (s.width === 256 && quads) return x.controlled('permq', fourWays(quads), a);
  return s.width > 128 && doubles
    ? x.op(
        'permd',
        x.lanes(a, 32, (place) => Math.max(doubles[place], 0)),
        a,
      )
    : undefined;
};

const byTable: Attempt = (s) => {
  const bits = s.x.has('avx512bw') ? [64, 32, 16].find((each) => s.lanes(each)) : undefined;
  if (bits === undefined) return undefined;
  const indices = s.lanes(bits) as Indices;
  return s.x.op(
    `permi2${letter(bits)}`,
    s.x.lanes(s.a, bits, (place) => Math.max(indices[place], 0)),
    s.a,
    s.b,
  );
};

/** Fetches the word that holds each even byte, and that which holds each odd one, and picks the bytes from those. */
const byWordTables: Attempt = (s) => {
  const { x, a, b } = s;
  if (s.width < 512) return undefined;
  const bytes = s.lanes(8) as Indices;
  const picked = (parity: number): Value => {
    const words = x.op(
      'permi2w',
      x.lanes(a, 16, (word) => Math.max(bytes[2 * word + parity], 0) >> 1),
      a,
      b,
    );
    const control = (place: number): number =>
      (place & 1) === parity ? (place & 14) | (bytes[place] & 1) : NO_BYTE;
    return x.op('pshufb', words, x.lanes(a, 8, control));
  };
  return x.op('por', picked(0), picked(1));
};

/** With the blocks exchanged in a second source, no byte has to leave its block. */
const byExchangingBlocks: Attempt = (s) => {
  if (s.width !== 256) return undefined;
  const exchanged = s.x.controlled('permq', fourWays([2, 3, 0, 1]), s.a);
  const bytes = (s.lanes(8) as Indices).map((index, place) =>
    index < 0 || index >> 4 === place >> 4 ? index : 32 + (index ^ 16),
  );
  return shuffle(s.x, 8, s.a, exchanged, bytes);
};

/** SSE2 has no instruction that takes any byte or word, so each word is put together in an integer register. */
const wordByWord: Attempt = (s) => {
  const { x, a } = s;
  const { emit } = x;
  const bytes = s.lanes(8) as Indices;
  const wordAt = (byte: number): Value => x.make('pextrw', 128, Types.i32, [a], byte >> 1);
  const byteAt = (byte: number): Value =>
    byte & 1 ? emit.withConstant(Op.LSHR, wordAt(byte), 8) : emit.withConstant(Op.AND, wordAt(byte), 0xff);
  const move = (whole: Value, place: number): Value => {
    const pair = bytes.slice(2 * place, 2 * place + 2);
    const [source] = coarser(pair, 2) ?? [];
    if (source < 0 || source === place) return whole;
    const [low, high] = pair.map((byte) => Math.max(byte, 0));
    const word =
      source === undefined
        ? emit.or(byteAt(low), emit.withConstant(Op.SHL, byteAt(high), 8))
        : wordAt(2 * source);
    return x.controlled('pinsrw', place, whole, word);
  };
  return range(8).reduce(move, a);
};

const byBlending: Attempt = (s) => {
  const { x, a, b } = s;
  const bytes = s.lanes(8) as Indices;
  if (!bytes.every((index, place) => index < 0 || index % bytes.length === place)) return undefined;
  const [doubles, words] = x.has('sse4.1') && s.width < 512 ? [s.lanes(32), s.pattern(16)] : [];
  const lanes = doubles ?? words;
  if (lanes)
    return x.controlled(
      doubles ? 'blendps' : 'pblendw',
      bitEach(lanes, (index) => index >= lanes.length),
      a,
      b,
    );
  return select(
    x,
    8,
    x.lanes(a, 8, (place) => (bytes[place] >= bytes.length ? -1 : 0)),
    b,
    a,
  );
};

const byShufps: Attempt = (s) => {
  const pattern = s.pattern(32);
  if (!pattern?.every((index, place) => index < 0 || index >> 2 === place >> 1)) return undefined;
  return s.x.controlled('shufps', fourWays(pattern), s.a, s.b);
};

const byBlocks: Attempt = (s) => {
  const blocks = s.width === 256 ? s.lanes(BLOCK_BITS) : undefined;
  if (!blocks) return undefined;
  const { x, a, b } = s;
  if (blocks[0] === 0 && blocks[1] === 2) return x.controlled('inserti128', 1, a, x.low(b, Types.v128));
  return x.controlled('perm2i128', Math.max(blocks[0], 0) | (Math.max(blocks[1], 0) << 4), a, b);
};

/** The end of the first source and then the start of the second. */
const bySliding: Attempt = (s) => {
  const { x, a, b } = s;
  const bytes = s.lanes(8) as Indices;
  const distance = range(bytes.length).find((each) => matches(bytes, (place) => place + each));
  if (distance === undefined || !x.has('ssse3') || s.width === 512) return undefined;
  if (s.width === 128) return x.controlled('palignr', distance, b, a);
  const middle = x.controlled('perm2i128', 0x21, a, b);
  return distance < 16
    ? x.controlled('palignr', distance, middle, a)
    : x.controlled('palignr', distance - 16, b, middle);
};

/** For each block of a 256-bit result, the source blocks that it reads, if some byte leaves its block. */
function blocksRead(s: Shuffle): number[][] | undefined {
  const bytes = s.lanes(8) as Indices;
  if (s.width !== 256 || bytes.every((index, place) => index < 0 || ((index ^ place) & 16) === 0))
    return undefined;
  return [0, 16].map((start) => {
    const blocks = bytes.slice(start, start + 16).flatMap((index) => (index < 0 ? [] : [index >> 4]));
    return [...new Set(blocks)].sort();
  });
}

/** Each block of the result is made in place, from the same block of both sources, and then moved: an interleaving. */
const byBlocksLast: Attempt = (s) => {
  const read = blocksRead(s);
  if (!read?.every((blocks) => blocks.every((block) => ((block ^ blocks[0]) & 1) === 0))) return undefined;
  const bytes = s.lanes(8) as Indices;
  const [low, high] = [0, 16].map((start) => {
    const inBoth = (place: number): number => {
      const index = bytes[start + (place & 15)];
      return index < 0 ? -1 : (index & ~16) | (place & 16);
    };
    return shuffle(s.x, 8, s.a, s.b, range(32).map(inBoth));
  });
  return s.x.controlled('perm2i128', (read[0][0] & 1) | ((2 + (read[1][0] & 1)) << 4), low, high);
};

/** The two blocks that each block of the result reads are first brought to its place: the way back. */
const byBlocksFirst: Attempt = (s) => {
  const read = blocksRead(s);
  if (!read?.every((blocks) => blocks.length <= 2)) return undefined;
  const [first, second] = [0, 1].map((which) =>
    shuffle(
      s.x,
      BLOCK_BITS,
      s.a,
      s.b,
      read.map((blocks) => blocks[which] ?? -1),
    ),
  );
  const moved = (index: number, place: number): number =>
    index < 0 ? -1 : 32 * read[place >> 4].indexOf(index >> 4) + (place & 16) + (index & 15);
  return shuffle(s.x, 8, first, second, (s.lanes(8) as Indices).map(moved));
};

function eitherWay(attempt: Attempt): Attempt {
  return (s) => attempt(s) ?? attempt(s.swapped);
}

const apart: Attempt = (s) => {
  const { x } = s;
  const bytes = s.lanes(8) as Indices;
  const count = bytes.length;
  const [first, second] = [s.a, s.b].map((source, which) =>
    shuffle(
      x,
      8,
      source,
      source,
      bytes.map((index) => (Math.floor(index / count) === which ? index % count : -1)),
    ),
  );
  return shuffle(
    x,
    8,
    first,
    second,
    bytes.map((index, place) => (index < 0 ? -1 : place + (index & count))),
  );
};

const FROM_ONE = [
  byPshufd,
  byByteShift,
  byBroadcast,
  byUnpacking,
  byPshufb,
  byWordHalves,
  byPermuting,
  byTable,
  byWordTables,
  byExchangingBlocks,
  wordByWord,
];

const FROM_TWO = [
  byBlending,
  eitherWay(byUnpacking),
  eitherWay(byShufps),
  byBlocks,
  eitherWay(bySliding),
  byTable,
  byWordTables,
  byBlocksLast,
  byBlocksFirst,
  apart,
];

function folded(x: Natives, bits: number, a: Value, b: Value, indices: Indices): Value {
  const both = (x.body.unsignedValue(b) << BigInt(x.bitsOf(a))) | x.body.unsignedValue(a);
  return x.lanes(a, bits, (place) => both >> BigInt(Math.max(indices[place], 0) * bits));
}

export function shuffle(x: Natives, bits: number, a: Value, b: Value, indices: Indices): Value {
  if (x.body.op(a) === Op.CONST && x.body.op(b) === Op.CONST) return folded(x, bits, a, b, indices);
  const size = bits / 8;
  const count = indices.length * size;
  const given = indices.flatMap((index) => range(size).map((byte) => (index < 0 ? -1 : index * size + byte)));
  const [usesFirst, usesSecond] = [0, 1].map((which) =>
    given.some((index) => Math.floor(index / count) === which),
  );
  const isFromTwo = usesFirst && usesSecond && a !== b;
  const only = usesFirst ? a : b;
  const bytes = isFromTwo ? given : given.map((index) => index % count);
  if (matches(bytes, (place) => place)) return only;
  const whole = isFromTwo ? new Shuffle(x, a, b, bytes) : new Shuffle(x, only, only, bytes);
  for (const attempt of isFromTwo ? FROM_TWO : FROM_ONE) {
    const result = attempt(whole);
    if (result !== undefined) return result;
  }
  return NONE;
}
