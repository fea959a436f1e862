import { floatToBits } from '@muster/core-ir';

/** Every finite double is an integer multiple of 2 to the minus this. */
const SCALE = 1074;

function scaled(value: number): bigint {
  const pattern = floatToBits(Math.abs(value), 64);
  const [exponent, fraction] = [pattern >> 52n, BigInt.asUintN(52, pattern)];
  const magnitude = exponent === 0n ? fraction : (fraction | (1n << 52n)) << (exponent - 1n);
  return value < 0 ? -magnitude : magnitude;
}

/** `a * b + c` with one rounding, to a float of that many bits. */
export function fusedMultiplyAdd(bits: number, a: number, b: number, c: number): number {
  if (!Number.isFinite(a) || !Number.isFinite(b)) return a * b + c;
  if (!Number.isFinite(c)) return c;
  const sum = scaled(a) * scaled(b) + (scaled(c) << BigInt(SCALE));
  if (sum === 0n) return a * b + c;
  const magnitude = sum < 0n ? -sum : sum;
  const [precision, leastExponent] = bits === 32 ? [24, -149] : [53, -SCALE];
  const dropped = Math.max(magnitude.toString(2).length - precision, 2 * SCALE + leastExponent);
  const odd = (magnitude >> BigInt(dropped)) & 1n;
  const rounded = (magnitude + (1n << BigInt(dropped - 1)) - 1n + odd) >> BigInt(dropped);
  const result = (sum < 0n ? -1 : 1) * Number(rounded) * 2 ** (dropped - 2 * SCALE);
  return bits === 32 ? Math.fround(result) : result;
}
