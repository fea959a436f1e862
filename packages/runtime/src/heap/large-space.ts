import { alignUp } from '@muster/core-ir/internal';
import { type GuestMemory, PAGE_SIZE } from '../memory/guest-memory.js';
import { lastAtMost, RangeAllocator } from '../memory/range-allocator.js';

/** Objects too large for lines. Each has whole pages, which go back to the system when it dies. */
export class LargeSpace {
  /** The bytes in use. */
  size = 0;
  private readonly pages: RangeAllocator;
  private readonly sizes = new Map<number, number>();
  private sortedStarts: Float64Array | undefined;

  constructor(
    private readonly memory: GuestMemory,
    start: number,
    capacity: number,
  ) {
    this.pages = new RangeAllocator(start, capacity);
  }

  /** Gives the address of zeroed memory. */
  allocate(bytes: number): number | undefined {
    const size = alignUp(bytes, PAGE_SIZE);
    const start = this.pages.allocate(size);
    if (start === undefined) return undefined;
    this.sizes.set(start, size);
    this.size += size;
    this.sortedStarts = undefined;
    return start;
  }

  /** The last object that starts at or before an address. */
  startAtMost(address: number): number | undefined {
    this.sortedStarts ??= Float64Array.from(this.sizes.keys()).sort();
    return this.sortedStarts[lastAtMost(this.sortedStarts, address)];
  }

  sweep(survives: (start: number) => boolean): void {
    for (const [start, size] of this.sizes) {
      if (survives(start)) continue;
      this.memory.backing.discard(start, size);
      this.pages.free(start, size);
      this.sizes.delete(start);
      this.size -= size;
    }
    this.sortedStarts = undefined;
  }
}
