import { firstEndingAfter, type Segments } from './segments.js';

const CHUNK_BITS = 5;
const CHUNK = 1 << CHUNK_BITS;

/** A mask of register units at each position, with the union of each 32 so that long ranges are quick. */
export class UnitTimeline {
  private readonly masks: Int32Array;
  private readonly chunks: Int32Array;

  constructor(size: number) {
    const chunkCount = (size >> CHUNK_BITS) + 1;
    this.masks = new Int32Array(chunkCount * CHUNK);
    this.chunks = new Int32Array(chunkCount);
  }

  at(position: number): number {
    return this.masks[position];
  }

  add(from: number, to: number, units: number): void {
    if (from >= to) return;
    for (let position = from; position < to; position++) this.masks[position] |= units;
    for (let chunk = from >> CHUNK_BITS; chunk <= (to - 1) >> CHUNK_BITS; chunk++)
      this.chunks[chunk] |= units;
  }

  remove(from: number, to: number, units: number): void {
    const { masks } = this;
    for (let position = from; position < to; position++) masks[position] &= ~units;
    for (let chunk = from >> CHUNK_BITS; chunk <= (to - 1) >> CHUNK_BITS; chunk++) {
      let all = 0;
      for (let position = chunk * CHUNK; position < (chunk + 1) * CHUNK; position++) all |= masks[position];
      this.chunks[chunk] = all;
    }
  }

  /** The units that are taken anywhere in a range. */
  between(from: number, to: number): number {
    let all = 0;
    for (let position = from; position < to; ) {
      if ((position & (CHUNK - 1)) === 0 && position + CHUNK <= to) {
        all |= this.chunks[position >> CHUNK_BITS];
        position += CHUNK;
      } else {
        all |= this.masks[position++];
      }
    }
    return all;
  }

  /** The same over the parts of some segments that lie in a range. */
  over(segments: Segments, from = 0, to: number = this.masks.length): number {
    let all = 0;
    const first = from === 0 ? 0 : firstEndingAfter(segments, from);
    for (let at = first; at < segments.length && segments[at] < to; at += 2) {
      all |= this.between(Math.max(segments[at], from), Math.min(segments[at + 1], to));
    }
    return all;
  }

  /** The first position in a range at which one of these units is taken, or the range's end. */
  find(from: number, to: number, units: number): number {
    for (let position = from; position < to; ) {
      if ((this.chunks[position >> CHUNK_BITS] & units) === 0) position = (position | (CHUNK - 1)) + 1;
      else if (this.masks[position] & units) return position;
      else position++;
    }
    return to;
  }
}

/** Who holds each unit of one bank at each position. */
export class Occupancy {
  /** Units that instructions name or clobber. */
  readonly fixed: UnitTimeline;
  /** Those, and the units that are handed out. */
  readonly busy: UnitTimeline;
  private readonly owners: (Int32Array | undefined)[] = new Array(32).fill(undefined);

  constructor(private readonly size: number) {
    this.fixed = new UnitTimeline(size);
    this.busy = new UnitTimeline(size);
  }

  reserve(from: number, to: number, units: number): void {
    this.fixed.add(from, to, units);
    this.busy.add(from, to, units);
  }

  take(segments: Segments, units: number, owner: number): void {
    for (let at = 0; at < segments.length; at += 2) this.busy.add(segments[at], segments[at + 1], units);
    for (let left = units; left !== 0; left &= left - 1) {
      const unit = 31 - Math.clz32(left & -left);
      this.owners[unit] ??= new Int32Array(this.size);
      const owners = this.owners[unit];
      for (let at = 0; at < segments.length; at += 2) {
        for (let position = segments[at]; position < segments[at + 1]; position++) owners[position] = owner;
      }
    }
  }

  release(segments: Segments, units: number): void {
    for (let at = 0; at < segments.length; at += 2) this.busy.remove(segments[at], segments[at + 1], units);
  }

  /** For a unit, given as its bit, that is handed out there. */
  owner(unitBit: number, position: number): number {
    return (this.owners[31 - Math.clz32(unitBit)] as Int32Array)[position];
  }
}
