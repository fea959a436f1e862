import { Flag } from '@muster/core-ir';
import type { Scanner } from '../syntax/scanner.js';

const FLAG_WORDS = new Map<string, number>([
  ['nsw', Flag.NSW],
  ['nuw', Flag.NUW],
  ['exact', Flag.EXACT],
  ['disjoint', Flag.EXACT],
  ['nneg', Flag.NONNEG],
  ['inbounds', Flag.INBOUNDS],
  ['volatile', Flag.VOLATILE],
  ['weak', Flag.WEAK],
  ['fast', Flag.REASSOC],
  ['reassoc', Flag.REASSOC],
  ...['nusw', 'samesign', 'nnan', 'ninf', 'nsz', 'arcp', 'contract', 'afn'].map((word) => [word, 0] as const),
]);

/** Reads the words between an opcode and its first type. */
export function readFlags(scanner: Scanner): number {
  let flags = 0;
  for (;;) {
    const word = scanner.peekWord();
    const flag = FLAG_WORDS.get(word);
    if (flag === undefined) return flags;
    scanner.advanceTo(scanner.position + word.length);
    flags |= flag;
  }
}
