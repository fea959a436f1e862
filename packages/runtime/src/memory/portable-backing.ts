import { type Backing, PAGE_SIZE } from './guest-memory.js';

/** Nothing lies below this address, so that a field or element of null is out of reach. */
export const PORTABLE_BASE: number = 2 ** 24;
export const PORTABLE_SIZE: number = 3 * 2 ** 30;

/**
 * Guest memory in an ordinary buffer, at addresses that fit a 32-bit target and are the same in every
 * run. The system commits its pages only as they are touched.
 */
export function portableBacking(): Backing {
  const buffer = new ArrayBuffer(PORTABLE_SIZE);
  const view = new DataView(buffer);
  return {
    base: PORTABLE_BASE,
    size: PORTABLE_SIZE,
    window: () => view,
    protect: () => {},
    discard: (address, size) => zeroTouchedPages(new Int32Array(buffer, address - PORTABLE_BASE, size / 4)),
  };
}

/** Reading an untouched page commits nothing, whereas writing would. */
function zeroTouchedPages(words: Int32Array): void {
  const pageWords = PAGE_SIZE / 4;
  for (let index = 0; index < words.length; index++) {
    if (words[index] === 0) continue;
    const pageEnd = index - (index % pageWords) + pageWords;
    words.fill(0, index, pageEnd);
    index = pageEnd - 1;
  }
}
