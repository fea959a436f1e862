import type { Body } from '../ir/body.js';
import { type Block, ENTRY, NO_BLOCK } from '../ir/ids.js';
import { type BlockOrder, blockOrderOf } from './flow-graph.js';

/**
 * The dominator tree, by Cooper, Harvey and Kennedy's iteration ("A Simple, Fast Dominance Algorithm"):
 * a block's dominator is the common ancestor of its predecessors, recomputed in reverse postorder until
 * nothing changes, which takes two rounds for reducible graphs. The tree is then numbered in preorder,
 * so that a subtree is a range and `dominates` takes constant time.
 */
export class Dominators {
  /** The reachable blocks, each directly followed by those that it dominates. */
  readonly preorder: Block[];
  private readonly parents: Int32Array;
  private readonly entered: Int32Array;
  private readonly sizes: Int32Array;

  constructor(readonly order: BlockOrder) {
    const count = order.rank.length;
    this.parents = new Int32Array(count).fill(NO_BLOCK);
    this.entered = new Int32Array(count).fill(-1);
    this.sizes = new Int32Array(count);
    this.preorder = order.blocks.slice();
    while (this.improve());
    this.number();
  }

  /** The immediate dominator; `NO_BLOCK` for the entry and for unreachable blocks. */
  parent(block: Block): Block {
    return this.parents[block] as Block;
  }

  /** A reachable block dominates itself. */
  dominates(ancestor: Block, block: Block): boolean {
    return (this.entered[block] - this.entered[ancestor]) >>> 0 < this.sizes[ancestor];
  }

  commonDominator(first: Block, second: Block): Block {
    const { rank } = this.order;
    let a = first;
    let b = second;
    while (a !== b) {
      if (rank[a] > rank[b]) a = this.parent(a);
      else b = this.parent(b);
    }
    return a;
  }

  private improve(): boolean {
    let changed = false;
    for (const block of this.order.blocks) {
      const predecessors = this.order.predecessors(block);
      let dominator = NO_BLOCK;
      // Latest first: the running ancestor then climbs each chain once.
      for (let index = predecessors.length - 1; index >= 0; index--) {
        const from = predecessors[index];
        if (from !== ENTRY && this.parents[from] === NO_BLOCK) continue;
        dominator = dominator === NO_BLOCK ? from : this.commonDominator(dominator, from);
      }
      if (block === ENTRY || dominator === this.parents[block]) continue;
      this.parents[block] = dominator;
      changed = true;
    }
    return changed;
  }

  private number(): void {
    const { blocks } = this.order;
    const { sizes, entered, parents } = this;
    for (let index = blocks.length - 1; index >= 0; index--) {
      sizes[blocks[index]]++;
      if (index > 0) sizes[parents[blocks[index]]] += sizes[blocks[index]];
    }
    const nextChild = new Int32Array(sizes.length);
    for (const block of blocks) {
      entered[block] = block === ENTRY ? 0 : nextChild[parents[block]];
      if (block !== ENTRY) nextChild[parents[block]] += sizes[block];
      nextChild[block] = entered[block] + 1;
      this.preorder[entered[block]] = block;
    }
  }
}

const analyse = (body: Body): Dominators => new Dominators(blockOrderOf(body));

/** A body's dominator tree, which is kept until its blocks or edges change. */
export function dominatorsOf(body: Body): Dominators {
  return body.flowAnalysis(analyse);
}
