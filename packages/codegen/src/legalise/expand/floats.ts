import {
  Flag,
  inverseComparison,
  OPCODES,
  Op,
  Outcome,
  swappedComparison,
  type Type,
  Types,
  type Value,
} from '@muster/core-ir';
import type { Expander, Expansion } from './expansion.js';

function signBit({ body }: Expander, type: Type): Value {
  return body.bigConstant(type, 1n << BigInt(body.types.bits(body.types.lane(type)) - 1));
}

export const expandFloatArithmetic: Expansion = ({ body, emit, legality }, inst) => {
  const op = body.op(inst);
  if (legality.covers(op, body.type(inst), body.type(body.arg(inst, 0)))) return undefined;
  return legality.callSupport(emit, op, body.type(inst), body.args(inst));
};

export const expandNegation: Expansion = (expander, inst) => {
  const { body, emit, legality } = expander;
  const type = body.type(inst);
  if (legality.covers(Op.FNEG, type)) return undefined;
  const integer = body.types.int(body.types.bits(type));
  const bits = emit.convert(Op.BITCAST, integer, body.arg(inst, 0));
  return emit.convert(Op.BITCAST, type, emit.xor(bits, signBit(expander, integer)));
};

export const expandFloatComparison: Expansion = ({ body, emit, legality }, inst) => {
  const op = body.op(inst);
  const [left, right] = body.args(inst);
  const type = body.type(left);
  if (op === Op.FTRUE || op === Op.FFALSE) return body.constant(Types.i1, Number(op === Op.FTRUE));
  if (legality.covers(op, type)) return undefined;
  if (!legality.covers(Op.FOEQ, type))
    return emit.resize(legality.callSupport(emit, op, Types.i32, [left, right]), Types.i1);
  if (legality.covers(swappedComparison(op), type))
    return emit.instruction(swappedComparison(op), Types.i1, right, left);
  if (op === Op.FONE) return emit.or(emit.compare(Op.FOLT, left, right), emit.compare(Op.FOGT, left, right));
  if (op === Op.FORD) return emit.and(emit.compare(Op.FOEQ, left, left), emit.compare(Op.FOEQ, right, right));
  const isUnordered = (OPCODES[op].outcomes as number) & Outcome.UNORDERED;
  return isUnordered ? emit.not(emit.compare(inverseComparison(op), left, right)) : undefined;
};

/** Numbers in the upper half of the range are brought down by that half, and get their top bit back afterwards. */
export function toUnsignedBySigned(expander: Expander, value: Value, type: Type): Value {
  const { body, emit } = expander;
  const half = body.floatConstant(body.type(value), 2 ** (body.types.bits(body.types.lane(type)) - 1));
  const convert = (operand: Value): Value => emit.convert(Op.FPTOSI, type, operand, Flag.UNCHECKED);
  const upper = emit.xor(convert(emit.binary(Op.FSUB, value, half)), signBit(expander, type));
  return emit.select(emit.compare(Op.FOLT, value, half), convert(value), upper);
}

export const expandFloatToInt: Expansion = (expander, inst) => {
  const { body, emit, legality } = expander;
  const op = body.op(inst);
  const value = body.arg(inst, 0);
  const type = body.type(inst);
  const from = body.type(value);
  if (legality.covers(op, type, from)) return undefined;
  const through = (wider: Type): Value =>
    emit.resize(emit.convert(Op.FPTOSI, wider, value, Flag.UNCHECKED), type);
  if (legality.promoted(type) !== type) return through(legality.promoted(type));
  if (type === Types.i32 && legality.covers(Op.FPTOSI, Types.i64, from)) return through(Types.i64);
  if (legality.covers(Op.FPTOSI, type, from)) return toUnsignedBySigned(expander, value, type);
  return legality.callSupport(emit, op, type, [value]);
};

function fromUnsignedBySigned(expander: Expander, value: Value, type: Type): Value {
  const { body, emit } = expander;
  const from = body.type(value);
  if (from === Types.i32 && type === Types.f64) {
    const lowered = emit.convert(Op.SITOFP, type, emit.xor(value, signBit(expander, from)));
    return emit.binary(Op.FADD, lowered, body.floatConstant(type, 2 ** 31));
  }
  // Halving keeps the lost bit in the lowest, so that the result is rounded only once.
  const halved = emit.or(emit.withConstant(Op.LSHR, value, 1), emit.withConstant(Op.AND, value, 1));
  const half = emit.convert(Op.SITOFP, type, halved);
  const isLarge = emit.compare(Op.SLT, value, emit.like(value, 0));
  return emit.select(isLarge, emit.binary(Op.FADD, half, half), emit.convert(Op.SITOFP, type, value));
}

export const expandIntToFloat: Expansion = (expander, inst) => {
  const { body, emit, legality } = expander;
  const op = body.op(inst);
  const value = body.arg(inst, 0);
  const type = body.type(inst);
  const from = body.type(value);
  if (legality.covers(op, type, from)) return undefined;
  const through = (wider: Type): Value =>
    emit.convert(Op.SITOFP, type, emit.resize(value, wider, op === Op.SITOFP));
  if (legality.promoted(from) !== from) return through(legality.promoted(from));
  if (op === Op.UITOFP && body.hasFlag(inst, Flag.NONNEG)) return through(from);
  if (from === Types.i32 && legality.covers(Op.SITOFP, type, Types.i64)) return through(Types.i64);
  if (legality.covers(Op.SITOFP, type, from)) return fromUnsignedBySigned(expander, value, type);
  return legality.callSupport(emit, op, type, [value]);
};
