import { type Backing, WINDOW_SIZE } from '../../memory/guest-memory.js';
import { PORTABLE_BASE, PORTABLE_SIZE } from '../../memory/portable-backing.js';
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

export type MappedBacking = Backing & Required<Pick<Backing, 'release'>>;

/** A mapping outlives every view of it, so that a typed array kept by a user can never dangle. */
const unmapWhenUnreachable = new FinalizationRegistry<Mapping>(({ base, size }) => libc().munmap(base, size));
const backingOfView = new WeakMap<ArrayBuffer, Backing>();

/** V8 makes a full collection for each new view of this size, so a mapping is kept for the next program. By size. */
const spares = new Map<number, MappedBacking>();

let mappingCount = 0;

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

/** Whether a program has been given a mapping, which shows that this host can make them. */
export function hasMapped(): boolean {
  return mappingCount > 0;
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
  mappingCount++;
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

/** A mapping that the guest sees at the addresses of portable memory. It protects nothing. */
export function relocatedBacking(): MappedBacking & { hostAddressOf(address: number): number } {
  const mapped = mappedBacking(PORTABLE_SIZE);
  const hostAddressOf = (address: number): number => mapped.base + address - PORTABLE_BASE;
  return {
    base: PORTABLE_BASE,
    size: PORTABLE_SIZE,
    window: mapped.window,
    protect: () => {},
    discard: (address, size) => mapped.discard(hostAddressOf(address), size),
    release: mapped.release,
    hostAddressOf,
  };
}
