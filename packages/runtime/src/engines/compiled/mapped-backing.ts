import { type Backing, WINDOW_SIZE } from '../../memory/guest-memory.js';
import { loadKoffi } from './koffi.js';
import { libc, PROTECTION_BITS } from './libc.js';

const MAP_PRIVATE_ANONYMOUS_NORESERVE = 0x4022;
const MAP_FIXED = 0x10;
const MADV_DONTNEED = 4;
const MADV_HUGEPAGE = 14;

interface Mapping {
  readonly base: number;
  size: number;
}

export interface MappedBacking extends Backing {
  /** Gives all the memory back. What JavaScript has seen stays mapped, as zeros, until no view of it is left. */
  release(): void;
}

/** A mapping outlives every view of it, so that a typed array kept by a user can never dangle. */
const unmapWhenUnreachable = new FinalizationRegistry<Mapping>(({ base, size }) => libc().munmap(base, size));
const backingOfView = new WeakMap<ArrayBuffer, Backing>();

function mapZeros(address: number, size: number, flags: number): number {
  return libc().mmap(
    address,
    size,
    PROTECTION_BITS['read-write'],
    MAP_PRIVATE_ANONYMOUS_NORESERVE | flags,
    -1,
    0,
  );
}

/** Guest memory whose addresses are the host's own. Pages are committed only as they are touched. */
export function mappedBacking(size: number): MappedBacking {
  const { mprotect, madvise, munmap } = libc();
  const base = mapZeros(0, size, 0);
  const mapping = { base, size };
  let viewedBytes = Math.min(size, WINDOW_SIZE);
  const backing: MappedBacking = {
    base,
    size,
    window(index) {
      const offset = index * WINDOW_SIZE;
      const buffer = loadKoffi().view(BigInt(base + offset), Math.min(WINDOW_SIZE, size - offset));
      viewedBytes = Math.max(viewedBytes, offset + buffer.byteLength);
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
    release() {
      mapZeros(base, viewedBytes, MAP_FIXED);
      if (mapping.size > viewedBytes) munmap(base + viewedBytes, mapping.size - viewedBytes);
      mapping.size = viewedBytes;
    },
  };
  unmapWhenUnreachable.register(backing, mapping);
  return backing;
}
