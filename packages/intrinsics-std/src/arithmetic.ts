import { type Emitter, Flag, type IntrinsicDefinition, Op, type Opcode, type Value } from '@muster/core-ir';
import { nextPowerOfTwo } from '@muster/core-ir/internal';
import { type Lowering, onIntegers } from './rows.js';

/** An operation whose exact result may not fit. */
interface Overflowing {
  readonly name: string;
  readonly isSigned: boolean;
  exact(a: bigint, b: bigint): bigint;
  /** Gives the wrapped result, and whether that is not the exact one. */
  checked(lowering: Lowering, a: Value, b: Value): [Value, Value];
  /** The result to give on overflow, for the saturating form. */
  limit?(lowering: Lowering, a: Value): Value;
}

function isNegative(emit: Emitter, x: Value): Value {
  return emit.compare(Op.SLT, x, emit.like(x, 0));
}

/** An addition, subtraction or left shift overflows on the side of its first operand's sign. */
function signedLimit({ emit, type, bits }: Lowering, a: Value): Value {
  const greatest = emit.body.bigConstant(type, (1n << BigInt(bits - 1)) - 1n);
  return emit.xor(emit.withConstant(Op.ASHR, a, bits - 1), greatest);
}

function checkedProduct(isSigned: boolean): Overflowing['checked'] {
  return ({ emit, type, bits }, a, b) => {
    const wide = emit.body.types.int(nextPowerOfTwo(2 * bits));
    const product = emit.mul(emit.resize(a, wide, isSigned), emit.resize(b, wide, isSigned));
    const result = emit.resize(product, type);
    const high = emit.resize(emit.withConstant(Op.LSHR, product, bits), type);
    const extension = isSigned ? emit.withConstant(Op.ASHR, result, bits - 1) : emit.like(a, 0);
    return [result, emit.compare(Op.NE, high, extension)];
  };
}

function checkedShift(back: Opcode): Overflowing['checked'] {
  return ({ emit }, a, b) => {
    const result = emit.binary(Op.SHL, a, b, Flag.UNCHECKED);
    return [result, emit.compare(Op.NE, emit.binary(back, result, b, Flag.UNCHECKED), a)];
  };
}

const allOnes = ({ emit }: Lowering, a: Value): Value => emit.like(a, -1);

const SUMS: readonly Overflowing[] = [
  {
    name: 'uadd',
    isSigned: false,
    exact: (a, b) => a + b,
    checked({ emit }, a, b) {
      const sum = emit.add(a, b);
      return [sum, emit.compare(Op.ULT, sum, a)];
    },
    limit: allOnes,
  },
  {
    name: 'usub',
    isSigned: false,
    exact: (a, b) => a - b,
    checked: ({ emit }, a, b) => [emit.sub(a, b), emit.compare(Op.ULT, a, b)],
    limit: ({ emit }, a) => emit.like(a, 0),
  },
  {
    name: 'sadd',
    isSigned: true,
    exact: (a, b) => a + b,
    checked({ emit }, a, b) {
      const sum = emit.add(a, b);
      return [sum, isNegative(emit, emit.and(emit.xor(sum, a), emit.xor(sum, b)))];
    },
    limit: signedLimit,
  },
  {
    name: 'ssub',
    isSigned: true,
    exact: (a, b) => a - b,
    checked({ emit }, a, b) {
      const difference = emit.sub(a, b);
      return [difference, isNegative(emit, emit.and(emit.xor(difference, a), emit.xor(a, b)))];
    },
    limit: signedLimit,
  },
];

const PRODUCTS: readonly Overflowing[] = [
  { name: 'umul', isSigned: false, exact: (a, b) => a * b, checked: checkedProduct(false) },
  { name: 'smul', isSigned: true, exact: (a, b) => a * b, checked: checkedProduct(true) },
];

/** The count must be below the width; the mask only keeps the arithmetic small when it is not. */
const shifted = (a: bigint, count: bigint): bigint => a << (count & 0x7ffn);

const SHIFTS: readonly Overflowing[] = [
  { name: 'ushl', isSigned: false, exact: shifted, checked: checkedShift(Op.LSHR), limit: allOnes },
  { name: 'sshl', isSigned: true, exact: shifted, checked: checkedShift(Op.ASHR), limit: signedLimit },
];

function reading(isSigned: boolean): (bits: number, x: bigint) => bigint {
  return isSigned ? BigInt.asIntN : BigInt.asUintN;
}

function withOverflow({ name, isSigned, exact, checked }: Overflowing): IntrinsicDefinition {
  const read = reading(isSigned);
  return onIntegers(`${name}.with.overflow`, {
    operands: 2,
    withFlag: true,
    evaluate(bits, a, b) {
      const result = exact(read(bits, a), read(bits, b));
      return [result, BigInt(read(bits, result) !== result)];
    },
    lower: checked,
  });
}

function saturating({ name, isSigned, exact, checked, limit = allOnes }: Overflowing): IntrinsicDefinition {
  const read = reading(isSigned);
  return onIntegers(`${name}.sat`, {
    lowersVectors: true,
    operands: 2,
    evaluate(bits, a, b) {
      const result = exact(read(bits, a), read(bits, b));
      const greatest = (1n << BigInt(isSigned ? bits - 1 : bits)) - 1n;
      if (read(bits, result) === result) return result;
      return result > 0n ? greatest : ~greatest;
    },
    lower(lowering, a, b) {
      const [result, overflows] = checked(lowering, a, b);
      return lowering.emit.select(overflows, limit(lowering, a), result);
    },
  });
}

function extremum(
  name: string,
  prefersFirst: Opcode,
  isSigned: boolean,
  isMinimum: boolean,
): IntrinsicDefinition {
  const read = reading(isSigned);
  return onIntegers(name, {
    lowersVectors: true,
    operands: 2,
    evaluate: (bits, a, b) => (read(bits, a) < read(bits, b) === isMinimum ? a : b),
    lower: ({ emit }, a, b) => emit.select(emit.compare(prefersFirst, a, b), a, b),
  });
}

function absolute({ emit, type, bits }: Lowering, x: Value): Value {
  if (bits <= 8 * emit.body.module.layout.pointerBytes && !emit.body.types.isVector(type))
    return emit.select(isNegative(emit, x), emit.negate(x), x);
  const sign = emit.withConstant(Op.ASHR, x, bits - 1);
  return emit.sub(emit.xor(x, sign), sign);
}

export const ARITHMETIC_INTRINSICS: readonly IntrinsicDefinition[] = [
  extremum('smin', Op.SLT, true, true),
  extremum('smax', Op.SGT, true, false),
  extremum('umin', Op.ULT, false, true),
  extremum('umax', Op.UGT, false, false),
  onIntegers('abs', {
    lowersVectors: true,
    operands: 1,
    evaluate: (bits, x) => (BigInt.asIntN(bits, x) < 0n ? -x : x),
    lower: absolute,
  }),
  onIntegers('uavg', {
    operands: 2,
    lowersVectors: true,
    evaluate: (_bits, a, b) => (a + b + 1n) >> 1n,
    lower: ({ emit, bits }, a, b) =>
      bits === 1 ? emit.or(a, b) : emit.sub(emit.or(a, b), emit.withConstant(Op.LSHR, emit.xor(a, b), 1)),
  }),
  ...[...SUMS, ...PRODUCTS].map(withOverflow),
  ...[...SUMS, ...SHIFTS].map(saturating),
];
