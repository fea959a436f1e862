import { MAX_SMALL_OBJECT_BYTES } from '@muster/core-ir/internal';
import type { Shapes } from './shapes.js';

/** Objects are placed by granule, which is 8 bytes. An object's granule is that of its header. */
export const GRANULE_BYTES = 8;
export const LINE_BYTES = 256;
/** Turns a granule into its line. */
export const LINE_SHIFT = 5;

const WORDS_PER_LINE = LINE_BYTES / 4;
const POISON = 0xdbdbdbdb | 0;

export enum Line {
  Free,
  /** Holds objects whose starts are recorded. */
  Known,
  /** Handed out since the last collection; the first line of a hole is `FreshStart`. */
  Fresh,
  FreshStart,
}

export function granulesOf(payloadBytes: number): number {
  return 1 + Math.ceil(payloadBytes / GRANULE_BYTES);
}

/**
 * The mark-region space, after Blackburn and McKinley's Immix. Memory is divided into lines, a collection
 * marks the lines that live objects touch, and allocation bumps through the holes between those.
 *
 * Inline allocation cannot afford to record where objects start. So the starts of survivors come from the
 * marks of the last collection, and a fresh hole is walked, header by header, only if an interior
 * reference points into it.
 */
export class SmallSpace {
  /** Lines from here on have never been used. */
  extent = 0;
  lines: Uint8Array;
  private spareLines: Uint8Array | undefined;
  private starts: Int32Array | undefined;
  private rover = 0;

  constructor(
    private readonly words: Int32Array,
    private readonly shapes: Shapes,
    readonly lineCount: number,
  ) {
    this.lines = new Uint8Array(lineCount);
  }

  /** Claims and zeroes the next run of at least `least` free lines, or as much of it as `most` allows. */
  takeHole(least: number, most: number): [start: number, end: number] | undefined {
    const { lines } = this;
    for (let start = lines.indexOf(Line.Free, this.rover); start >= 0; ) {
      let end = start + 1;
      while (end - start < most && lines[end] === Line.Free) end++;
      if (end - start >= least) return this.claim(start, end);
      start = lines.indexOf(Line.Free, end);
    }
    return undefined;
  }

  /** Makes the search for holes start again from the lowest address. */
  rewind(unlessBelow: number = 0): void {
    if (this.rover >= unlessBelow) this.rover = 0;
  }

  /** The last object whose header is at or before `granule`, if it could reach that far; else -1. */
  objectAt(granule: number): number {
    const line = granule >> LINE_SHIFT;
    if (this.lines[line] === Line.Free) return -1;
    this.starts ??= new Int32Array(this.lineCount);
    if (this.lines[line] !== Line.Known) this.recordStarts(this.starts, line);
    const { starts } = this;
    const lowest = Math.max(0, line - MAX_SMALL_OBJECT_BYTES / LINE_BYTES);
    let bits = starts[line] & (-1 >>> (31 - (granule & 31)));
    let at = line;
    while (bits === 0 && at > lowest) bits = starts[--at];
    return bits === 0 ? -1 : (at << LINE_SHIFT) + 31 - Math.clz32(bits);
  }

  /** A cleared table, in which the marker sets the lines that survive. */
  newLineMarks(): Uint8Array {
    this.spareLines ??= new Uint8Array(this.lineCount);
    return this.spareLines.fill(Line.Free, 0, this.extent);
  }

  /** Takes over the outcome of marking, and gives the bytes of the lines that stay in use. */
  sweep(lineMarks: Uint8Array, marks: Int32Array, poisons: boolean): number {
    const { lines, extent } = this;
    let used = 0;
    for (let line = 0; line < extent; line++) {
      used += lineMarks[line];
      if (poisons && lines[line] !== Line.Free && lineMarks[line] === Line.Free) {
        this.words.fill(POISON, line * WORDS_PER_LINE, (line + 1) * WORDS_PER_LINE);
      }
    }
    this.starts ??= new Int32Array(this.lineCount);
    this.starts.set(marks.subarray(0, extent));
    marks.fill(0, 0, extent);
    this.spareLines = lines;
    this.lines = lineMarks;
    return used * LINE_BYTES;
  }

  private claim(start: number, end: number): [number, number] {
    this.lines.fill(Line.Fresh, start, end)[start] = Line.FreshStart;
    this.words.fill(0, start * WORDS_PER_LINE, Math.min(end, this.extent) * WORDS_PER_LINE);
    this.extent = Math.max(this.extent, end);
    this.rover = end;
    return [start, end];
  }

  /** The objects of a hole lie end to end, and zeros follow the last. */
  private recordStarts(starts: Int32Array, line: number): void {
    const { lines, words } = this;
    const first = lines.lastIndexOf(Line.FreshStart, line);
    let end = line + 1;
    while (lines[end] === Line.Fresh) end++;
    lines.fill(Line.Known, first, end);
    for (let granule = first << LINE_SHIFT; granule < end << LINE_SHIFT && words[2 * granule] !== 0; ) {
      starts[granule >> LINE_SHIFT] |= 1 << (granule & 31);
      const { size, stride } = this.shapes.ofTag(words[2 * granule]);
      granule += granulesOf(size + stride * words[2 * granule + 1]);
    }
  }
}
