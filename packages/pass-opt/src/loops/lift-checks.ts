/**
 * A managed loop tests its references for null and its indices against lengths in every turn, and nothing can be lifted
 * or reordered across those tests. So a small counted loop gets a copy without them, which runs if tests before the loop
 * show that none would have failed. Otherwise the loop itself runs, and fails where it would have.
 */

import {
  type Block,
  type Body,
  type Edge,
  Effect,
  Emitter,
  effectsOf,
  Flag,
  type Instruction,
  keepOnlyEdge,
  Op,
  ORDERED_FLAGS,
  type PassContext,
  removeDeadCode,
  type Value,
} from '@muster/core-ir';
import { Aliases } from '../analysis/aliases.js';
import { duplicationCost } from '../analysis/code-size.js';
import { orderingOf } from '../analysis/extrema.js';
import { Cloner } from '../edit/cloner.js';
import { demoteEscaping } from '../edit/duplicate.js';
import { cleanFlow } from '../flow/clean-flow.js';
import { promoteSlots } from '../memory/promote-slots.js';
import { hoistInvariants } from './hoist.js';
import { type Counter, counterOf, emitBackEdges, inductionOf, isCountable } from './induction.js';
import { type LoopShape, shapedLoops } from './loop-shape.js';

const MAX_COST = 120;

/** An index that starts at `start + offset`, and moves by -1, 0 or 1 in each turn. */
interface Index {
  readonly start: Value;
  readonly offset: Value;
  readonly step: number;
}

/** A way out of the loop, which is taken unless an index is below a length. */
interface RangeCheck extends Index {
  readonly exit: Edge;
  /** An invariant, or a load of one. */
  readonly length: Value;
}

function indexOf(shape: LoopShape, value: Value): Index | undefined {
  const { body } = shape;
  const zero = body.constant(body.type(value), 0);
  if (shape.isInvariant(value)) return { start: value, offset: zero, step: 0 };
  const terms = body.op(value) === Op.ADD ? body.args(value) : [value, zero];
  const [moving, offset] = shape.isInvariant(terms[0]) ? terms.toReversed() : terms;
  const induction = inductionOf(shape, moving);
  const step = [1, -1].find((each) => induction && body.isConstantEqual(induction.step, each));
  return induction && step && shape.isInvariant(offset)
    ? { start: induction.start, offset, step }
    : undefined;
}

function rootOf(body: Body, address: Value): Value {
  let root = address;
  while (body.op(root) === Op.PTRADD) root = body.arg(root, 0);
  return root;
}

/** Whether a value is a field of an object, which each turn reads and none changes. */
function isSteadyField(shape: LoopShape, aliases: Aliases, load: Value): boolean {
  const { body } = shape;
  if (body.op(load) !== Op.LOAD || body.hasFlag(load, ORDERED_FLAGS) || !shape.runsEachTurn(body.block(load)))
    return false;
  const [place, root] = [aliases.placeOf(load), rootOf(body, body.arg(load, 0))];
  const isField =
    place.anchor === root && shape.isInvariant(root) && body.types.kind(body.type(root)) === 'ref';
  return isField && !shape.instructions().some((inst) => aliases.mayWrite(inst, place));
}

function rangeCheckOf(
  shape: LoopShape,
  aliases: Aliases,
  counter: Counter,
  exit: Edge,
): RangeCheck | undefined {
  const { body } = shape;
  const branch = body.last(body.block(exit));
  const isFailure = body.op(branch) === Op.BRANCH2 && body.op(body.last(body.target(exit))) === Op.COMMINST;
  const ordering = isFailure ? orderingOf(body, body.arg(branch, 0)) : undefined;
  if (!ordering || ordering.isSigned || ordering.isStrict !== (body.edgeIndex(exit) === 1)) return undefined;
  const [index, length] = ordering.isStrict
    ? [ordering.lesser, ordering.greater]
    : [ordering.greater, ordering.lesser];
  const isKnown = shape.isInvariant(length) || isSteadyField(shape, aliases, length);
  const isWideEnough = body.types.bits(body.type(index)) >= body.types.bits(body.type(counter.param));
  const found = isKnown && isWideEnough ? indexOf(shape, index) : undefined;
  return found && { ...found, exit, length };
}

