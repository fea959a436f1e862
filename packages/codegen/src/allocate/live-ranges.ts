import { Role } from '../machine/row.js';
import type { Numbering } from './numbering.js';
import { EARLY, KEPT, type Occurrences } from './occurrences.js';
import { append, type Segments } from './segments.js';

const READS = Role.USE | KEPT;

/**
 * Finds where each virtual register is live, by walking up from its reads to its writes. The marks on
 * blocks hold the register's number, so they need no clearing, and the cost is the size of the answer.
 */
export class LiveRanges {
  private readonly liveIn: Int32Array;
  private readonly liveOut: Int32Array;
  private readonly written: Int32Array;
  private readonly listed: Int32Array;
  private readonly blocks: Int32Array;
  private blockCount = 0;
  private readonly pending: number[] = [];

  constructor(
    private readonly numbering: Numbering,
    private readonly occurrences: Occurrences,
  ) {
    const marks = (): Int32Array => new Int32Array(numbering.blockCount).fill(-1);
    this.liveIn = marks();
    this.liveOut = marks();
    this.written = marks();
    this.listed = marks();
    this.blocks = marks();
  }

  of(virtual: number): Segments {
    this.blockCount = 0;
    this.markOccurrences(virtual);
    if (this.pending.length > 0) {
      this.markLiveBlocks(virtual);
      this.blocks.subarray(0, this.blockCount).sort();
    }
    const segments: Segments = [];
    let occurrence = this.occurrences.firsts[virtual];
    for (let index = 0; index < this.blockCount; index++) {
      occurrence = this.addBlock(segments, virtual, this.blocks[index], occurrence);
    }
    return segments;
  }

  private list(block: number, virtual: number): void {
    if (this.listed[block] === virtual) return;
    this.listed[block] = virtual;
    this.blocks[this.blockCount++] = block;
  }

  private markOccurrences(virtual: number): void {
    const { firsts, links, kinds, positions } = this.occurrences;
    for (let occurrence = firsts[virtual]; occurrence >= 0; occurrence = links[occurrence]) {
      const block = this.numbering.blockAt(positions[occurrence]);
      if (this.listed[block] !== virtual && kinds[occurrence] & READS) {
        this.liveIn[block] = virtual;
        this.pending.push(block);
      }
      if (kinds[occurrence] & Role.DEF) this.written[block] = virtual;
      this.list(block, virtual);
    }
  }

  private markLiveBlocks(virtual: number): void {
    const { pending } = this;
    while (pending.length > 0) {
      for (const from of this.numbering.predecessors[pending.pop() as number]) {
        this.liveOut[from] = virtual;
        this.list(from, virtual);
        if (this.written[from] === virtual || this.liveIn[from] === virtual) continue;
        this.liveIn[from] = virtual;
        pending.push(from);
      }
    }
  }

  /** Gives the first occurrence after the block. */
  private addBlock(segments: Segments, virtual: number, block: number, first: number): number {
    const { links, kinds, positions } = this.occurrences;
    const blockEnd = this.numbering.starts[block + 1];
    let from = this.numbering.starts[block];
    let to = from;
    let occurrence = first;
    for (; occurrence >= 0 && positions[occurrence] < blockEnd; occurrence = links[occurrence]) {
      const kind = kinds[occurrence];
      const position = positions[occurrence];
      if (!(kind & READS)) {
        append(segments, from, to);
        from = kind & EARLY ? position : position + 1;
      }
      to = Math.max(to, kind & (Role.DEF | KEPT) ? position + 2 : position + 1);
    }
    append(segments, from, this.liveOut[block] === virtual ? blockEnd : to);
    return occurrence;
  }
}
