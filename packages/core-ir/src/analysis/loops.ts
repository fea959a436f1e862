import type { Body } from '../ir/body.js';
import type { Block } from '../ir/ids.js';
import { type Dominators, dominatorsOf } from './dominators.js';

/** A natural loop: a header, and the blocks that it dominates and that lead back to it. */
export interface Loop {
  readonly header: Block;
  /** The blocks that jump back to the header. */
  readonly latches: readonly Block[];
  /** In reverse postorder, those of inner loops included. */
  readonly blocks: Block[];
  readonly children: Loop[];
  parent: Loop | undefined;
  /** 1 for an outermost loop. */
  depth: number;
}

/** The loops of a graph. A cycle with several entries is not a loop here. */
export class LoopForest {
  /** Inner loops before the loops around them. */
  readonly loops: Loop[] = [];
  private readonly innermost: (Loop | undefined)[];

  constructor(readonly dominators: Dominators) {
    const { order } = dominators;
    this.innermost = new Array(order.rank.length).fill(undefined);
    for (let index = order.blocks.length - 1; index >= 0; index--) this.discover(order.blocks[index]);
    for (let index = this.loops.length - 1; index >= 0; index--) {
      const loop = this.loops[index];
      loop.depth = (loop.parent?.depth ?? 0) + 1;
      loop.parent?.children.push(loop);
    }
    for (const block of order.blocks) {
      for (let loop = this.innermost[block]; loop; loop = loop.parent) loop.blocks.push(block);
    }
  }

  /** The innermost loop around a block. */
  loopOf(block: Block): Loop | undefined {
    return this.innermost[block];
  }

  depth(block: Block): number {
    return this.innermost[block]?.depth ?? 0;
  }

  /** False for `NO_BLOCK`, and for blocks made since the analysis. */
  contains(loop: Loop, block: Block): boolean {
    let around = block >= 0 && block < this.innermost.length ? this.innermost[block] : undefined;
    while (around && around.depth > loop.depth) around = around.parent;
    return around === loop;
  }

  private discover(header: Block): void {
    const { order } = this.dominators;
    const predecessors = order.predecessors(header);
    if (predecessors.length < 2) return;
    const latches = predecessors.filter((from) => this.dominators.dominates(header, from));
    if (latches.length === 0) return;
    const loop: Loop = { header, latches, blocks: [], children: [], parent: undefined, depth: 0 };
    this.loops.push(loop);
    this.innermost[header] = loop;
    const pending = latches.slice();
    while (pending.length > 0) {
      const entered = this.absorb(loop, pending.pop() as Block);
      if (entered !== undefined) for (const from of order.predecessors(entered)) pending.push(from);
    }
  }

  /** Adds a block, or the whole loop that it is in. Gives the block through which that is entered. */
  private absorb(loop: Loop, block: Block): Block | undefined {
    let inner = this.innermost[block];
    if (!inner) {
      this.innermost[block] = loop;
      return block;
    }
    while (inner.parent) inner = inner.parent;
    if (inner === loop) return undefined;
    inner.parent = loop;
    return inner.header;
  }
}

const analyse = (body: Body): LoopForest => new LoopForest(dominatorsOf(body));

/** A body's loops, which are kept until its blocks or edges change. */
export function loopsOf(body: Body): LoopForest {
  return body.flowAnalysis(analyse);
}
