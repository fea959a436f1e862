import { NO_REG, type Reg } from '../machine/registers.js';
import type { Allocation, Choices } from './allocation.js';
import { type BlockSpan, regionRanges } from './block-spans.js';
import type { Piece } from './piece.js';
import type { Segments } from './segments.js';

const FORBIDDEN = -1e30;
const MAX_CANDIDATES = 2;
const LAST_REGISTER_BONUS = 1.01;
const QUEUED = 1;
const FIRST_LOOK = 2;
const MAX_UPDATES_PER_JUNCTION = 8;
/** A value that is written once is stored once, so leaving a register is nearly free. */
const CLEAN_STORE_COST = 0.2;

/** A span with its junctions, numbered for this piece alone, and the units that are taken around its uses. */
interface Stretch {
  readonly span: BlockSpan;
  readonly frequency: number;
  /** -1 where the piece is not live. */
  readonly entry: number;
  readonly exit: number;
  readonly atEntry: number;
  readonly atExit: number;
  /** With no occurrences, `before` is the whole block. */
  readonly before: number;
  readonly among: number;
  readonly after: number;
}

export interface RegionPlan {
  readonly register: Reg;
  /** The memory traffic that remains, as a share of that of spilling the piece in every block. */
  readonly costShare: number;
  readonly ranges: Segments;
}

/**
 * Chooses a register, and the region in which a piece should hold it, as LLVM's greedy allocator does.
 * Each junction is inside or outside. A use pulls the junctions of its block in, anything that holds the
 * register pushes them out, and a free block with no uses ties its two junctions together, each with the
 * block's frequency. Junctions follow the sum of these forces until none changes. So borders, where the
 * loads and stores go, settle in cold blocks.
 */
export class RegionSplitter {
  private readonly stretches: Stretch[] = [];
  /** By junction: its number for this piece, plus 1. */
  private readonly junctions: Int32Array;
  /** By junction: the stretches without occurrences that touch it. */
  private readonly ties: Stretch[][] = [];
  private readonly biases: Float64Array;
  private readonly states: Int8Array;
  private readonly choices: Choices;
  private readonly storeCost: number;

  constructor(
    private readonly allocation: Allocation,
    private readonly piece: Piece,
    private readonly spans: readonly BlockSpan[],
  ) {
    const { rematerialisable, home, writeCount, registerClass } = piece.variable;
    this.choices = allocation.choices(registerClass);
    this.storeCost = rematerialisable || home ? 0 : writeCount === 1 ? CLEAN_STORE_COST : 1;
    this.junctions = new Int32Array(allocation.numbering.blockCount * 2);
    for (const span of spans) this.addStretch(span);
    this.biases = new Float64Array(this.ties.length);
    this.states = new Int8Array(this.ties.length);
  }

  plan(): RegionPlan | undefined {
    const { registers, units } = this.choices;
    const spilled = this.cost(0);
    let best = { register: NO_REG, units: 0, cost: spilled, states: this.states };
    for (const index of this.promising()) {
      const cost = this.settle(units[index]) ? this.cost(units[index]) : spilled;
      if (cost >= best.cost) continue;
      best = { register: registers[index], units: units[index], cost, states: this.states.slice() };
    }
    if (best.register === NO_REG) return undefined;
    const isInside = (junction: number): boolean => best.states[this.junctions[junction] - 1] > 0;
    const shape = { isInside, busy: this.choices.bank.busy, units: best.units, takesIslands: false };
    const ranges = regionRanges(this.allocation, this.piece, this.spans, shape);
    return { register: best.register, costShare: best.cost / spilled, ranges };
  }

  /** The few registers that are free at the most uses, and in the way in the fewest other blocks. */
  private promising(): number[] {
    const { registers, units } = this.choices;
    const gains = new Float64Array(units.length);
    const losses = new Float64Array(units.length);
    for (const { span, frequency, entry, exit, before, after } of this.stretches) {
      const isUsed = span.endIndex > span.firstIndex;
      const blocked = isUsed ? 0 : before;
      const freeBefore = isUsed && entry >= 0 ? ~before : 0;
      const freeAfter = isUsed && exit >= 0 ? ~after : 0;
      for (let index = 0; index < units.length; index++) {
        const mask = units[index];
        if (blocked & mask) losses[index] += frequency;
        if ((freeBefore & mask) === mask) gains[index] += frequency;
        if ((freeAfter & mask) === mask) gains[index] += frequency;
      }
    }
    const merit = (index: number): number => {
      const bonus = registers[index] === this.piece.variable.lastRegister ? LAST_REGISTER_BONUS : 1;
      return (bonus * gains[index] ** 2) / (gains[index] + losses[index]);
    };
    const usable = [...units.keys()].filter(
      (index) => gains[index] > 0 && !(units[index] & ~this.piece.allowed),
    );
    return usable.sort((a, b) => merit(b) - merit(a)).slice(0, MAX_CANDIDATES);
  }

  private junction(id: number): number {
    this.junctions[id] ||= this.ties.push([]);
    return this.junctions[id] - 1;
  }

