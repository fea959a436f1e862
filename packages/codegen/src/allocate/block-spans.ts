import { Role } from '../machine/row.js';
import type { Allocation } from './allocation.js';
import type { UnitTimeline } from './occupancy.js';
import type { Piece } from './piece.js';
import { append, type Segments } from './segments.js';

/** A piece's part in one block. */
export interface BlockSpan {
  readonly block: number;
  readonly isLiveIn: boolean;
  isLiveOut: boolean;
  /** Its occurrences are these indexes into the piece's. */
  readonly firstIndex: number;
  readonly endIndex: number;
  readonly isWritten: boolean;
}

export function spansOf({ numbering, occurrences }: Allocation, piece: Piece): BlockSpan[] {
  const { segments } = piece;
  const { starts } = numbering;
  const spans: BlockSpan[] = [];
  let index = 0;
  for (let at = 0; at < segments.length; at += 2) {
    const lastBlock = numbering.blockAt(segments[at + 1] - 1);
    for (let block = numbering.blockAt(segments[at]); block <= lastBlock; block++) {
      const isLiveOut = segments[at + 1] >= starts[block + 1] && numbering.successors[block].length > 0;
      const latest = spans.at(-1);
      if (latest?.block === block) {
        latest.isLiveOut = isLiveOut;
        continue;
      }
      const firstIndex = index;
      let isWritten = false;
      for (; index < piece.occurrences.length; index++) {
        if (occurrences.positions[piece.occurrences[index]] >= starts[block + 1]) break;
        isWritten ||= (occurrences.kinds[piece.occurrences[index]] & Role.DEF) !== 0;
      }
      spans.push({
        block,
        isLiveIn: segments[at] <= starts[block],
        isLiveOut,
        firstIndex,
        endIndex: index,
        isWritten,
      });
    }
  }
  return spans;
}

/** Where a region should be, and what stands in its way. */
export interface RegionShape {
  /** Whether the piece is in the region at a junction. */
  isInside(junction: number): boolean;
  readonly busy: UnitTimeline;
  /** The units that the region needs free; 0 if it is not meant for any one register. */
  readonly units: number;
  /** Whether to take in a block's occurrences even if the region reaches neither end of the block. */
  readonly takesIslands: boolean;
}

/** Adds the part of one block that belongs to a region: from each end that is inside, as many occurrences as fit. */
function addBlockRanges(
  allocation: Allocation,
  piece: Piece,
  span: BlockSpan,
  shape: RegionShape,
  ranges: Segments,
): void {
  const { numbering } = allocation;
  const start = numbering.starts[span.block];
  const end = numbering.starts[span.block + 1];
  const lastGap = numbering.lastGaps[span.block];
  const entersInside = span.isLiveIn && shape.isInside(numbering.entryJunction(span.block));
  const leavesInside = span.isLiveOut && shape.isInside(numbering.exitJunction(span.block));
  const isFree = (from: number, to: number): boolean =>
    shape.units === 0 || (shape.busy.over(piece.segments, from, to) & shape.units) === 0;
  const positionOf = (index: number): number => allocation.occurrences.positions[piece.occurrences[index]];
  if (entersInside && leavesInside && isFree(start, end)) {
    append(ranges, start, end);
    return;
  }
  const limit = span.isLiveOut ? lastGap : end;
  let first = span.firstIndex;
  let reach = start + 2;
  if (entersInside) {
    for (
      ;
      first < span.endIndex && positionOf(first) < limit && isFree(reach, positionOf(first) + 2);
      first++
    ) {
      reach = positionOf(first) + 2;
    }
    append(ranges, start, reach);
  }
  if (leavesInside) {
    reach = lastGap;
    for (let last = span.endIndex - 1; last >= first && isFree(positionOf(last), reach); last--)
      reach = positionOf(last);
    append(ranges, reach, end);
  } else if (!entersInside && first < span.endIndex && shape.takesIslands) {
    const to = Math.min(positionOf(span.endIndex - 1) + 2, limit);
    if (isFree(positionOf(first), to)) append(ranges, positionOf(first), to);
  }
}

/** The positions of a region. Its borders lie inside blocks, so that no edge needs a move. */
export function regionRanges(
  allocation: Allocation,
  piece: Piece,
  spans: readonly BlockSpan[],
  shape: RegionShape,
): Segments {
  const ranges: Segments = [];
  for (const span of spans) addBlockRanges(allocation, piece, span, shape, ranges);
  return ranges;
}
