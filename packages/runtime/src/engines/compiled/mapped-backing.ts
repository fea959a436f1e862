import { type Backing, WINDOW_SIZE } from '../../memory/guest-memory.js';
import { loadKoffi } from './koffi.js';
import { libc, PROTECTION_BITS } from './libc.js';

const MAP_PRIVATE_ANONYMOUS_NORESERVE = 0x4022;
const MADV_DONTNEED = 4;
const MADV_HUGEPAGE = 14;

/** A mapping outlives every view of it, so that a typed array kept by a user can never dangle. */
const unmapWhenUnreachable = new FinalizationRegistry<[address: number, size: number]>(([address, size]) =>
  libc().munmap(address, size),
);
const backingOfView = new WeakMap<ArrayBuffer, Backing>();

/** Guest memory whose addresses are the host's own. Pages are committed only as they are touched. */
export function mappedBacking(size: number): Backing {
  const { mmap, mprotect, madvise } = libc();
  const base = mmap(0, size, PROTECTION_BITS['read-write'], MAP_PRIVATE_ANONYMOUS_NORESERVE, -1, 0);
  const backing: Backing = {
    base,
    size,
    window(index) {
      const offset = index * WINDOW_SIZE;
      const buffer = loadKoffi().view(BigInt(base + offset), Math.min(WINDOW_SIZE, size - offset));
      backingOfView.set(buffer, backing);
      return new DataView(buffer);
    },
    protect: (address, length, protection) => mprotect(address, length, PROTECTION_BITS[protection]),
    unprotect: (address, length) => backing.protect(address, length, 'read-write'),
    discard: (address, length) => madvise(address, length, MADV_DONTNEED),
    preferLargePages(address, length) {
      try {
        madvise(address, length, MADV_HUGEPAGE);
      } catch {
        // A kernel without transparent huge pages refuses the hint.
      }
    },
  };
  unmapWhenUnreachable.register(backing, [base, size]);
  return backing;
}
