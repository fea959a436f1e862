/**
 * List scheduling, from the top, cycle by cycle. Of the instructions whose predecessors are all placed, the
 * next is the one that can issue soonest, and among those the one with the longest way to the region's end.
 * It takes time in the region's length times the number of instructions that are ready at once.
 */
import type { MachineCode } from '@muster/codegen';
import type { Node } from './dependences.js';
import { Pipeline } from './pipeline.js';
import type { Pressure } from './pressure.js';
import type { RowTiming, Timings } from './timings.js';

/** What opens a run of predicated instructions, on a machine that needs that. */
const PREDICATE_PREFIX: RowTiming = {
  latency: 1,
  firstWrite: 1,
  latencies: [],
  readsEarly: [],
  demand: 1,
  isFirst: false,
};

export class ListScheduler {
  private readonly order: Node[] = [];
  private readonly candidates: Node[];
  private readonly pipeline: Pipeline;
  private readonly trial: Pipeline;

  constructor(
    private readonly code: MachineCode,
    nodes: readonly Node[],
    private readonly timings: Timings,
    private readonly pressure: Pressure | undefined,
  ) {
    this.candidates = nodes.filter((node) => node.waitingFor === 0);
    this.pipeline = new Pipeline(timings);
    this.trial = new Pipeline(timings);
  }

  run(): Node[] {
    while (this.candidates.length > 0) {
      const { pressure } = this;
      const allowed = pressure ? this.candidates.filter((node) => pressure.allows(node)) : this.candidates;
      const best = this.best(allowed);
      this.place(this.partnerBefore(best, allowed) ?? best);
    }
    return this.order;
  }

  private isPredicated(node: Node | undefined): boolean {
    return node !== undefined && this.code.predicate(node.inst) !== 0;
  }

  private needsPrefix(node: Node): boolean {
    return (
      this.timings.model.predicationTakesSlot === true &&
      this.isPredicated(node) &&
      !this.isPredicated(this.order.at(-1))
    );
  }

  private issueCycle(node: Node): number {
    if (!this.needsPrefix(node)) return this.pipeline.issueCycle(node.timing, node.ready);
    this.trial.copyFrom(this.pipeline).issue(PREDICATE_PREFIX, 0);
    return this.trial.issueCycle(node.timing, node.ready);
  }

  private best(allowed: readonly Node[]): Node {
    // Leaving a run of predicated instructions would mean opening another.
    const inRun = this.isPredicated(this.order.at(-1))
      ? allowed.filter((node) => this.isPredicated(node))
      : [];
    let best = allowed[0];
    let soonest = Number.POSITIVE_INFINITY;
    for (const node of inRun.length > 0 ? inRun : allowed) {
      if (node.timing.demand === 0 && inRun.length === 0) return node;
      const cycle = this.issueCycle(node);
      const advantage = soonest - cycle || node.height - best.height || best.index - node.index;
      if (advantage <= 0) continue;
      best = node;
      soonest = cycle;
    }
    return best;
  }

  /** An instruction that can share the best one's cycle only by going first, if none can follow it there. */
  private partnerBefore(best: Node, allowed: readonly Node[]): Node | undefined {
    const { pipeline, trial } = this;
    if (best.timing.demand === 0 || this.isPredicated(best)) return undefined;
    const cycle = pipeline.issueCycle(best.timing, best.ready);
    const pairs = (first: Node, second: Node): boolean =>
      trial.copyFrom(pipeline).issue(first.timing, first.ready) === cycle &&
      trial.issueCycle(second.timing, second.ready) === cycle;
    let partner: Node | undefined;
    for (const node of allowed) {
      if (node === best || this.isPredicated(node) || (partner && node.height <= partner.height)) continue;
      if (pairs(best, node) || pairs(node, best)) partner = node;
    }
    return partner && !pairs(best, partner) ? partner : undefined;
  }

  private place(node: Node): void {
    if (this.needsPrefix(node)) this.pipeline.issue(PREDICATE_PREFIX, 0);
    const cycle = this.pipeline.issue(node.timing, node.ready);
    this.order.push(node);
    this.pressure?.place(node);
    this.candidates.splice(this.candidates.indexOf(node), 1);
    for (let index = 0; index < node.successors.length; index++) {
      const successor = node.successors[index];
      successor.ready = Math.max(successor.ready, cycle + node.delays[index]);
      if (--successor.waitingFor === 0) this.candidates.push(successor);
    }
  }
}
