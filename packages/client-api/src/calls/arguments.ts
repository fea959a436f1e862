import { Misuse } from '../state/misuse.js';
import { FLAG_SETS, type FlagName } from '../tables/index.js';

export function checkedFlag<Set extends keyof typeof FLAG_SETS>(
  set: Set,
  name: FlagName<Set>,
): FlagName<Set> {
  const names: string[] = [...FLAG_SETS[set].byNumber.values()];
  if (names.includes(name)) return name;
  throw new Misuse('bad-argument', `${name} is not a ${set}; choose from ${names.join(', ')}`);
}

export function checkedInteger(value: bigint | number): bigint {
  if (typeof value === 'bigint' || Number.isInteger(value)) return BigInt(value);
  throw new Misuse('bad-argument', `${value} is not an integer`);
}

/** `end` is the first number that is too large. */
export function checkedIndex(what: string, value: bigint | number, end: number, least: number = 0): number {
  const index = checkedInteger(value);
  if (index >= least && index < end) return Number(index);
  throw new Misuse('bad-argument', `the ${what} must be from ${least} to ${end - 1}, but is ${value}`);
}

/** The number that some 64-bit words make, the lowest first. */
export function joinedWords(words: Iterable<bigint>): bigint {
  return [...words].reduceRight((all, word) => (all << 64n) | BigInt.asUintN(64, checkedInteger(word)), 0n);
}
