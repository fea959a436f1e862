import { OBJECT_HEADER_BYTES, STACK_RECORD_TAG, TAGREF } from '@muster/core-ir/internal';
import type { LargeSpace } from './large-space.js';
import { type Shapes, SLOT_KIND_MASK, SlotKind } from './shapes.js';
import { GRANULE_BYTES, granulesOf, LINE_SHIFT, Line, type SmallSpace } from './small-space.js';

const halves = (bits: bigint): [low: number, high: number] => [
  Number(BigInt.asIntN(32, bits)),
  Number(bits >> 32n),
];
const [REF_MASK_LOW, REF_MASK_HIGH] = halves(TAGREF.refMask);
const [REF_PATTERN_LOW, REF_PATTERN_HIGH] = halves(TAGREF.refPattern);
const [ADDRESS_LOW, ADDRESS_HIGH] = halves(TAGREF.addressMask);

/** The headers of this many objects are read together, so that the processor waits for memory once and not for each. */
const BATCH_SIZE = 16;

/** The address in a `tagref64`, or 0 if it holds a number. */
export function taggedAddress(low: number, high: number): number {
  const isReference = (low & REF_MASK_LOW) === REF_PATTERN_LOW && (high & REF_MASK_HIGH) === REF_PATTERN_HIGH;
  return isReference ? ((low & ADDRESS_LOW) >>> 0) + (high & ADDRESS_HIGH) * 2 ** 32 : 0;
}

/** The heap's memory: the small space, and then the large. */
export interface Region {
  readonly base: number;
  readonly words: Int32Array;
  readonly wordSize: number;
  readonly shapes: Shapes;
  readonly small: SmallSpace;
  readonly large: LargeSpace;
}

/** Finds what is reachable, depth first, with one mark bit for each granule. Its cost is that of the live objects. */
export class Marker {
  /** The addresses of the stack records that have been reached. Their frames are for the caller to scan. */
  readonly reachedStacks: number[] = [];
  private readonly marks: Int32Array;
  private readonly words: Int32Array;
  private readonly firstObject: number;
  private readonly byteCount: number;
  /** The halves of `firstObject`, and the count of granules, which V8 keeps as integers. */
  private readonly firstLow: number;
  private readonly firstHigh: number;
  private readonly granuleCount: number;
  private readonly isWide: boolean;
  private readonly weakSlots: number[] = [];
  private lineMarks: Uint8Array = new Uint8Array();
  private pending: Int32Array = new Int32Array(1024);
  private pendingCount = 0;
  private readonly batch = new Int32Array(BATCH_SIZE);
  private readonly batchTags = new Int32Array(BATCH_SIZE);

  constructor(private readonly region: Region) {
    this.words = region.words;
    this.firstObject = region.base + OBJECT_HEADER_BYTES;
    this.byteCount = region.words.byteLength;
    [this.firstLow, this.firstHigh] = halves(BigInt(this.firstObject));
    this.granuleCount = region.words.length >> 1;
    this.isWide = region.wordSize === 8;
    this.marks = new Int32Array(region.small.lineCount * 2);
  }

  begin(): void {
    this.lineMarks = this.region.small.newLineMarks();
  }

  /** Anything that is not on the heap, null included, is passed over. */
  markExact(address: number): void {
    const offset = address - this.firstObject;
    if (offset >= 0 && offset < this.byteCount) this.markGranule(offset >>> 3);
  }

  markInterior(address: number): void {
    const object = this.granuleContaining(address);
    if (object >= 0) this.markGranule(object);
  }

  /** The object that an address is in, or -1. Its end counts as inside, which is safe because a header follows. */
  granuleContaining(address: number): number {
    const { base, small, large } = this.region;
    const offset = address - 1 - base;
    if (!(offset >= 0 && offset < this.byteCount)) return -1;
    const granule = offset >>> 3;
    const isSmall = granule >> LINE_SHIFT < small.lineCount;
    const object = isSmall
      ? small.objectAt(granule)
      : ((large.startAtMost(address - 1) ?? base - GRANULE_BYTES) - base) / GRANULE_BYTES;
    return object >= 0 && granule < object + this.granulesAt(object) ? object : -1;
  }

  /** Notes a weak reference that lies outside the heap, or in it. */
  addWeakSlot(address: number): void {
    this.weakSlots.push(address);
  }

