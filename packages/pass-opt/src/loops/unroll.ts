import {
  type Block,
  type Body,
  type Edge,
  Emitter,
  fitsUnsigned,
  keepOnlyEdge,
  Op,
  type PassContext,
  type Value,
} from '@muster/core-ir';
import { Cloner } from '../edit/cloner.js';
import { demoteEscaping, duplicationCost } from '../edit/duplicate.js';
import { promoteSlots } from '../memory/promote-slots.js';
import { type Counter, constantBackEdges, counterOf, emitBackEdges, isCountable } from './induction.js';
import { type LoopShape, shapedLoops } from './loop-shape.js';

/** The most that a loop may cost once it is unrolled whole, and unrolled in part. */
const FULL_COST = { speed: 260, size: 8 };
const PARTIAL_COST = 40;
const MAX_FULL_TURNS = 32;
const FACTORS = [4, 2];
/** The step, the comparison and the branch, which unrolling removes. */
const COUNTING_COST = 3;

interface Candidate {
  readonly shape: LoopShape;
  readonly counter: Counter;
  /** Of one turn, without the counting. */
  readonly cost: number;
  readonly turns: number | undefined;
  readonly hasOneExit: boolean;
}

function candidatesOf(body: Body): Candidate[] {
  return shapedLoops(body).flatMap((shape) => {
    const counter = shape.loop.children.length === 0 ? counterOf(shape) : undefined;
    if (!counter) return [];
    const cost = shape.loop.blocks.reduce((sum, block) => sum + duplicationCost(body, block), -COUNTING_COST);
    const backEdges = constantBackEdges(shape, counter);
    const turns = backEdges === undefined ? undefined : backEdges + 1;
    return [{ shape, counter, cost: Math.max(cost, 1), turns, hasOneExit: shape.exits().length === 1 }];
  });
}

/** Copies of a loop's blocks, one after another, without the counter's test. */
interface Chain {
  readonly first: Block;
  /** The jump that ends the last copy. It still leads to that copy's own header. */
  readonly end: Edge;
}

function chainCopies({ shape, counter }: Candidate, count: number): Chain {
  const { body, loop } = shape;
  const latch = body.block(counter.branch);
  const backIndex = 1 - body.edgeIndex(counter.exit);
  let chain: Chain | undefined;
  for (let copy = 0; copy < count; copy++) {
    const cloner = new Cloner(body, body);
    cloner.copyBlocks(loop.blocks);
    const [header, ownLatch] = [loop.header, latch].map((block) => cloner.blocks.get(block) as Block);
    keepOnlyEdge(body, body.edge(body.last(ownLatch), backIndex));
    if (chain) body.setTarget(chain.end, header);
    chain = { first: chain?.first ?? header, end: body.edge(body.last(ownLatch), 0) };
  }
  return chain as Chain;
}

/** The copies go before the loop's own blocks, so that what follows the loop still finds its values there. */
function prependCopies(candidate: Candidate, count: number): Block {
  const { body, loop, entry } = candidate.shape;
  if (count === 0) return loop.header;
  if (!candidate.hasOneExit) demoteEscaping(body, loop.blocks);
  const { first, end } = chainCopies(candidate, count);
  body.setTarget(end, loop.header);
  body.setTarget(entry, first);
  return first;
}

function unrollOnce(body: Body, limit: number): boolean {
  const fits = ({ turns, cost }: Candidate): boolean =>
    turns !== undefined && turns <= MAX_FULL_TURNS && (turns - 1) * cost <= limit;
  const chosen = candidatesOf(body).filter(fits);
  for (const candidate of chosen) {
    prependCopies(candidate, (candidate.turns as number) - 1);
    keepOnlyEdge(body, candidate.counter.exit);
  }
  if (chosen.length > 0) promoteSlots(body);
  return chosen.length > 0;
}

/** Replaces each small innermost loop that takes a known number of turns by that many copies. */
export function unrollFully(body: Body, { level }: PassContext): boolean {
  return unrollOnce(
    body,
    level === '2' && !body.owner.attributes.optimiseSize ? FULL_COST.speed : FULL_COST.size,
  );
}

/** Puts a loop of `factor` copies before the loop, which is left with the last 1 to `factor` turns. */
function unrollWithRemainder(candidate: Candidate, factor: number): void {
  const { shape, counter } = candidate;
  const { body, loop, preheader, entry } = shape;
  const emit = new Emitter(body).at(body.last(preheader));
  const skipped = emit.withConstant(Op.AND, emitBackEdges(emit, shape, counter), -factor);
  const stop = emit.add(counter.start, emit.withConstant(Op.MUL, skipped, counter.stride));
  const isShort = emit.compare(Op.EQ, skipped, emit.like(skipped, 0));
  const { first, end } = chainCopies(candidate, factor);
  const fork = (edge: Edge, condition: (args: Value[]) => Value): void => {
    const [block, args] = [body.block(edge), body.args(edge)];
    body.remove(body.last(block));
    emit.atEnd(block).branch(condition(args), [loop.header, ...args], [first, ...args]);
  };
  fork(entry, () => isShort);
  fork(end, (args) => emit.compare(Op.EQ, args[body.immediate(counter.param)], stop));
}

function partialFactor({ shape, counter, cost, hasOneExit }: Candidate): number | undefined {
  const { body, loop } = shape;
  // A counter with a longer stride, or a tiny bound, is the mark of a loop that has been unrolled before.
  const isFresh =
    Math.abs(counter.stride) === 1 &&
    !(fitsUnsigned(body, counter.bound, 3) && fitsUnsigned(body, counter.start, 3));
  if (!isFresh || !hasOneExit || loop.blocks.length > 1 || shape.makesCalls() || !isCountable(shape, counter))
    return undefined;
  return body.widthOf(body.type(counter.param)) < 32
    ? undefined
    : FACTORS.find((factor) => factor * cost <= PARTIAL_COST);
}

/** Makes each turn of a small counted loop do the work of several. */
export function unrollPartly(body: Body): boolean {
  let changed = false;
  for (const candidate of body.owner.attributes.optimiseSize ? [] : candidatesOf(body)) {
    const factor = partialFactor(candidate);
    if (factor === undefined) continue;
    const backEdge = candidate.shape.backEdge as Edge;
    if ((candidate.turns ?? 1) % factor === 0) body.setTarget(backEdge, prependCopies(candidate, factor - 1));
    else unrollWithRemainder(candidate, factor);
    changed = true;
  }
  return changed;
}
