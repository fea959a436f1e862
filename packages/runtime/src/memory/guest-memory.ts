import { alignUp } from '@muster/core-ir';
import { accessFault } from '../vm/fault.js';
import { RangeAllocator } from './range-allocator.js';

export const PAGE_SIZE = 4096;

/** Node cannot view more than this at once, so larger memories are seen through several windows. */
export const WINDOW_SIZE = 2 ** 32;

export type Protection = 'none' | 'read' | 'read-write' | 'read-execute';

/** The bytes behind guest memory, which each engine provides in its own way. */
export interface Backing {
  /** The guest address of the first byte. */
  readonly base: number;
  readonly size: number;
  window(index: number): DataView;
  protect(address: number, size: number, protection: Protection): void;
  /** Lets the host write to protected pages. It is needed only where protection binds the host too. */
  unprotect?(address: number, size: number): void;
  /** Makes whole pages read as zero, and returns them to the system where it can. */
  discard(address: number, size: number): void;
  /** Says that a range will be used densely. */
  preferLargePages?(address: number, size: number): void;
  /** Gives all the pages back. If a user may still have a view, that stays mapped, as zeros, and is not used again. */
  release?(isLent: boolean): void;
}

/** The guest's address space, which JavaScript sees without copies. Every access is checked. */
export class GuestMemory {
  readonly base: number;
  readonly size: number;
  /** Whether a user has been given a view, which may then outlive the program. */
  isLent = false;
  private readonly windows: DataView[] = [];
  private readonly freePages: RangeAllocator[] = [];

  constructor(
    readonly backing: Backing,
    readonly wordSize: number,
  ) {
    this.base = backing.base;
    this.size = backing.size;
    for (let offset = 0; offset < this.size; offset += WINDOW_SIZE) {
      this.freePages.push(new RangeAllocator(this.base + offset, Math.min(WINDOW_SIZE, this.size - offset)));
    }
  }

  /** Whole pages of zeros, all within one window; or undefined if the address space is full. */
  reserve(size: number): number | undefined {
    for (const pages of this.freePages) {
      const address = pages.allocate(alignUp(size, PAGE_SIZE));
      if (address !== undefined) return address;
    }
    return undefined;
  }

  release(address: number, size: number): void {
    const rounded = alignUp(size, PAGE_SIZE);
    this.backing.discard(address, rounded);
    this.freePages[Math.floor((address - this.base) / WINDOW_SIZE)].free(address, rounded);
  }

  /** The view that holds `size` bytes at `address`. Index it with `offsetOf(address)`. */
  viewOf(address: number, size: number): DataView {
    const offset = address - this.base;
    if (!(offset >= 0 && offset + size <= this.size && (offset >>> 0) + size <= WINDOW_SIZE)) {
      throw accessFault(address);
    }
    const index = Math.floor(offset / WINDOW_SIZE);
    this.windows[index] ??= this.backing.window(index);
    return this.windows[index];
  }

  offsetOf(address: number): number {
    return (address - this.base) >>> 0;
  }

  bytes(address: number, size: number): Uint8Array {
    if (size === 0) return new Uint8Array();
    const view = this.viewOf(address, size);
    return new Uint8Array(view.buffer, view.byteOffset + this.offsetOf(address), size);
  }

  /** A view for the runtime's hottest words, which spares each access its check. */
  integers(address: number, count: number): Int32Array {
    return new Int32Array(this.viewOf(address, 4 * count).buffer, this.offsetOf(address), count);
  }

  /** Where a typed array lies, if it is over this memory. */
  addressOf({ buffer, byteOffset }: ArrayBufferView): number | undefined {
    const index = this.windows.findIndex((window) => window?.buffer === buffer);
    return index < 0 ? undefined : this.base + index * WINDOW_SIZE + byteOffset;
  }

  uint32(address: number): number {
    return this.viewOf(address, 4).getUint32(this.offsetOf(address), true);
  }

  setUint32(address: number, value: number): void {
    this.viewOf(address, 4).setUint32(this.offsetOf(address), value, true);
  }

  /** A machine word that holds an address or a size. */
  word(address: number): number {
    const view = this.viewOf(address, this.wordSize);
    const offset = this.offsetOf(address);
    const low = view.getUint32(offset, true);
    return this.wordSize === 4 ? low : low + view.getUint32(offset + 4, true) * 2 ** 32;
  }

  setWord(address: number, value: number): void {
    const view = this.viewOf(address, this.wordSize);
    const offset = this.offsetOf(address);
    view.setUint32(offset, value >>> 0, true);
    if (this.wordSize === 8) view.setUint32(offset + 4, Math.floor(value / 2 ** 32), true);
  }

  /** For a search that ends before `limit` bytes do, which may reach past all memory. A huge `size_t` is negative. */
  bytesUpTo(address: number, limit: number): Uint8Array {
    if (limit === 0) return new Uint8Array();
    const available = this.viewOf(address, 1).byteLength - this.offsetOf(address);
    return this.bytes(address, limit < 0 ? available : Math.min(available, limit));
  }

  /** The bytes of a C string, without its terminator and at most `limit` of them. */
  cString(address: number, limit: number = Number.POSITIVE_INFINITY): Uint8Array {
    const rest = this.bytesUpTo(address, limit);
    const length = rest.indexOf(0);
    return length < 0 ? rest : rest.subarray(0, length);
  }
}
