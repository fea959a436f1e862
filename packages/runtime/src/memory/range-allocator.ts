/** The index of the last entry of `sorted` that is at most `value`, or -1. */
export function lastAtMost(sorted: ArrayLike<number>, value: number): number {
  let low = 0;
  let high = sorted.length;
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (sorted[middle] <= value) low = middle + 1;
    else high = middle;
  }
  return low - 1;
}

/** Hands out parts of a range of addresses, lowest first, and joins neighbours that are given back. */
export class RangeAllocator {
  private readonly starts: number[];
  private readonly ends: number[];

  constructor(start: number, size: number) {
    this.starts = [start];
    this.ends = [start + size];
  }

  allocate(size: number): number | undefined {
    const { starts, ends } = this;
    const index = starts.findIndex((start, at) => ends[at] - start >= size);
    if (index < 0) return undefined;
    const start = starts[index];
    starts[index] += size;
    if (starts[index] === ends[index]) this.remove(index);
    return start;
  }

  free(start: number, size: number): void {
    const { starts, ends } = this;
    const before = lastAtMost(starts, start);
    let end = start + size;
    if (starts[before + 1] === end) {
      end = ends[before + 1];
      this.remove(before + 1);
    }
    if (before >= 0 && ends[before] === start) {
      ends[before] = end;
    } else {
      starts.splice(before + 1, 0, start);
      ends.splice(before + 1, 0, end);
    }
  }

  private remove(index: number): void {
    this.starts.splice(index, 1);
    this.ends.splice(index, 1);
  }
}
