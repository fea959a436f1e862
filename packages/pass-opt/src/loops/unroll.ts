import {
  type Block,
  type Body,
  type Edge,
  Emitter,
  foldOperation,
  keepOnlyEdge,
  NONE,
  OPCODES,
  Op,
  type PassContext,
  type Value,
} from '@muster/core-ir';
import { duplicationCost } from '../analysis/code-size.js';
import { Cloner } from '../edit/cloner.js';
import { demoteEscaping } from '../edit/duplicate.js';
import { promoteSlots } from '../memory/promote-slots.js';
import {
  type Counter,
  constantBackEdges,
  counterOf,
  emitBackEdges,
  isBrief,
  isCountable,
} from './induction.js';
import { type LoopShape, shapedLoops } from './loop-shape.js';

/** The most that a loop may cost once it is unrolled whole, and unrolled in part. */
const FULL_COST = { speed: 260, size: 8 };
const PARTIAL_COST = { inOrder: 40, outOfOrder: 20 };
const MAX_FULL_TURNS = 32;
const MAX_TEST_DEPTH = 4;
const FACTORS = [4, 2];
/** The step, the comparison and the branch, which unrolling removes. */
const COUNTING_COST = 3;

/** An innermost loop whose one way back is a branch that may also leave it. */
interface Candidate {
  readonly shape: LoopShape;
  readonly exit: Edge;
  /** Of one turn, without the counting. */
  readonly cost: number;
  readonly hasOneExit: boolean;
}

function candidatesOf(body: Body): Candidate[] {
  return shapedLoops(body).flatMap((shape) => {
    const exit = shape.loop.children.length === 0 ? shape.latchExit : undefined;
    if (exit === undefined) return [];
    const cost = shape.loop.blocks.reduce((sum, block) => sum + duplicationCost(body, block), -COUNTING_COST);
    return [{ shape, exit, cost: Math.max(cost, 1), hasOneExit: shape.exits().length === 1 }];
  });
}

/** How many turns a loop takes, found by working its test out turn by turn, if that is at most `limit`. */
function simulatedTurns({ shape, exit }: Candidate, limit: number): number | undefined {
  const { body, loop, entry } = shape;
  const backEdge = shape.backEdge as Edge;
  let params = body.args(entry);
  const evaluate = (value: Value, depth: number): Value => {
    if (shape.isInvariant(value)) return body.op(value) === Op.CONST ? value : NONE;
    if (body.op(value) === Op.PARAM && body.block(value) === loop.header) {
      const current = params[body.immediate(value)];
      return body.op(current) === Op.CONST ? current : NONE;
    }
    if (depth === MAX_TEST_DEPTH || !OPCODES[body.op(value)].evaluate) return NONE;
    const a = evaluate(body.arg(value, 0), depth + 1);
    const b = a === NONE ? NONE : evaluate(body.arg(value, body.argCount(value) - 1), depth + 1);
    return b === NONE ? NONE : foldOperation(body, body.op(value), body.type(value), a, b);
  };
  for (let turns = 1; turns <= limit; turns++) {
    const condition = evaluate(body.arg(body.last(body.block(exit)), 0), 0);
    if (condition === NONE) return undefined;
    if (body.isConstantEqual(condition, 0) === (body.edgeIndex(exit) === 1)) return turns;
    params = body.args(backEdge).map((arg) => evaluate(arg, 0));
  }
  return undefined;
}

/** Copies of a loop's blocks, one after another, without the test at their end. */
interface Chain {
  readonly first: Block;
  /** The jump that ends the last copy. It still leads to that copy's own header. */
  readonly end: Edge;
}

function chainCopies({ shape, exit }: Candidate, count: number): Chain {
  const { body, loop } = shape;
  const latch = body.block(exit);
  const backIndex = 1 - body.edgeIndex(exit);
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

/** Replaces each small innermost loop that takes a known number of turns by that many copies. */
export function unrollFully(body: Body, { level }: PassContext): boolean {
  const limit = level === '2' && !body.owner.attributes.optimiseSize ? FULL_COST.speed : FULL_COST.size;
  let changed = false;
  for (const candidate of candidatesOf(body)) {
    const turns = simulatedTurns(candidate, Math.min(1 + limit / candidate.cost, MAX_FULL_TURNS));
    if (turns === undefined) continue;
    prependCopies(candidate, turns - 1);
    keepOnlyEdge(body, candidate.exit);
    changed = true;
  }
  if (changed) promoteSlots(body);
  return changed;
}

/** Puts a loop of `factor` copies before the loop, which is left with the last 1 to `factor` turns. */
function unrollWithRemainder(candidate: Candidate, counter: Counter, factor: number): void {
  const { shape } = candidate;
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

function partialFactor(
  { shape, exit, cost, hasOneExit }: Candidate,
  counter: Counter,
  limit: number,
): number | undefined {
  const { body, loop } = shape;
  // A counter with a longer stride, or a tiny bound, is the mark of a loop that has been unrolled before.
  const isFresh = Math.abs(counter.stride) === 1 && !isBrief(body, counter);
  const isShort =
    body.weight(exit) > 0 && body.weight(shape.backEdge as Edge) < FACTORS[0] * body.weight(exit);
  if (
    !isFresh ||
    isShort ||
    !hasOneExit ||
    loop.blocks.length > 1 ||
    shape.makesCalls() ||
    !isCountable(shape, counter)
  )
    return undefined;
  return body.widthOf(body.type(counter.param)) < 32
    ? undefined
    : FACTORS.find((factor) => factor * cost <= limit);
}

/** Makes each turn of a small counted loop do the work of several. */
export function unrollPartly(body: Body, { machine }: PassContext): boolean {
  const limit = machine.costs.inOrder ? PARTIAL_COST.inOrder : PARTIAL_COST.outOfOrder;
  let changed = false;
  for (const candidate of body.owner.attributes.optimiseSize ? [] : candidatesOf(body)) {
    const counter = counterOf(candidate.shape);
    const factor = counter && partialFactor(candidate, counter, limit);
    if (!counter || factor === undefined) continue;
    const turns = (constantBackEdges(candidate.shape, counter) ?? 0) + 1;
    const backEdge = candidate.shape.backEdge as Edge;
    if (turns % factor === 0) body.setTarget(backEdge, prependCopies(candidate, factor - 1));
    else unrollWithRemainder(candidate, counter, factor);
    changed = true;
  }
  return changed;
}
