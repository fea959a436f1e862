import type { LaneOperation } from '@muster/codegen';
import {
  Flag,
  isComparison,
  isIntComparison,
  NONE,
  OPCODES,
  Op,
  type Type,
  Types,
  type Value,
} from '@muster/core-ir';
import { range } from '@muster/core-ir/internal';
import { ROUNDINGS } from '../encoding/conditions.js';
import type { Feature } from '../hardware/extension.js';
import { compareFloats, compareIntegers, logic, UPPER_HALVES } from './conditions.js';
import { splat } from './lanes.js';
import { floatSuffix, letter, type Natives } from './natives.js';
import { shuffle } from './shuffles.js';

/** An operation that is being emitted. */
export interface Site extends LaneOperation {
  readonly x: Natives;
  /** Of a lane. */
  readonly bits: number;
  /** Of the result's register. */
  readonly type: Type;
}

/** One way to do an operation. */
export interface Way {
  /** The lanes that it takes, as in `i8 i16`; for a conversion, `i32>f64`. */
  readonly lanes: string;
  readonly needs?: Feature | undefined;
  /** Roughly in instructions; 1 if it is not given. */
  readonly cost?: number;
  when?(operation: LaneOperation): boolean;
  emit(site: Site, ...operands: Value[]): Value;
}

const INTEGERS = 'i8 i16 i32 i64';
const FLOATS = 'f32 f64';
const ALL = `${INTEGERS} ${FLOATS}`;

/** One instruction, whose name ends with its lanes' letter. */
function direct(stem: string, lanes: string, needs?: Feature, cost = 1): Way {
  const suffix = ({ x, lane, bits }: Site): string =>
    x.body.types.isFloat(lane) ? floatSuffix(lane) : letter(bits);
  return { lanes, needs, cost, emit: (site, ...operands) => site.x.op(stem + suffix(site), ...operands) };
}

function extremum(stem: string, oldest: string): Way[] {
  return [direct(stem, oldest), direct(stem, 'i8 i16 i32', 'sse4.1'), direct(stem, 'i64', 'avx512vl')];
}

function conversion(lanes: string, name: string, needs?: Feature): Way {
  const emit = ({ x, type }: Site, a: Value): Value =>
    x.make(name, Math.max(x.bitsOf(a), x.body.types.bits(type)), type, [a]);
  return { lanes, needs, emit };
}

const bothFit =
  (bits: number, isSigned: boolean) =>
  (operation: LaneOperation): boolean =>
    operation.fits(0, bits, isSigned) && operation.fits(1, bits, isSigned);

/** Each pair of bytes is multiplied as a word twice, for its low byte and for its high one. */
function multiplyBytes({ x }: Site, a: Value, b: Value): Value {
  const even = x.and(x.op('pmullw', a, b), x.each(a, 16, 0xff));
  return x.op('por', even, x.op('pmullw', x.controlled('psrlw.i', 8, a), x.and(b, x.each(a, 16, 0xff00))));
}

function upperHalves(x: Natives, value: Value): Value {
  const { body } = x;
  if (body.op(value) !== Op.CONST) return x.controlled('pshufd', UPPER_HALVES, value);
  return x.lanes(value, 32, (index) => body.unsignedValue(value) >> BigInt(32 * (index | 1)));
}

/** One half of each 32-bit lane's whole product. */
function productHalves(x: Natives, name: string, half: number, a: Value, b: Value): Value {
  const count = x.bitsOf(a) / 32;
  const [even, odd] = [x.op(name, a, b), x.op(name, upperHalves(x, a), upperHalves(x, b))];
  return shuffle(
    x,
    32,
    even,
    odd,
    range(count).map((place) => (place & ~1) + half + (place & 1) * count),
  );
}

