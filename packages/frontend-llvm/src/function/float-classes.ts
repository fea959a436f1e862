import { Op, type Opcode, Types, type Value } from '@muster/core-ir';
import type { FunctionReader } from './function-reader.js';

/** The bits of `llvm.is.fpclass`'s mask, for the classes in the order of their encodings: positive, then negative. */
const CLASS_BITS = [6, 7, 8, 9, 0, 1, 5, 4, 3, 2, 0, 1];

/** Where each positive class starts: zero, subnormal, normal, infinite, signalling and quiet NaN. Last is the end. */
function classStarts(bits: number): bigint[] {
  const normal = 1n << (bits === 32 ? 23n : 52n);
  const sign = 1n << BigInt(bits - 1);
  const infinite = sign - normal;
  return [0n, 1n, normal, infinite, infinite + 1n, infinite + normal / 2n, sign];
}

/** `isnan`, `isfinite` and the like. Each class is a range of encodings, so a run of classes takes one comparison. */
export function testFloatClass(reader: FunctionReader, value: Value, mask: Value): Value {
  const { emit, body } = reader;
  const { types } = body;
  const float = body.type(value);
  if (!types.isFloat(types.lane(float)) || !body.isSmallConstant(mask))
    reader.fail('@llvm.is.fpclass takes a float and a constant');
  const bits = types.bits(types.lane(float));
  const type = types.shapedLike(float, types.int(bits));
  const constant = (number: bigint): Value => {
    const lane = body.bigConstant(types.int(bits), BigInt.asUintN(bits, number));
    return types.isVector(type) ? emit.splat(type, lane) : lane;
  };
  const apply = (op: Opcode, left: Value, number: bigint): Value => emit.binary(op, left, constant(number));

  const positive = classStarts(bits);
  const sign = positive[6];
  const starts = [...positive, ...positive.slice(1).map((start) => start + sign)];
  const wanted = CLASS_BITS.map((bit) => ((body.lowHalf(mask) >> bit) & 1) === 1);
  const ignoresSign = wanted.every((each, index) => each === wanted[index % 6]);
  const count = ignoresSign ? 6 : 12;
  const whole = emit.convert(Op.BITCAST, type, value);
  const encoding = ignoresSign ? apply(Op.AND, whole, sign - 1n) : whole;
  let result: Value | undefined;
  for (let first = 0, end = 1; first < count; first = end++) {
    if (!wanted[first]) continue;
    while (end < count && wanted[end]) end++;
    const distance = apply(Op.SUB, encoding, starts[first]);
    const isInside = emit.compare(Op.ULT, distance, constant(starts[end] - starts[first]));
    result = result === undefined ? isInside : emit.binary(Op.OR, result, isInside);
  }
  return result ?? body.constant(types.shapedLike(float, Types.i1), 0);
}
