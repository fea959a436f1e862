import {
  type Body,
  Effect,
  effectsOf,
  type Instruction,
  isSpeculatable,
  OPCODES,
  Op,
  ORDERED_FLAGS,
  type Type,
  Types,
  type Value,
} from '@muster/core-ir';
import type { Aliases } from '../analysis/aliases.js';
import {
  type Counter,
  counterOf,
  type Induction,
  inductionOf,
  isBrief,
  isCountable,
} from '../loops/induction.js';
import type { LoopShape } from '../loops/loop-shape.js';
import { type Access, accessesOf } from './accesses.js';
import { type Dependences, dependencesOf } from './dependences.js';
import { type Recurrence, recurrenceOf } from './recurrences.js';
import { type Reduction, reductionOf } from './reductions.js';

/** A loop that can be vectorised, taken apart. */
export interface Plan {
  readonly shape: LoopShape;
  readonly counter: Counter;
  /** By parameter. */
  readonly inductions: ReadonlyMap<Value, Induction>;
  readonly reductions: readonly Reduction[];
  readonly recurrences: readonly Recurrence[];
  readonly accesses: readonly Access[];
  readonly dependences: Dependences;
  /** The loop's values that something after it uses. */
  readonly results: readonly Value[];
  /** What must be had as vectors, stores included, in an order in which it can be computed. */
  readonly work: readonly Value[];
}

const MAX_BLOCKS = 12;
const MAX_INSTRUCTIONS = 400;
const MAX_ACCESSES = 64;
const MAX_CHECKS = 8;
const LANEWISE_FORMS = ['unary', 'binary', 'compare', 'convert', 'select'];

function isNumber(type: Type): boolean {
  return type >= Types.i1 && type <= Types.f64;
}

function isAccess(body: Body, inst: Instruction): boolean {
  return body.op(inst) === Op.LOAD || body.op(inst) === Op.STORE;
}

function isPlain(body: Body, inst: Instruction): boolean {
  const op = body.op(inst);
  if (op === Op.BRANCH || op === Op.BRANCH2) return true;
  if (!isAccess(body, inst)) return isSpeculatable(body, inst);
  const type = body.typeArgument(inst);
  const isOrdinary =
    !body.hasFlag(inst, ORDERED_FLAGS) && !(effectsOf(body, inst) & (Effect.FAULTS | Effect.ENDS_BLOCK));
  return isOrdinary && isNumber(type) && type !== Types.i1;
}

/** Whether the blocks lead only forward, but for the one way back. A cycle with two ways in is no inner loop. */
function flowsForward({ body, loop }: LoopShape): boolean {
  return loop.blocks.every(
    (block, place) =>
      place === 0 ||
      body.incoming(block).every((edge) => loop.blocks.slice(0, place).includes(body.block(edge))),
  );
}

/** The variable that a value is a narrower copy of. Its lanes can be counted at that width from the start. */
export function narrowedInduction(
  { shape: { body }, inductions }: Pick<Plan, 'shape' | 'inductions'>,
  value: Value,
): Induction | undefined {
  return inductions.get(body.op(value) === Op.TRUNC ? body.arg(value, 0) : value);
}

export function usesAfter(shape: LoopShape, value: Value): ReturnType<Body['uses']> {
  const { body, latchExit } = shape;
  return body
    .uses(value)
    .filter((use) => !shape.has(body.block(body.user(use))) || (body.user(use) as number) === latchExit);
}

/** The values that a value's lanes are made from; nothing if it cannot be had as a vector. */
function ingredientsOf(plan: Pick<Plan, 'shape' | 'inductions'>, value: Value): Value[] | undefined {
  const { body, loop } = plan.shape;
  const op = body.op(value);
  if (op === Op.STORE) return [body.arg(value, 1)];
  if (!isNumber(body.type(value))) return undefined;
  if (op === Op.LOAD || plan.shape.isInvariant(value) || narrowedInduction(plan, value)) return [];
  if (op === Op.PARAM) {
    const edges = body.block(value) === loop.header ? [] : body.incoming(body.block(value));
    return edges.map((edge) => body.arg(edge, body.immediate(value)));
  }
  const isLanewise =
    op === Op.COMMINST
      ? body.intrinsic(value).definition.lanewise
      : LANEWISE_FORMS.includes(OPCODES[op].form);
  return isLanewise ? body.args(value) : undefined;
}

