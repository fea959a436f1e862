import {
  byOpcode,
  type Emitter,
  Flag,
  type Instruction,
  NONE,
  OPCODES,
  Op,
  type Opcode,
  splatOf,
  type Type,
  Types,
  type Value,
} from '@muster/core-ir';
import { lanesFit, range } from '@muster/core-ir/internal';
import { isConditions, laneBits, laneOperation } from '../vectors/support.js';
import { divideByConstant } from './division.js';
import type { Expander } from './expansion.js';
import { toUnsignedBySigned } from './floats.js';

/** Does an operation that the vector unit lacks by others on whole vectors, or gives up. */
type VectorExpansion = (expander: Expander, inst: Instruction, a: Value, b: Value) => Value | undefined;

function withLanes({ body }: Emitter, like: Value, lane: Type): Type {
  return body.types.shapedLike(body.type(like), lane);
}

function isSupported(
  { body, emit, legality }: Expander,
  op: Opcode,
  operands: Value[],
  resultLane: Type,
): boolean {
  const operation = laneOperation(body, OPCODES[op].name, operands, withLanes(emit, operands[0], resultLane));
  return legality.can.vectors?.supports(operation) ?? false;
}

const negation: VectorExpansion = ({ body, emit }, inst, a) => {
  const bits = laneBits(body, body.type(a));
  const pattern = emit.convert(Op.BITCAST, withLanes(emit, a, body.types.int(bits)), a);
  const signBit = body.bigConstant(body.type(pattern), 1n << BigInt(bits - 1));
  return emit.convert(Op.BITCAST, body.type(inst), emit.xor(pattern, signBit));
};

const shift: VectorExpansion = (expander, inst, a, count) => {
  const { body, emit } = expander;
  const [op, type] = [body.op(inst), body.type(inst)];
  const bits = laneBits(body, type);
  if (op === Op.SHL && body.op(count) === Op.AGGREGATE) {
    const one = body.constant(body.types.lane(type), 1);
    const factor = (lane: Value): Value =>
      body.op(lane) === Op.CONST ? emit.binary(Op.SHL, one, lane) : one;
    return emit.mul(a, body.aggregate(type, body.args(count).map(factor)));
  }
  const scalar = splatOf(body, count);
  const wider = scalar === NONE ? Types.i32 : Types.i16;
  const wide = withLanes(emit, a, wider);
  if (bits >= body.types.bits(wider)) return undefined;
  const wideCount = scalar === NONE ? emit.resize(count, wide) : emit.splat(wide, emit.resize(scalar, wider));
  if (!isSupported(expander, op, [body.undefined(wide), wideCount], wider)) return undefined;
  return emit.resize(emit.binary(op, emit.resize(a, wide, op === Op.ASHR), wideCount, Flag.UNCHECKED), type);
};

const MAX_DIVIDED_BITS = 32;

const division: VectorExpansion = (expander, inst, _a, b) => {
  const { body } = expander;
  const divisor = splatOf(body, b);
  if (body.op(divisor) !== Op.CONST) return undefined;
  const pattern = body.unsignedValue(divisor);
  const isShift = (pattern & (pattern - 1n)) === 0n;
  return isShift || laneBits(body, body.type(b)) <= MAX_DIVIDED_BITS
    ? divideByConstant(expander, inst, divisor)
    : undefined;
};

const toFloat: VectorExpansion = (expander, inst, a) => {
  const { body, emit } = expander;
  const type = body.type(inst);
  const bits = laneBits(body, body.type(a));
  const signed = (value: Value): Value => emit.convert(Op.SITOFP, type, value);
  const isSigned = body.op(inst) === Op.SITOFP;
  if (bits < 32 || (bits > 32 && lanesFit(body, a, 32 - Number(!isSigned), isSigned)))
    return signed(emit.resize(a, withLanes(emit, a, Types.i32), isSigned));
  if (isSigned || bits > 32) return undefined;
  if (body.hasFlag(inst, Flag.NONNEG) || lanesFit(body, a, 31, false)) return signed(a);
  // Both halves are exact, so only their sum rounds.
  const high = emit.binary(
    Op.FMUL,
    signed(emit.withConstant(Op.LSHR, a, 16)),
    body.floatConstant(type, 2 ** 16),
  );
  return emit.binary(Op.FADD, high, signed(emit.withConstant(Op.AND, a, 0xffff)));
};

const toInteger: VectorExpansion = (expander, inst, a) => {
  const { body, emit } = expander;
  const type = body.type(inst);
  if (laneBits(body, type) < 32)
    return emit.resize(emit.convert(Op.FPTOSI, withLanes(emit, a, Types.i32), a, Flag.UNCHECKED), type);
  const goesBySigned =
    body.op(inst) === Op.FPTOUI && isSupported(expander, Op.FPTOSI, [a], body.types.lane(type));
  return goesBySigned ? toUnsignedBySigned(expander, a, type) : undefined;
};

/** Each lane gets the byte that has its bit, and tests that. */
const bitsToConditions: VectorExpansion = ({ body, emit }, inst, a) => {
  const { types } = body;
  if (!isConditions(body, body.type(inst)) || !types.isInt(body.type(a))) return undefined;
  const lanes = range(types.memberCount(body.type(inst)));
  const bytes = withLanes(emit, inst, Types.i8);
  const spread = (): Value => {
    const byteCount = Math.ceil(lanes.length / 8);
    const source = emit.convert(
      Op.BITCAST,
      types.vector(Types.i8, byteCount),
      emit.resize(a, types.int(8 * byteCount)),
    );
    return emit.shuffle(
      source,
      source,
      lanes.map((index) => index >> 3),
    );
  };
  const bit = body.aggregate(
    bytes,
    lanes.map((index) => body.constant(Types.i8, 1 << (index & 7))),
  );
  const source = lanes.length <= 8 ? emit.splat(bytes, emit.resize(a, Types.i8)) : spread();
  return emit.compare(Op.EQ, emit.and(source, bit), bit);
};

const EXPANSIONS = byOpcode<VectorExpansion>({
  FNEG: negation,
  SHL: shift,
  LSHR: shift,
  ASHR: shift,
  SDIV: division,
  SREM: division,
  UDIV: division,
  UREM: division,
  SITOFP: toFloat,
  UITOFP: toFloat,
  FPTOSI: toInteger,
  FPTOUI: toInteger,
  ZEXT: ({ body, emit }, inst, a) => emit.withConstant(Op.AND, emit.convert(Op.SEXT, body.type(inst), a), 1),
  TRUNC: ({ emit }, _inst, a) => emit.compare(Op.EQ, emit.withConstant(Op.AND, a, 1), emit.like(a, 1)),
  BITCAST: bitsToConditions,
  FTRUE: ({ body }, inst) => body.constant(body.type(inst), 1),
  FFALSE: ({ body }, inst) => body.constant(body.type(inst), 0),
});

/** For an operation on vectors that does not stay in registers as it is. */
export function expandOnVectors(expander: Expander, inst: Instruction): Value | undefined {
  const { body, legality } = expander;
  const { types } = body;
  const [a, b = a] = body.args(inst);
  const fits = (type: Type): boolean => !types.isVector(type) || legality.isPackable(type);
  if (!legality.isPackable(body.type(inst)) || !fits(body.type(a))) return undefined;
  const isArithmetic = OPCODES[body.op(inst)].form === 'binary';
  if (isArithmetic && isConditions(body, body.type(a))) return undefined;
  return EXPANSIONS[body.op(inst)]?.(expander, inst, a, b);
}