  private addStretch(span: BlockSpan): void {
    const { numbering, occurrences } = this.allocation;
    const { segments } = this.piece;
    const { busy } = this.choices.bank;
    const start = numbering.starts[span.block];
    const end = numbering.starts[span.block + 1];
    const isUsed = span.endIndex > span.firstIndex;
    const first = isUsed ? occurrences.positions[this.piece.occurrences[span.firstIndex]] : end;
    const last = isUsed ? occurrences.positions[this.piece.occurrences[span.endIndex - 1]] + 1 : end;
    const stretch = {
      span,
      frequency: numbering.frequencies[span.block],
      entry: span.isLiveIn ? this.junction(numbering.entryJunction(span.block)) : -1,
      exit: span.isLiveOut ? this.junction(numbering.exitJunction(span.block)) : -1,
      atEntry: busy.at(start) | busy.at(start + 1),
      atExit: busy.at(end - 2) | busy.at(end - 1),
      before: isUsed ? busy.over(segments, start, first + 1) : busy.between(start, end),
      among: isUsed ? busy.over(segments, first, last) : 0,
      after: isUsed ? busy.over(segments, last, end) : 0,
    };
    this.stretches.push(stretch);
    if (isUsed || stretch.entry < 0 || stretch.exit < 0 || stretch.entry === stretch.exit) return;
    this.ties[stretch.entry].push(stretch);
    this.ties[stretch.exit].push(stretch);
  }

  /** The cost of a block's first half, if the piece enters it inside the region or outside. */
  private entryCost({ span, before, entry }: Stretch, units: number, isInside: boolean): number {
    if (entry < 0) return 0;
    const blocked = isInside && before & units ? this.storeCost : 0;
    if (span.endIndex === span.firstIndex) return blocked;
    return isInside && !(before & units) ? 0 : 1 + blocked;
  }

  private exitCost({ span, before, after, exit }: Stretch, units: number, isInside: boolean): number {
    if (exit < 0) return 0;
    if (span.endIndex === span.firstIndex) return isInside && before & units ? 1 : 0;
    const store = span.isWritten ? Math.ceil(this.storeCost) : this.storeCost / 4;
    if (!isInside) return store;
    return after & units ? 1 + store : 0;
  }

  /** The memory traffic with the junctions as they are. */
  private cost(units: number): number {
    let total = 0;
    for (const stretch of this.stretches) {
      const { span, entry, exit } = stretch;
      const enters = entry >= 0 && this.states[entry] > 0;
      const leaves = exit >= 0 && this.states[exit] > 0;
      let cost = this.entryCost(stretch, units, enters) + this.exitCost(stretch, units, leaves);
      if (span.endIndex === span.firstIndex && !(stretch.before & units) && enters !== leaves) {
        cost += leaves ? 1 : this.storeCost;
      }
      const isCutInside = stretch.among & units && !(stretch.before & units) && (enters || leaves);
      total += (isCutInside ? cost + 1 : cost) * stretch.frequency;
    }
    return total;
  }

  /** Gives false if nothing is pulled in. */
  private settle(units: number): boolean {
    const { biases, states } = this;
    biases.fill(0);
    for (const stretch of this.stretches) {
      const { entry, exit, frequency } = stretch;
      const entryGain = this.entryCost(stretch, units, false) - this.entryCost(stretch, units, true);
      const exitGain = this.exitCost(stretch, units, false) - this.exitCost(stretch, units, true);
      if (entry >= 0) biases[entry] += stretch.atEntry & units ? FORBIDDEN : entryGain * frequency;
      if (exit >= 0) biases[exit] += stretch.atExit & units ? FORBIDDEN : exitGain * frequency;
    }
    const pending: number[] = [];
    const isQueued = new Uint8Array(states.length);
    for (let junction = 0; junction < states.length; junction++) {
      states[junction] = Math.sign(biases[junction]);
      if (states[junction] === 0) continue;
      isQueued[junction] = FIRST_LOOK;
      pending.push(junction);
    }
    if (!states.includes(1)) return false;
    const limit = states.length * MAX_UPDATES_PER_JUNCTION;
    for (let next = 0; next < pending.length && next < limit; next++)
      this.update(pending[next], units, pending, isQueued);
    return states.includes(1);
  }

  /** Lets a junction follow its forces, and queues the neighbours that may then follow it. */
  private update(junction: number, units: number, pending: number[], isQueued: Uint8Array): void {
    const { states } = this;
    const isFirstLook = isQueued[junction] === FIRST_LOOK;
    isQueued[junction] = 0;
    let force = this.biases[junction];
    for (const tie of this.ties[junction]) {
      if (!(tie.before & units)) force += tie.frequency * states[tie.entry + tie.exit - junction];
    }
    if (states[junction] === Math.sign(force) && !isFirstLook) return;
    states[junction] = Math.sign(force);
    for (const tie of this.ties[junction]) {
      const other = tie.entry + tie.exit - junction;
      if (states[other] === states[junction] || isQueued[other] || tie.before & units) continue;
      isQueued[other] = QUEUED;
      pending.push(other);
    }
  }
}
