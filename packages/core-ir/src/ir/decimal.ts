import { floatToBits } from './semantics.js';

/** Every number halfway between two floats is a whole multiple of two to the minus this. */
const HALFWAY_SCALE = 150;
/** The bits of a double that are zero in such a number. */
const BELOW_HALFWAY = 2n ** 28n - 1n;

/** Whether a decimal's magnitude is above (1), at (0) or below (-1) that of a halfway number. */
function sideOf(text: string, halfway: number): number {
  const [, whole, fraction, exponent = '0'] = /(\d*)\.?(\d*)(?:e(.*))?$/i.exec(text) ?? [];
  const power = Number(exponent) - fraction.length;
  const tens = (count: number): bigint => 10n ** BigInt(Math.max(count, 0));
  const exact = (BigInt(whole + fraction) * tens(power)) << BigInt(HALFWAY_SCALE);
  const rounded = BigInt(Math.abs(halfway) * 2 ** HALFWAY_SCALE) * tens(-power);
  return Number(exact > rounded) - Number(exact < rounded);
}

/** The `float` or `double` nearest to a number's text. Rounding a double again could pick the wrong one of two floats. */
export function floatFromDecimal(text: string, bits: number): number {
  const value = Number(text);
  if (bits === 64) return value;
  const nudged = (side: number): number => Math.fround(value * (1 + side * Number.EPSILON));
  const isHalfway =
    Math.abs(nudged(1)) > Math.abs(nudged(-1)) && (floatToBits(value, 64) & BELOW_HALFWAY) === 0n;
  return nudged(isHalfway ? sideOf(text, value) : 0);
}
