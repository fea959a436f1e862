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
  /** Gives all the pages back. If a user may still have a view, that stays mapped, as zeros, and is not used again. */
  release(isLent: boolean): void;
}

/** A mapping outlives every view of it, so that a typed array kept by a user can never dangle. */
const unmapWhenUnreachable = new FinalizationRegistry<Mapping>(({ base, size }) => libc().munmap(base, size));
const backingOfView = new WeakMap<ArrayBuffer, Backing>();

/** V8 makes a full collection for each new view of this size, so a mapping is kept for the next program. By size. */
const spares = new Map<number, MappedBacking>();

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
  const spare = spares.get(size);
  spares.delete(size);
  return spare ?? newBacking(size);
}

function newBacking(size: number): MappedBacking {
  const { mprotect, madvise, munmap } = libc();
  const base = mapZeros(0, size, 0);
  const mapping = { base, size };
  const windows: DataView[] = [];
  const view = (offset: number): DataView => {
    const buffer = loadKoffi().view(BigInt(base + offset), Math.min(WINDOW_SIZE, size - offset));
    backingOfView.set(buffer, backing);
    return new DataView(buffer);
  };
  const backing: MappedBacking = {
    base,
    size,
    window(index) {
      windows[index] ??= view(index * WINDOW_SIZE);
      return windows[index];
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
    release(isLent) {
      mapZeros(base, size, MAP_FIXED);
      if (!isLent && !spares.has(size)) {
        spares.set(size, backing);
        return;
      }
      mapping.size = Math.min(size, Math.max(1, windows.length) * WINDOW_SIZE);
      if (mapping.size < size) munmap(base + mapping.size, size - mapping.size);
    },
  };
  unmapWhenUnreachable.register(backing, mapping);
  return backing;
}
