/** A scalar as evaluation sees it: an integer as an unsigned BigInt, a float as a number. */
export type Scalar = bigint | number;

/**
 * Mu's meaning of an operation on scalars. `bits` is the operands' width, `resultBits` the result's.
 * Gives `undefined` where the operation continues exceptionally.
 */
export type Evaluate = (a: Scalar, b: Scalar, bits: number, resultBits: number) => Scalar | undefined;

type OnInts = (a: bigint, b: bigint) => bigint;

/** Which outcomes make a comparison true. */
export const Outcome = { LESS: 1, EQUAL: 2, GREATER: 4, UNORDERED: 8 } as const;

const scratch = new DataView(new ArrayBuffer(8));

/** The bit pattern of a number as a `float` (32 bits) or a `double` (64). */
export function floatToBits(value: number, bits: number): bigint {
  if (bits === 64) {
    scratch.setFloat64(0, value);
    return scratch.getBigUint64(0);
  }
  scratch.setFloat32(0, value);
  return BigInt(scratch.getUint32(0));
}

/** The `float` (32 bits) or `double` (64) that has a bit pattern. */
export function floatFromBits(pattern: bigint, bits: number): number {
  scratch.setBigUint64(0, pattern);
  return bits === 64 ? scratch.getFloat64(0) : scratch.getFloat32(4);
}

function rounded(value: number, bits: number): number {
  return bits === 32 ? Math.fround(value) : value;
}

export function unsigned(operate: OnInts): Evaluate {
  return (a, b, bits) => BigInt.asUintN(bits, operate(a as bigint, b as bigint));
}

export function signed(operate: OnInts): Evaluate {
  return (a, b, bits) => {
    return BigInt.asUintN(bits, operate(BigInt.asIntN(bits, a as bigint), BigInt.asIntN(bits, b as bigint)));
  };
}

export function division(divide: Evaluate): Evaluate {
  return (a, b, bits, resultBits) => (b === 0n ? undefined : divide(a, b, bits, resultBits));
}

/** The bits of a shift count that Mu looks at. */
export function shiftCountMask(bits: number): number {
  return bits === 1 ? 0 : (1 << (32 - Math.clz32(bits - 1))) - 1;
}

export function shift(operate: OnInts, isSigned: boolean): Evaluate {
  return (a, b, bits) => {
    const value = isSigned ? BigInt.asIntN(bits, a as bigint) : (a as bigint);
    return BigInt.asUintN(bits, operate(value, (b as bigint) & BigInt(shiftCountMask(bits))));
  };
}

export function floating(operate: (a: number, b: number) => number): Evaluate {
  return (a, b, bits) => rounded(operate(a as number, b as number), bits);
}

function outcomeOf(a: Scalar, b: Scalar): number {
  if (a < b) return Outcome.LESS;
  if (a > b) return Outcome.GREATER;
  return a === b ? Outcome.EQUAL : Outcome.UNORDERED;
}

export function comparison(outcomes: number, isSigned: boolean): Evaluate {
  return (a, b, bits) => {
    const outcome = isSigned
      ? outcomeOf(BigInt.asIntN(bits, a as bigint), BigInt.asIntN(bits, b as bigint))
      : outcomeOf(a, b);
    return outcome & outcomes ? 1n : 0n;
  };
}

export const resize: Evaluate = (a, _b, _bits, resultBits) => BigInt.asUintN(resultBits, a as bigint);

export const signExtend: Evaluate = (a, _b, bits, resultBits) => {
  return BigInt.asUintN(resultBits, BigInt.asIntN(bits, a as bigint));
};

export const resizeFloat: Evaluate = (a, _b, _bits, resultBits) => rounded(a as number, resultBits);

export const bitCast: Evaluate = (a, _b, bits) => {
  return typeof a === 'number' ? floatToBits(a, bits) : floatFromBits(a, bits);
};

export function floatToInt(isSigned: boolean): Evaluate {
  return (a, _b, _bits, resultBits) => {
    if (Number.isNaN(a)) return 0n;
    const most = (1n << BigInt(isSigned ? resultBits - 1 : resultBits)) - 1n;
    const least = isSigned ? -most - 1n : 0n;
    if (a >= most) return most;
    return BigInt.asUintN(resultBits, a <= least ? least : BigInt(Math.trunc(a as number)));
  };
}

/** Rounds once. Going through a double would round twice, so lost bits are kept as a sticky bit. */
function magnitudeToSingle(magnitude: bigint): number {
  const excess = magnitude < 2n ** 53n ? 0 : magnitude.toString(2).length - 53;
  const kept = magnitude >> BigInt(excess);
  const sticky = kept << BigInt(excess) === magnitude ? 0n : 1n;
  return Math.fround(Number(kept | sticky) * 2 ** excess);
}

export function intToFloat(isSigned: boolean): Evaluate {
  return (a, _b, bits, resultBits) => {
    const value = isSigned ? BigInt.asIntN(bits, a as bigint) : (a as bigint);
    if (resultBits === 64) return Number(value);
    return value < 0n ? -magnitudeToSingle(-value) : magnitudeToSingle(value);
  };
}