/** The accesses that can fail only by a null reference from before the loop; nothing if the loop can fail otherwise. */
function nullableAccesses(shape: LoopShape): Instruction[] | undefined {
  const { body } = shape;
  const failing = shape
    .instructions()
    .filter((inst) => effectsOf(body, inst) & (Effect.FAULTS | Effect.CALLS));
  const isNullable = (inst: Instruction): boolean =>
    (body.op(inst) === Op.LOAD || body.op(inst) === Op.STORE) &&
    body.edgeCount(inst) === 0 &&
    shape.isInvariant(rootOf(body, body.arg(inst, 0))) &&
    body.types.kind(body.type(rootOf(body, body.arg(inst, 0)))) === 'ref';
  return failing.every(isNullable) ? failing : undefined;
}

/** Ends the preheader with tests that lead to the loop itself, and leaves the emitter where all have passed. */
function emitTests(
  emit: Emitter,
  shape: LoopShape,
  backEdges: Value,
  roots: Set<Value>,
  checks: readonly RangeCheck[],
  aliases: Aliases,
): void {
  const { body, loop } = shape;
  const starts = body.args(shape.entry);
  const failIf = (condition: Value): void => {
    const rest = body.addBlock();
    emit.branchRarely(condition, [loop.header, ...starts], rest);
    emit.atEnd(rest);
  };
  body.remove(body.last(shape.preheader));
  emit.atEnd(shape.preheader);
  for (const root of roots) failIf(emit.compare(Op.EQ, root, emit.like(root, 0)));
  for (const { start, offset, step, length } of checks) {
    const loaded = (): Value =>
      emit.load(
        body.type(length),
        emit.offset(rootOf(body, body.arg(length, 0)), aliases.placeOf(length).offset),
      );
    const first = emit.add(start, offset);
    const last = emit.add(first, emit.withConstant(Op.MUL, emit.resize(backEdges, body.type(first)), step));
    const [least, greatest] = step < 0 ? [last, first] : [first, last];
    failIf(emit.compare(Op.UGT, least, greatest));
    failIf(emit.compare(Op.UGE, greatest, shape.isInvariant(length) ? length : loaded()));
  }
}

function addUncheckedCopy(shape: LoopShape, aliases: Aliases): boolean {
  const { body, loop } = shape;
  const accesses = loop.children.length === 0 ? nullableAccesses(shape) : undefined;
  const counter = accesses?.length ? counterOf(shape) : undefined;
  if (!accesses || !counter || !isCountable(shape, counter)) return false;
  const exits = shape.exits().filter((exit) => exit !== counter.exit);
  const checks = exits.flatMap((exit) => rangeCheckOf(shape, aliases, counter, exit) ?? []);
  const cost = loop.blocks.reduce((sum, block) => sum + duplicationCost(body, block), 0);
  if (checks.length < exits.length || cost > MAX_COST) return false;

  const emit = new Emitter(body).at(body.last(shape.preheader));
  const backEdges = emitBackEdges(emit, shape, counter);
  const starts = body.args(shape.entry);
  emitTests(
    emit,
    shape,
    backEdges,
    new Set(accesses.map((inst) => rootOf(body, body.arg(inst, 0)))),
    checks,
    aliases,
  );
  const jump = emit.jump(loop.header, ...starts);
  demoteEscaping(body, loop.blocks);
  const cloner = new Cloner(body, body);
  cloner.copyBlocks(loop.blocks);
  const copyOf = (block: Block): Block => cloner.blocks.get(block) as Block;
  body.setTarget(body.edge(jump, 0), copyOf(loop.header));
  for (const inst of body.instructionsIn(loop.blocks.map(copyOf))) {
    if (effectsOf(body, inst) & Effect.FAULTS) body.setFlags(inst, body.flags(inst) | Flag.UNCHECKED);
  }
  for (const { exit } of checks)
    keepOnlyEdge(body, body.edge(body.last(copyOf(body.block(exit))), 1 - body.edgeIndex(exit)));
  return true;
}

export function liftChecks(body: Body, context: PassContext): boolean {
  if (body.owner.convention === 'c' || body.owner.attributes.optimiseSize) return false;
  const aliases = new Aliases(body);
  const changed = shapedLoops(body).filter((shape) => addUncheckedCopy(shape, aliases)).length > 0;
  if (!changed) return false;
  // What follows at once wants the copies tidy, and few functions have any.
  for (const tidy of [promoteSlots, cleanFlow, removeDeadCode]) tidy(body);
  hoistInvariants(body, context);
  return true;
}
