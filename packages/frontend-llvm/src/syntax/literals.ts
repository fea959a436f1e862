import { floatToBits } from '@muster/core-ir';
import type { Scanner } from './scanner.js';

const DECIMAL = /^[-+]?\d+(\.\d*)?(e[-+]?\d+)?$/i;
const HEXADECIMAL = /^0x[\dA-F]{1,16}$/i;
const scratch = new DataView(new ArrayBuffer(8));

/** Reads a `float` or `double` literal as its bit pattern. */
export function readFloatBits(scanner: Scanner, bits: number): bigint {
  const start = scanner.position;
  const text = scanner.numeral();
  if (DECIMAL.test(text)) return floatToBits(Number(text), bits);
  if (!HEXADECIMAL.test(text)) scanner.fail(`'${text}' is not a floating-point number`, start);
  return bits === 64 ? BigInt(text) : narrowed(BigInt(text));
}

/** A `float` is written as the `double` of the same value. A NaN's payload must survive the way back. */
function narrowed(double: bigint): bigint {
  scratch.setBigUint64(0, double);
  const value = scratch.getFloat64(0);
  if (!Number.isNaN(value)) return floatToBits(value, 32);
  return ((double >> 63n) << 31n) | 0x7f800000n | ((double >> 29n) & 0x7fffffn);
}

const WRAP_WORDS = ['inbounds', 'nusw', 'nuw', 'nsw'];

/** Passes the promises of a constant expression, which change nothing about its value. */
export function skipWrapWords(scanner: Scanner): void {
  while (WRAP_WORDS.some((word) => scanner.acceptWord(word)));
}
