import {
  NONE,
  OPCODES,
  Op,
  type OpcodeInfo,
  Outcome,
  swappedComparison,
  type Type,
  Types,
  type Value,
} from '@muster/core-ir';
import { FLOAT_PREDICATES } from '../encoding/conditions.js';
import { floatSuffix, letter, type Natives } from './natives.js';

const { LESS, EQUAL, GREATER } = Outcome;

/** The immediates of `vpcmp`, by the outcomes that each accepts. */
const INTEGER_PREDICATES: Readonly<Record<number, number>> = {
  [EQUAL]: 0,
  [LESS]: 1,
  [LESS | EQUAL]: 2,
  [LESS | GREATER]: 4,
  [GREATER | EQUAL]: 5,
  [GREATER]: 6,
};

/** Those of `vcmpps` that `cmpps` cannot get by exchanging its operands. */
const VEX_PREDICATES = new Map([
  [Op.FUEQ, 8],
  [Op.FONE, 12],
]);

/** `pshufd` controls that exchange the halves of each 64-bit lane, and that copy the upper over the lower. */
const SWAP_HALVES = 0xb1;
export const UPPER_HALVES = 0xf5;

function equal(x: Natives, bits: number, a: Value, b: Value): Value {
  if (bits < 64 || x.has('sse4.1')) return x.op(`pcmpeq${letter(bits)}`, a, b);
  const halves = x.op('pcmpeqd', a, b);
  return x.and(halves, x.controlled('pshufd', SWAP_HALVES, halves));
}

export function greater(x: Natives, bits: number, a: Value, b: Value): Value {
  if (bits < 64 || x.has('sse4.2')) return x.op(`pcmpgt${letter(bits)}`, a, b);
  // Where the upper halves are equal, the borrow out of the lower ones decides.
  const byBorrow = x.and(x.op('pcmpeqd', a, b), x.op('psubq', b, a));
  return x.controlled('pshufd', UPPER_HALVES, x.op('por', byBorrow, x.op('pcmpgtd', a, b)));
}

function above(x: Natives, bits: number, a: Value, b: Value): Value {
  if (bits === 8 || (bits < 64 && x.has('sse4.1')))
    return x.not(equal(x, bits, x.op(`pminu${letter(bits)}`, a, b), a));
  const signs = x.each(a, bits, 1n << BigInt(bits - 1));
  return greater(x, bits, x.xor(a, signs), x.xor(b, signs));
}

export function compareIntegers(
  x: Natives,
  { outcomes = 0, signed }: OpcodeInfo,
  bits: number,
  a: Value,
  b: Value,
): Value {
  if (x.bitsOf(a) === 512) {
    const name = `pcmp${signed ? '' : 'u'}${letter(bits)}`;
    return x.fromMask(x.make(name, 512, Types.laneMask, [a, b], INTEGER_PREDICATES[outcomes]), bits);
  }
  const isInverted = (outcomes & (outcomes - 1)) !== 0;
  const outcome = isInverted ? outcomes ^ (LESS | EQUAL | GREATER) : outcomes;
  const [left, right] = outcome === LESS ? [b, a] : [a, b];
  const holds = (outcome === EQUAL ? equal : signed ? greater : above)(x, bits, left, right);
  return isInverted ? x.not(holds) : holds;
}

export function compareFloats(x: Natives, { code }: OpcodeInfo, lane: Type, a: Value, b: Value): Value {
  const name = `cmp${floatSuffix(lane)}`;
  const extra = VEX_PREDICATES.get(code);
  if (extra !== undefined && !x.has('avx2')) {
    const differs = x.op('por', ...[Op.FOLT, Op.FOGT].map((op) => compareFloats(x, OPCODES[op], lane, a, b)));
    return code === Op.FONE ? differs : x.not(differs);
  }
  const swaps = extra === undefined && !FLOAT_PREDICATES.includes(code);
  const predicate = extra ?? FLOAT_PREDICATES.indexOf(swaps ? swappedComparison(code) : code);
  const operands = swaps ? [b, a] : [a, b];
  if (x.bitsOf(a) < 512) return x.controlled(name, predicate, ...operands);
  return x.fromMask(x.make(`${name}.k`, 512, Types.laneMask, operands, predicate), x.body.types.bits(lane));
}

export function select(x: Natives, bits: number, conditions: Value, ifTrue: Value, ifFalse: Value): Value {
  const { body } = x;
  const opposite = x.complemented(conditions);
  if (opposite !== NONE) return select(x, bits, opposite, ifFalse, ifTrue);
  if (x.bitsOf(conditions) === 512)
    return x.make(`pblendm${letter(bits)}`, 512, Types.v512, [x.toMask(conditions, bits), ifFalse, ifTrue]);
  if (body.isConstantEqual(ifFalse, 0)) return x.and(conditions, ifTrue);
  if (body.isConstantEqual(ifTrue, 0)) return x.op('pandn', conditions, ifFalse);
  if (body.isConstantEqual(ifTrue, -1)) return x.op('por', conditions, ifFalse);
  if (!x.has('avx2')) return x.op('por', x.and(conditions, ifTrue), x.op('pandn', conditions, ifFalse));
  return x.op(bits < 32 ? 'pblendvb' : 'blendvps', ifFalse, ifTrue, conditions);
}

/** Conditions that are both in mask registers are combined there. */
export function logic(x: Natives, operator: 'and' | 'or' | 'xor', a: Value, b: Value): Value {
  const { body } = x;
  const spread = x.nameOf(a);
  if (spread?.startsWith('pmovm2') && spread === x.nameOf(b)) {
    const mask = x.make(`k${operator}q`, 256, Types.laneMask, [body.arg(a, 0), body.arg(b, 0)]);
    return x.make(spread, 512, Types.v512, [mask]);
  }
  if (operator === 'and') return x.and(a, b);
  return operator === 'xor' && body.isConstantEqual(b, -1) ? x.not(a) : x.op(`p${operator}`, a, b);
}

export function signBits(x: Natives, bits: number, value: Value): Value {
  const { emit } = x;
  const width = x.bitsOf(value);
  if (width < 512)
    return x.make({ 8: 'pmovmskb', 32: 'movmskps' }[bits] ?? 'movmskpd', width, Types.i32, [value]);
  if (bits > 8) return x.make('kmovd.out', 128, Types.i32, [x.toMask(value, bits)]);
  if (x.mode.is64) return x.make('kmovq.out', 128, Types.i64, [x.toMask(value, bits)]);
  const [low, high] = [0, 1].map((half) =>
    emit.resize(signBits(x, bits, x.part(value, half, Types.v256)), Types.i64),
  );
  return emit.or(low, emit.withConstant(Op.SHL, high, 32));
}