/** Read as unsigned, a negative factor adds the other factor to the high half. */
function signedHighByUnsigned({ x }: Site, a: Value, b: Value): Value {
  const excess = (sign: Value, other: Value): Value => x.and(x.controlled('psrad.i', 31, sign), other);
  return x.op('psubd', productHalves(x, 'pmuludq', 1, a, b), x.op('paddd', excess(a, b), excess(b, a)));
}

function multiplyQuads({ x, fits }: Site, a: Value, b: Value): Value {
  const crossed = [a, b].flatMap((each, index) =>
    fits(index, 32, false) ? [] : [x.op('pmuludq', upperHalves(x, each), index === 0 ? b : a)],
  );
  const high = crossed.reduce((sum, each) => x.op('paddq', sum, each));
  return x.op('paddq', x.op('pmuludq', a, b), x.controlled('psllq.i', 32, high));
}

/** A partial sum leaves whole registers of zeros. */
function add({ x, bits }: Site, a: Value, b: Value): Value {
  const [first, second] = x.body.isConstantEqual(a, 0) ? [b, a] : [a, b];
  return x.body.isConstantEqual(second, 0) ? first : x.op(`padd${letter(bits)}`, first, second);
}

const MULTIPLICATIONS: Way[] = [
  { lanes: 'i8', cost: 6, emit: multiplyBytes },
  direct('pmull', 'i16'),
  {
    // One factor's upper words are zero, so the second product of each pair is too.
    lanes: 'i32',
    when: (operation) =>
      bothFit(16, true)(operation) && (operation.fits(0, 15, false) || operation.fits(1, 15, false)),
    emit: ({ x }, a, b) => x.op('pmaddwd', a, b),
  },
  direct('pmull', 'i32', 'sse4.1', 2),
  {
    lanes: 'i32',
    cost: 2,
    when: bothFit(16, true),
    emit: ({ x }, a, b) => x.op('pmaddwd', a, x.and(b, x.each(b, 32, 0xffff))),
  },
  { lanes: 'i32', cost: 7, emit: ({ x }, a, b) => productHalves(x, 'pmuludq', 0, a, b) },
  { lanes: 'i64', when: bothFit(32, false), emit: ({ x }, a, b) => x.op('pmuludq', a, b) },
  { lanes: 'i64', needs: 'sse4.1', when: bothFit(32, true), emit: ({ x }, a, b) => x.op('pmuldq', a, b) },
  direct('pmull', 'i64', 'avx512dq', 3),
  { lanes: 'i64', cost: 8, emit: multiplyQuads },
];

/** Shifts lanes of some width by the operation's one count. */
function shiftAll({ x, scalar }: Site, stem: string, bits: number, a: Value): Value {
  const { body, emit } = x;
  const count = scalar(1);
  if (body.op(count) === Op.CONST) return x.controlled(`${stem}${letter(bits)}.i`, body.lowHalf(count), a);
  return x.op(stem + letter(bits), a, x.make('movd', 128, Types.v128, [emit.resize(count, Types.i32)]));
}

const isUniform = (operation: LaneOperation): boolean => operation.scalar(1) !== NONE;

/** Bytes are shifted as words, and lose what came in from their neighbours. */
function shiftBytes(site: Site, stem: string, a: Value): Value {
  const { x } = site;
  const { emit, body } = x;
  const kept = emit.binary(
    stem === 'psll' ? Op.SHL : Op.LSHR,
    body.constant(Types.i8, -1),
    site.scalar(1),
    Flag.UNCHECKED,
  );
  return x.and(shiftAll(site, stem, 16, a), splat(x, Types.i8, kept, site.type));
}

function shifts(stem: string): Way[] {
  const [oldest, varying] = stem === 'psra' ? ['i16 i32', 'i32'] : ['i16 i32 i64', 'i32 i64'];
  const emit = (site: Site, a: Value): Value => shiftAll(site, stem, site.bits, a);
  const bytes: Way = { lanes: 'i8', cost: 2, when: isUniform, emit: (site, a) => shiftBytes(site, stem, a) };
  return [
    ...(stem === 'psra' ? [] : [bytes]),
    { lanes: oldest, when: isUniform, emit },
    { lanes: 'i64', needs: 'avx512vl', when: isUniform, emit },
    direct(`${stem}v`, varying, 'avx2'),
    direct(`${stem}v`, 'i16 i64', 'avx512vl'),
  ];
}

