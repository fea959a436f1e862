import type { Inst } from '../machine/machine-code.js';
import { isVirtual } from '../machine/registers.js';
import { COPY, Role } from '../machine/row.js';
import type { Allocation } from './allocation.js';
import { EARLY, IN_MEMORY } from './occurrences.js';
import type { Piece } from './piece.js';
import { append, clip, partition, type Segments } from './segments.js';
import type { Variable } from './variables.js';

/** Indexes `[first, end)` into a piece's occurrences. */
export type Run = readonly [number, number];

/** The occurrences of each instruction. */
export function runsByInstruction({ occurrences }: Allocation, piece: Piece): Run[] {
  const runs: Run[] = [];
  const positionOf = (index: number): number => occurrences.positions[piece.occurrences[index]];
  for (let first = 0, end = 1; first < piece.occurrences.length; end++) {
    if (end < piece.occurrences.length && positionOf(end) === positionOf(first)) continue;
    runs.push([first, end]);
    first = end;
  }
  return runs;
}

/**
 * Groups the occurrences of a piece within one block. If some register is free between some of them, it
 * cuts where the best such register is not. Otherwise it cuts at the longest gaps, so that the denser
 * pieces may evict others.
 */
export function runsWithinBlock(allocation: Allocation, piece: Piece, steps: readonly Run[]): Run[] {
  const { bank, units } = allocation.choices(piece.variable.registerClass);
  const positions = steps.map(([first]) => allocation.occurrences.positions[piece.occurrences[first]]);
  const gaps = positions.slice(1).map((position, index) => ({
    length: position - positions[index],
    taken: bank.busy.over(piece.segments, positions[index] + 1, position + 1),
  }));
  let cuts = gaps.map(() => true);
  let fewest = gaps.length;
  for (const mask of units) {
    const count = mask & ~piece.allowed ? gaps.length : gaps.filter((gap) => gap.taken & mask).length;
    if (count === 0 || count >= fewest) continue;
    fewest = count;
    cuts = gaps.map((gap) => (gap.taken & mask) !== 0);
  }
  if (fewest * 2 > gaps.length) {
    const longest = gaps.reduce((most, gap) => Math.max(most, gap.length), 0);
    cuts = gaps.map((gap) => gap.length * 2 > longest);
  }
  const runs: Run[] = [];
  let first = 0;
  for (const [index, [, end]] of steps.entries()) {
    if (index < cuts.length && !cuts[index]) continue;
    runs.push([first, end]);
    first = end;
  }
  return runs;
}

/** Breaks pieces down to runs of occurrences, with the variable in its slot between them. */
export class Spiller {
  /** The positions of the instructions that already read or write a slot. */
  private readonly folded = new Set<number>();

  constructor(private readonly allocation: Allocation) {}

  /** Gives the pieces that need registers. A run of one instruction gets one that nothing may evict. */
  split(piece: Piece, runs: readonly Run[]): Piece[] {
    const { allocation } = this;
    const made: Piece[] = [];
    const ranges: Segments = [];
    const inSlot: number[] = [];
    for (const [first, end] of runs) {
      const run = piece.occurrences.slice(first, end);
      if (run.length === 1 && this.staysInSlot(piece, run[0])) {
        inSlot.push(run[0]);
        continue;
      }
      const [from, to] = this.extent(run);
      const part = allocation.addPiece(piece.variable, clip(piece.segments, from, to), run, piece.depth + 1);
      if (to - (from & ~1) <= 2) part.weight = Number.POSITIVE_INFINITY;
      append(ranges, from, to);
      made.push(part);
    }
    piece.isSplit = true;
    const rest = partition(piece.segments, ranges)[1];
    if (rest.length > 0) allocation.addPiece(piece.variable, rest, inSlot, piece.depth + 1);
    return made;
  }

  /** After a last read the register is let go at once, so that the instruction's result may have it. */
  private extent(run: readonly number[]): [number, number] {
    const { positions, kinds } = this.allocation.occurrences;
    const first = positions[run[0]];
    const last = positions[run[run.length - 1]];
    const startsEarly = run.some((each) => positions[each] === first && kinds[each] & (Role.USE | EARLY));
    const endsLate = run.some((each) => positions[each] === last && kinds[each] & Role.DEF);
    return [startsEarly ? first : first + 1, endsLate ? last + 2 : last + 1];
  }

  private staysInSlot({ variable }: Piece, occurrence: number): boolean {
    const { numbering, occurrences } = this.allocation;
    const kind = occurrences.kinds[occurrence];
    const position = occurrences.positions[occurrence];
    // Such a write is dropped: the value is there already, or is made again where it is needed.
    if (kind & Role.DEF && (variable.rematerialisable || variable.home)) return true;
    if (!(kind & IN_MEMORY) || this.folded.has(position)) return false;
    if (variable.rematerialisable && !this.copiesWithinClass(numbering.instructionAt(position), variable))
      return false;
    this.folded.add(position);
    return true;
  }

  /** Only then can the value be made straight into the copy's destination. */
  private copiesWithinClass(inst: Inst, { registerClass }: Variable): boolean {
    const { code } = this.allocation;
    if (code.row(inst) !== COPY) return false;
    return isVirtual(code.operand(inst, 0)) || registerClass.registers.includes(code.operand(inst, 0));
  }
}
