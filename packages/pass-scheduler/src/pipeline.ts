import type { RowTiming, Timings } from './timings.js';

/** The state of a processor that issues in order, as instructions are fed to it. */
export class Pipeline {
  cycle = 0;
  private used: number;
  /** When the slowest instruction so far writes its result. */
  private completion = 0;

  constructor(private readonly timings: Timings) {
    this.used = timings.emptyCycle;
  }

  get isCycleEmpty(): boolean {
    return this.used === this.timings.emptyCycle;
  }

  copyFrom(other: Pipeline): this {
    this.cycle = other.cycle;
    this.used = other.used;
    this.completion = other.completion;
    return this;
  }

  /** The cycle in which an instruction would issue if it came next, with its operands there at `ready`. */
  issueCycle(timing: RowTiming, ready: number): number {
    if (timing.demand === 0) return this.cycle;
    const hasRoom =
      ((this.used + timing.demand) & this.timings.overflow) === 0 && (!timing.isFirst || this.isCycleEmpty);
    const inOrder = this.timings.model.completesInOrder ? this.completion - timing.firstWrite : 0;
    return Math.max(hasRoom ? this.cycle : this.cycle + 1, ready, inOrder);
  }

  /** Gives the cycle from which the instruction's latency counts. */
  issue(timing: RowTiming, ready: number): number {
    if (timing.demand === 0) return ready;
    const cycle = this.issueCycle(timing, ready);
    this.used = (cycle === this.cycle ? this.used : this.timings.emptyCycle) + timing.demand;
    this.cycle = cycle;
    this.completion = Math.max(this.completion, cycle + timing.latency);
    return cycle;
  }
}