function neededValues(
  plan: Pick<Plan, 'shape' | 'inductions'>,
  roots: readonly Value[],
): Set<Value> | undefined {
  const needed = new Set(roots);
  for (const value of needed) {
    const ingredients = ingredientsOf(plan, value);
    if (!ingredients) return undefined;
    for (const each of ingredients) needed.add(each);
  }
  return needed;
}

/** The conditions of the branches within a turn. */
function conditionsOf({ body, loop }: LoopShape): Value[] {
  const ends = loop.blocks.filter((block) => block !== loop.latches[0]).map((block) => body.last(block));
  return ends.filter((end) => body.op(end) === Op.BRANCH2).map((branch) => body.arg(branch, 0));
}

function variablesOf(
  shape: LoopShape,
  values: readonly Value[],
): Pick<Plan, 'inductions' | 'reductions' | 'recurrences'> | undefined {
  const inductions = new Map<Value, Induction>();
  const reductions: Reduction[] = [];
  const recurrences: Recurrence[] = [];
  for (const param of shape.body.params(shape.loop.header)) {
    const induction = inductionOf(shape, param);
    const reduction = induction ? undefined : reductionOf(shape, param);
    const recurrence = induction || reduction ? undefined : recurrenceOf(shape, param, values);
    if (induction) inductions.set(param, induction);
    else if (reduction) reductions.push(reduction);
    else if (recurrence) recurrences.push(recurrence);
    else return undefined;
  }
  const chains = reductions.flatMap(({ chain }) => [...chain]);
  return new Set(chains).size === chains.length ? { inductions, reductions, recurrences } : undefined;
}

/** An unroller counts the turns that it has merged with a variable of its own. Their accesses would need shuffles. */
function isUnrolled(body: Body, { stride, param }: Counter): boolean {
  return Math.abs(stride) > 1 && body.hasOneUse(param);
}

/** The cheap tests, which most loops fail. */
function countedLoop(shape: LoopShape): { counter: Counter; instructions: Instruction[] } | undefined {
  const { body, loop } = shape;
  if (loop.children.length > 0 || loop.blocks.length > MAX_BLOCKS) return undefined;
  const counter = counterOf(shape);
  if (!counter || body.widthOf(body.type(counter.param)) > body.widthOf(body.module.layout.word))
    return undefined;
  if (isUnrolled(body, counter) || (isBrief(body, counter) && !body.isConstant(counter.bound)))
    return undefined;
  const instructions = shape.instructions();
  if (instructions.length > MAX_INSTRUCTIONS || !instructions.every((inst) => isPlain(body, inst)))
    return undefined;
  return shape.exits().length === 1 && flowsForward(shape) && isCountable(shape, counter)
    ? { counter, instructions }
    : undefined;
}

export function planOf(shape: LoopShape, aliases: Aliases): Plan | undefined {
  const { body, loop } = shape;
  const counted = countedLoop(shape);
  if (!counted) return undefined;
  const values = loop.blocks.flatMap((block) => [...body.params(block), ...body.instructions(block)]);
  const variables = variablesOf(shape, values);
  if (!variables) return undefined;
  const { inductions, reductions, recurrences } = variables;
  const memory = counted.instructions.filter((inst) => isAccess(body, inst));
  const accesses = memory.length <= MAX_ACCESSES ? accessesOf(shape, aliases, memory) : undefined;
  const dependences = accesses && dependencesOf(aliases, accesses);
  if (!accesses || !dependences || dependences.maxLanes < 2 || dependences.conflicts.length > MAX_CHECKS)
    return undefined;

  if (values.some((value) => body.op(value) !== Op.PARAM && body.resultCount(value) > 1)) return undefined;
  const results = values.filter((value) => usesAfter(shape, value).length > 0);
  if (reductions.some(({ chain, next }) => results.some((value) => value !== next && chain.has(value))))
    return undefined;
  const counting = [...inductions.values()].flatMap(({ param, next }) => [param, next]);
  const needed = neededValues({ shape, inductions }, [
    ...accesses.filter(({ isStore }) => isStore).map(({ inst }) => inst),
    ...[...reductions, ...recurrences].map(({ next }) => next),
    ...results.filter((value) => !counting.includes(value)),
    ...conditionsOf(shape),
  ]);
  const work = values.filter((value) => needed?.has(value));
  return work.length === 0
    ? undefined
    : { shape, counter: counted.counter, ...variables, accesses, dependences, results, work };
}
