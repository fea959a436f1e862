import { type Emitter, Flag, fitsUnsigned, OPCODES, Op, type Opcode, type Value } from '@muster/core-ir';
import { lanesFit } from '@muster/core-ir/internal';
import type { Expander, Expansion } from './expansion.js';

/*
 * Division by a constant is multiplication by its reciprocal, as in Granlund and Montgomery, "Division by
 * Invariant Integers using Multiplication".
 */

const MAX_RECIPROCAL_BITS = 64;

function widthOf(emit: Emitter, value: Value): number {
  const { types } = emit.body;
  return types.bits(types.lane(emit.body.type(value)));
}

function twosIn(value: bigint): number {
  return (value & -value).toString(2).length - 1;
}

function isPowerOfTwo(value: bigint): boolean {
  return (value & (value - 1n)) === 0n;
}

function timesConstant(emit: Emitter, value: Value, factor: bigint): Value {
  return emit.mul(value, emit.body.bigConstant(emit.body.type(value), factor));
}

/** The high half of a product, shifted right. */
function highProduct(emit: Emitter, value: Value, factor: bigint, shift: number, isSigned: boolean): Value {
  const bits = widthOf(emit, value);
  const { body } = emit;
  const type = body.type(value);
  if (body.types.isVector(type) && bits > 8) {
    const high = emit.binary(isSigned ? Op.SMUL_HIGH : Op.UMUL_HIGH, value, body.bigConstant(type, factor));
    return shift === 0 ? high : emit.withConstant(isSigned ? Op.ASHR : Op.LSHR, high, shift);
  }
  const wide = body.types.shapedLike(type, body.types.int(bits * 2));
  const product = timesConstant(emit, emit.resize(value, wide, isSigned), factor);
  return emit.resize(
    emit.withConstant(isSigned ? Op.ASHR : Op.LSHR, product, bits + shift),
    emit.body.type(value),
  );
}

/** The least shift, with its multiplier, that is exact for all dividends below `2 ** dividendBits`. */
function reciprocal(divisor: bigint, bits: number, dividendBits: number): { factor: bigint; shift: number } {
  for (let shift = 0; ; shift++) {
    const scale = 1n << BigInt(bits + shift);
    const factor = scale / divisor + 1n;
    if (factor * divisor - scale <= scale >> BigInt(dividendBits)) return { factor, shift };
  }
}

function unsignedQuotient(emit: Emitter, value: Value, divisor: bigint): Value {
  if (isPowerOfTwo(divisor)) return emit.withConstant(Op.LSHR, value, twosIn(divisor));
  const bits = widthOf(emit, value);
  const { body } = emit;
  const fits = (width: number): boolean =>
    body.types.isVector(body.type(value))
      ? lanesFit(body, value, width, false)
      : fitsUnsigned(body, value, width);
  const dividendBits = [bits / 2, bits - 1].find(fits) ?? bits;
  const { factor, shift } = reciprocal(divisor, bits, dividendBits);
  const excess = factor - (1n << BigInt(bits));
  if (excess < 0n) return highProduct(emit, value, factor, shift, false);
  const twos = twosIn(divisor);
  if (twos > 0)
    return unsignedQuotient(emit, emit.withConstant(Op.LSHR, value, twos), divisor >> BigInt(twos));
  const high = highProduct(emit, value, excess, 0, false);
  const average = emit.add(emit.withConstant(Op.LSHR, emit.sub(value, high), 1), high);
  return emit.withConstant(Op.LSHR, average, shift - 1);
}

function signedQuotient(emit: Emitter, value: Value, divisor: bigint): Value {
  if (divisor < 0n) return emit.negate(signedQuotient(emit, value, -divisor));
  if (divisor === 1n) return value;
  const bits = widthOf(emit, value);
  if (isPowerOfTwo(divisor)) {
    const twos = twosIn(divisor);
    const sign = twos === 1 ? value : emit.withConstant(Op.ASHR, value, bits - 1);
    return emit.withConstant(Op.ASHR, emit.add(value, emit.withConstant(Op.LSHR, sign, bits - twos)), twos);
  }
  const { factor, shift } = reciprocal(divisor, bits, bits - 1);
  const wrapped = BigInt.asIntN(bits, factor);
  const floor =
    wrapped === factor
      ? highProduct(emit, value, factor, shift, true)
      : emit.withConstant(Op.ASHR, emit.add(highProduct(emit, value, wrapped, 0, true), value), shift);
  return emit.add(floor, emit.withConstant(Op.LSHR, value, bits - 1));
}

/** With no remainder, dividing by an odd number is multiplying by its inverse, which Newton's method finds. */
function exactQuotient(emit: Emitter, value: Value, divisor: bigint, isSigned: boolean): Value {
  const bits = widthOf(emit, value);
  const odd = divisor >> BigInt(twosIn(divisor));
  let inverse = odd;
  for (let good = 3; good < bits; good *= 2) inverse = BigInt.asUintN(bits, inverse * (2n - odd * inverse));
  return timesConstant(
    emit,
    emit.withConstant(isSigned ? Op.ASHR : Op.LSHR, value, twosIn(divisor)),
    inverse,
  );
}

function quotientOp(op: Opcode): Opcode {
  return OPCODES[op].signed ? Op.SDIV : Op.UDIV;
}

/** `constant` is the divisor, or what each of its lanes is. */
export function divideByConstant(
  { body, emit, legality }: Expander,
  inst: Value,
  constant: Value,
): Value | undefined {
  const op = body.op(inst);
  const [value, right] = body.args(inst);
  const isSigned = OPCODES[op].signed;
  const divisor = isSigned ? body.signedValue(constant) : body.unsignedValue(constant);
  if (divisor === 0n) return undefined;
  const prefersDivision = legality.optimisesSize(body) && legality.covers(quotientOp(op), body.type(inst));
  const isWorthIt =
    !prefersDivision && legality.context.level !== '0' && widthOf(emit, value) <= MAX_RECIPROCAL_BITS;
  if (!isWorthIt && !isPowerOfTwo(divisor)) return undefined;
  if (op === Op.UREM && isPowerOfTwo(divisor))
    return emit.and(value, body.bigConstant(body.type(inst), divisor - 1n));
  if (op === quotientOp(op) && body.hasFlag(inst, Flag.EXACT))
    return exactQuotient(emit, value, divisor, isSigned);
  const quotient = isSigned ? signedQuotient(emit, value, divisor) : unsignedQuotient(emit, value, divisor);
  return op === quotientOp(op) ? quotient : emit.sub(value, emit.mul(quotient, right));
}

export const expandDivision: Expansion = (expander, inst) => {
  const { body, emit, legality } = expander;
  const op = body.op(inst);
  const type = body.type(inst);
  const [left, right] = body.args(inst);
  const promoted = legality.promoted(type);
  if (promoted !== type) {
    const [wideLeft, wideRight] = [left, right].map((value) =>
      emit.resize(value, promoted, OPCODES[op].signed),
    );
    return emit.resize(emit.binary(op, wideLeft, wideRight, body.flags(inst)), type);
  }
  const folded = body.op(right) === Op.CONST ? divideByConstant(expander, inst, right) : undefined;
  if (folded !== undefined || legality.covers(op, type)) return folded;
  if (!legality.covers(quotientOp(op), type)) return legality.callSupport(emit, op, type, [left, right]);
  return emit.sub(left, emit.mul(emit.binary(quotientOp(op), left, right, Flag.UNCHECKED), right));
};