/** An arithmetic shift from a logical one: the sign, where it has come to lie, is flipped and subtracted. */
function withSignExtension(logical: Way): Way {
  const emit = (site: Site, a: Value, count: Value): Value => {
    const { x, bits } = site;
    const sign = logical.emit(site, x.each(a, bits, 1n << BigInt(bits - 1)), count);
    return x.op(`psub${letter(bits)}`, x.xor(logical.emit(site, a, count), sign), sign);
  };
  return { ...logical, cost: (logical.cost ?? 1) + 2, emit };
}

/** Each nibble looks its count up, and then neighbouring bytes are summed. */
function countBits({ x, bits }: Site, a: Value): Value {
  const table = x.lanes(a, 8, (index) => (index & 15).toString(2).replaceAll('0', '').length);
  const counted = (value: Value): Value => x.op('pshufb', table, x.and(value, x.each(a, 8, 15)));
  const bytes = x.op('paddb', counted(a), counted(x.controlled('psrlw.i', 4, a)));
  if (bits === 8) return bytes;
  if (bits === 64) return x.op('psadbw', bytes, x.zero(a));
  const words = x.controlled('psrlw.i', 8, x.op('paddb', bytes, x.controlled('psllw.i', 8, bytes)));
  return bits === 16 ? words : x.op('pmaddwd', words, x.each(a, 16, 1));
}

function swapBytes({ x, bits }: Site, a: Value): Value {
  return shuffle(
    x,
    8,
    a,
    a,
    range(x.bitsOf(a) / 8).map((place) => place ^ (bits / 8 - 1)),
  );
}

/** The form that overwrites the addend suits a running sum. */
function fuse({ x, lane }: Site, a: Value, b: Value, c: Value): Value {
  const suffix = floatSuffix(lane);
  return x.body.op(c) === Op.CONST ? x.op(`fmadd213${suffix}`, a, b, c) : x.op(`fmadd231${suffix}`, c, a, b);
}

function comparisons(): [string, Way[]][] {
  const compares = OPCODES.filter(
    ({ code }) => isComparison(code) && code !== Op.FTRUE && code !== Op.FFALSE,
  );
  return compares.map((info) => [
    info.name,
    isIntComparison(info.code)
      ? [
          {
            lanes: INTEGERS,
            cost: info.signed || info.commutative ? 1 : 2,
            emit: ({ x, bits }, a, b) => compareIntegers(x, info, bits, a, b),
          },
        ]
      : [{ lanes: FLOATS, emit: ({ x, lane }, a, b) => compareFloats(x, info, lane, a, b) }],
  ]);
}

function roundings(): [string, Way[]][] {
  return Object.entries(ROUNDINGS).map(([name, mode]) => [
    name,
    [
      {
        lanes: FLOATS,
        needs: 'sse4.1',
        emit: ({ x, lane }, a) => x.controlled(`round${floatSuffix(lane)}`, mode, a),
      },
    ],
  ]);
}

function bitwise(operator: 'and' | 'or' | 'xor'): Way[] {
  return [{ lanes: ALL, emit: ({ x }, a, b) => logic(x, operator, a, b) }];
}

