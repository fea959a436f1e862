import {
  appendJump,
  type Block,
  type Body,
  type Edge,
  Effect,
  effectsOf,
  type Instruction,
  type Loop,
  type LoopForest,
  loopsOf,
  Op,
  removeUnreachableBlocks,
  type Value,
} from '@muster/core-ir';

/** A loop that is entered by one plain jump. */
export class LoopShape {
  /** The one edge into the loop. Its arguments are the first values of the header's parameters. */
  readonly entry: Edge;
  /** The block that ends in that jump, and so runs just once before the loop. */
  readonly preheader: Block;
  private hasCall: boolean | undefined = undefined;

  constructor(
    readonly body: Body,
    readonly forest: LoopForest,
    readonly loop: Loop,
  ) {
    [this.entry] = entriesOf(body, forest, loop);
    this.preheader = body.block(this.entry);
  }

  /** The edge back to the header, if there is only one. */
  get backEdge(): Edge | undefined {
    const edges = this.body.incoming(this.loop.header).filter((edge) => edge !== this.entry);
    return edges.length === 1 ? edges[0] : undefined;
  }

  /** The edge that leaves the loop from the branch whose other edge is the only way back. */
  get latchExit(): Edge | undefined {
    const { body, backEdge } = this;
    if (backEdge === undefined || body.op(body.last(body.block(backEdge))) !== Op.BRANCH2) return undefined;
    const other = body.edge(body.last(body.block(backEdge)), 1 - body.edgeIndex(backEdge));
    return this.has(body.target(other)) ? undefined : other;
  }

  /** Whether a block is in the loop, or in a loop within it. */
  has(block: Block): boolean {
    return this.forest.contains(this.loop, block);
  }

  /** Whether a value is a constant or is defined outside the loop. */
  isInvariant(value: Value): boolean {
    return !this.has(this.body.block(value));
  }

  /** The edges that leave the loop. */
  exits(): Edge[] {
    const { body } = this;
    const exits: Edge[] = [];
    for (const block of this.loop.blocks) {
      for (let index = 0; index < body.successorCount(block); index++) {
        if (!this.has(body.successor(block, index))) exits.push(body.edge(body.last(block), index));
      }
    }
    return exits;
  }

  /** A snapshot, with those of inner loops. */
  instructions(): Instruction[] {
    return this.body.instructionsIn(this.loop.blocks);
  }

  /** Whether any instruction calls. The answer is kept. */
  makesCalls(): boolean {
    this.hasCall ??= this.instructions().some((inst) => effectsOf(this.body, inst) & Effect.CALLS);
    return this.hasCall;
  }

  /** Whether nothing but the test at its end can stop the loop: no other exit, and no call that might not return. */
  endsOnlyAtLatch(): boolean {
    return this.exits().length === 1 && !this.makesCalls();
  }

  /** Whether a block runs in every turn that reaches the end of the loop. */
  runsEachTurn(block: Block): boolean {
    return this.loop.latches.every((latch) => this.forest.dominators.dominates(block, latch));
  }
}

function entriesOf(body: Body, forest: LoopForest, loop: Loop): Edge[] {
  return body.incoming(loop.header).filter((edge) => !forest.contains(loop, body.block(edge)));
}

function addPreheader(body: Body, forest: LoopForest, loop: Loop): void {
  const entries = entriesOf(body, forest, loop);
  if (entries.length === 1 && body.op(body.last(body.block(entries[0]))) === Op.BRANCH) return;
  const preheader = body.addBlock();
  const args =
    entries.length === 1
      ? body.args(entries[0])
      : body.params(loop.header).map((param) => body.addParam(preheader, body.type(param)));
  if (entries.length === 1) body.truncateArgs(entries[0], 0);
  for (const edge of entries) body.setTarget(edge, preheader);
  appendJump(body, preheader, loop.header, args, body.position(body.last(body.block(entries[0]))));
}

/** The loops of a lowered function, inner ones first, each given a preheader. */
export function shapedLoops(body: Body): LoopShape[] {
  const before = loopsOf(body);
  if (before.loops.length === 0) return [];
  removeUnreachableBlocks(body);
  for (const loop of before.loops) addPreheader(body, before, loop);
  const forest = loopsOf(body);
  return forest.loops.map((loop) => new LoopShape(body, forest, loop));
}