  /** Whether an object survives. What is not on the heap always does. */
  survives(address: number): boolean {
    const offset = address - this.firstObject;
    return (
      !(offset >= 0 && offset < this.byteCount) ||
      (this.marks[offset >>> 8] & (1 << ((offset >>> 3) & 31))) !== 0
    );
  }

  /** Marks all that the marked objects lead to. */
  drain(): void {
    const { words, batch, batchTags } = this;
    while (this.pendingCount > 0) {
      const count = Math.min(this.pendingCount, BATCH_SIZE);
      for (let index = 0; index < count; index++) {
        batch[index] = this.pending[--this.pendingCount];
        batchTags[index] = words[2 * batch[index]];
      }
      for (let index = count - 1; index >= 0; index--) this.scanObject(batch[index], batchTags[index]);
    }
  }

  takeWeakSlots(): number[] {
    return this.weakSlots.splice(0);
  }

  /** Frees what is not marked, and clears the marks. Gives the bytes that the small space still uses. */
  sweep(poisons: boolean): number {
    const { base, small, large } = this.region;
    large.sweep((start) => {
      const isMarked = this.survives(start + OBJECT_HEADER_BYTES);
      this.marks[(start - base) >>> 8] = 0;
      return isMarked;
    });
    return small.sweep(this.lineMarks, this.marks, poisons);
  }

  private scanObject(granule: number, tag: number): void {
    const { shapes, small } = this.region;
    const shape = shapes.ofTag(tag);
    const length = this.words[2 * granule + 1] >>> 0;
    if (granule >> LINE_SHIFT < small.lineCount) {
      const last = (granule + ((shape.size + shape.stride * length + GRANULE_BYTES - 1) >> 3)) >> LINE_SHIFT;
      for (let line = granule >> LINE_SHIFT; line <= last; line++) this.lineMarks[line] = Line.Known;
    }
    this.scan(2 * granule + 2, shape.slots);
    if (tag === STACK_RECORD_TAG) this.reachedStacks.push(this.firstObject + granule * GRANULE_BYTES);
    if (shape.elementSlots.length === 0) return;
    const first = 2 * granule + 2 + (shape.size >> 2);
    for (let index = 0; index < length; index++)
      this.scan(first + index * (shape.stride >> 2), shape.elementSlots);
  }

  private scan(firstWord: number, slots: Int32Array): void {
    const { words } = this;
    for (let index = slots.length - 1; index >= 0; index--) {
      const at = firstWord + (slots[index] >> 2);
      const kind = slots[index] & SLOT_KIND_MASK;
      if (kind === SlotKind.Exact) this.markHalves(words[at], this.isWide ? words[at + 1] : 0);
      else this.scanInexact(at, kind);
    }
  }

  /** `markExact` without floating point, which would be most of the cost of following a reference. */
  private markHalves(low: number, high: number): void {
    const granule = (low - this.firstLow) >>> 3;
    if (granule >= this.granuleCount) return;
    const carry = low >>> 0 < this.firstLow >>> 0 ? 1 : 0;
    if (high === this.firstHigh + carry) this.markGranule(granule);
  }

  private scanInexact(at: number, kind: SlotKind): void {
    const { words } = this;
    const address = this.isWide ? (words[at] >>> 0) + words[at + 1] * 2 ** 32 : words[at] >>> 0;
    if (kind === SlotKind.Interior) this.markInterior(address);
    else if (kind === SlotKind.Tagged) this.markExact(taggedAddress(words[at], words[at + 1]));
    else if (address !== 0) this.weakSlots.push(this.region.base + 4 * at);
  }

  private markGranule(granule: number): void {
    const bit = 1 << (granule & 31);
    if (this.marks[granule >> 5] & bit) return;
    this.marks[granule >> 5] |= bit;
    if (this.pendingCount === this.pending.length) this.growPending();
    this.pending[this.pendingCount++] = granule;
  }

  private growPending(): void {
    const larger = new Int32Array(2 * this.pending.length);
    larger.set(this.pending);
    this.pending = larger;
  }

  private granulesAt(granule: number): number {
    const { size, stride } = this.region.shapes.ofTag(this.words[2 * granule]);
    return granulesOf(size + stride * (this.words[2 * granule + 1] >>> 0));
  }
}