/** By operation. The first way that fits is taken. */
export function waysByOperation(): ReadonlyMap<string, readonly Way[]> {
  const logicalRight = shifts('psrl');
  const ways: Record<string, Way[]> = {
    ADD: [{ lanes: INTEGERS, emit: add }],
    SUB: [direct('psub', INTEGERS)],
    MUL: MULTIPLICATIONS,
    UMUL_HIGH: [
      direct('pmulhu', 'i16'),
      { lanes: 'i32', cost: 5, emit: ({ x }, a, b) => productHalves(x, 'pmuludq', 1, a, b) },
    ],
    SMUL_HIGH: [
      direct('pmulh', 'i16'),
      { lanes: 'i32', needs: 'sse4.1', cost: 5, emit: ({ x }, a, b) => productHalves(x, 'pmuldq', 1, a, b) },
      { lanes: 'i32', cost: 12, emit: signedHighByUnsigned },
    ],
    AND: bitwise('and'),
    OR: bitwise('or'),
    XOR: bitwise('xor'),
    SHL: shifts('psll'),
    LSHR: logicalRight,
    ASHR: [...shifts('psra'), ...logicalRight.map(withSignExtension)],
    FADD: [direct('add', FLOATS)],
    FSUB: [direct('sub', FLOATS)],
    FMUL: [direct('mul', FLOATS)],
    FDIV: [direct('div', FLOATS)],
    LESSER: [direct('min', FLOATS)],
    GREATER: [direct('max', FLOATS)],
    FPEXT: [conversion('f32>f64', 'cvtps2pd')],
    FPTRUNC: [conversion('f64>f32', 'cvtpd2ps')],
    SITOFP: [
      conversion('i32>f32', 'cvtdq2ps'),
      conversion('i32>f64', 'cvtdq2pd'),
      conversion('i64>f64', 'cvtqq2pd', 'avx512dq'),
    ],
    UITOFP: [conversion('i32>f32', 'cvtudq2ps', 'avx512vl'), conversion('i64>f64', 'cvtuqq2pd', 'avx512dq')],
    FPTOSI: [
      conversion('f32>i32', 'cvttps2dq'),
      conversion('f64>i32', 'cvttpd2dq'),
      conversion('f64>i64', 'cvttpd2qq', 'avx512dq'),
    ],
    FPTOUI: [
      conversion('f32>i32', 'cvttps2udq', 'avx512vl'),
      conversion('f64>i64', 'cvttpd2uqq', 'avx512dq'),
    ],
    'muster.smin': extremum('pmins', 'i16'),
    'muster.smax': extremum('pmaxs', 'i16'),
    'muster.umin': extremum('pminu', 'i8'),
    'muster.umax': extremum('pmaxu', 'i8'),
    'muster.abs': [direct('pabs', 'i8 i16 i32', 'ssse3'), direct('pabs', 'i64', 'avx512vl')],
    'muster.sadd.sat': [direct('padds', 'i8 i16')],
    'muster.uadd.sat': [direct('paddus', 'i8 i16')],
    'muster.ssub.sat': [direct('psubs', 'i8 i16')],
    'muster.usub.sat': [direct('psubus', 'i8 i16')],
    'muster.uavg': [direct('pavg', 'i8 i16')],
    'muster.vector.dot': [{ lanes: 'i16', emit: ({ x }, a, b) => x.op('pmaddwd', a, b) }],
    'muster.vector.distance': [{ lanes: 'i8', emit: ({ x }, a, b) => x.op('psadbw', a, b) }],
    'muster.rotl': [direct('prolv', 'i32 i64', 'avx512vl')],
    'muster.rotr': [direct('prorv', 'i32 i64', 'avx512vl')],
    'muster.ctlz': [direct('plzcnt', 'i32 i64', 'avx512cd')],
    'muster.ctpop': [{ lanes: INTEGERS, needs: 'ssse3', cost: 8, emit: countBits }],
    'muster.bswap': [{ lanes: 'i16 i32 i64', needs: 'ssse3', emit: swapBytes }],
    'muster.sqrt': [direct('sqrt', FLOATS)],
    'muster.fma': [{ lanes: FLOATS, needs: 'fma', emit: fuse }],
  };
  return new Map([...Object.entries(ways), ...comparisons(), ...roundings()]);
}
