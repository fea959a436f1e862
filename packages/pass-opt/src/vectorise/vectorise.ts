/**
 * The loop vectoriser. A counted inner loop gets one or two vector loops before it, the second with fewer lanes.
 * Each does as many whole vectors of turns as are left, and hands on how many turns are done. The loop itself stays, for
 * the last few turns and for when a check finds that its arrays overlap.
 */

import {
  type Block,
  type Body,
  type Destination,
  type Edge,
  Emitter,
  NONE,
  Op,
  type PassContext,
  splitEdge,
  type Value,
} from '@muster/core-ir';
import { range } from '@muster/core-ir/internal';
import { Aliases } from '../analysis/aliases.js';
import { emitBackEdges, type Induction } from '../loops/induction.js';
import { shapedLoops } from '../loops/loop-shape.js';
import { readsAhead } from './accesses.js';
import { chooseLanes } from './costs.js';
import { emitOverlapCheck } from './dependences.js';
import { narrowedInduction, type Plan, planOf, usesAfter } from './plan.js';
import type { Recurrence } from './recurrences.js';
import { firstLanes, gathered } from './reductions.js';
import { VectorTurn } from './vector-turn.js';

/** How often the loop that is left with the last turns is taken to go round, for each time that it ends. */
const LAST_TURNS = 3;

/** How often each way out is taken to be passed by, for each time that it is taken. */
enum Odds {
  Done = 1,
  TooShort = 3,
  Overlap = 30,
}

/** What the vector loops so far hand on. */
interface Progress {
  readonly done: Value;
  /** Each reduction's result, then each recurrence's value and each other result of the last turn. */
  readonly values: readonly Value[];
}

/** A variable of a vector loop. */
interface Carried {
  readonly start: Value;
  readonly param: Value;
  next(): Value;
}

class LoopVectoriser {
  private readonly body: Body;
  private readonly emit: Emitter;
  /** The loop's values that `Progress.values` stand for. */
  private readonly handedOn: Value[];
  /** The parameters that the first of those are for. */
  private readonly variables: readonly Recurrence[];

  constructor(private readonly plan: Plan) {
    this.body = plan.shape.body;
    this.emit = new Emitter(this.body);
    this.variables = [...plan.reductions, ...plan.recurrences];
    const gathering = this.variables.map(({ next }) => next);
    const others = plan.results.filter((value) => !gathering.includes(value) && !this.inductionWith(value));
    this.handedOn = [...gathering, ...others];
  }

  run(laneCounts: readonly number[]): void {
    const { body, emit, plan } = this;
    const { shape, counter } = plan;
    const starts = body.args(shape.entry);
    const backEdge = shape.backEdge as Edge;
    emit.at(body.last(shape.preheader));
    const backEdges = emit.resize(emitBackEdges(emit, shape, counter), body.module.layout.word);
    const overlaps = emitOverlapCheck(emit, plan.dependences, laneCounts[0], backEdges);
    const after = this.joinAfter();
    body.remove(body.last(shape.preheader));
    emit.atEnd(shape.preheader);
    if (overlaps !== NONE) this.leaveIf(overlaps, [shape.loop.header, ...starts], Odds.Overlap);
    const turns = plan.accesses.some(readsAhead) ? backEdges : emit.withConstant(Op.ADD, backEdges, 1);
    const values = this.handedOn.map(
      (value, index) => this.variables[index]?.start ?? body.undefined(body.type(value)),
    );
    const progress = laneCounts.reduce((soFar: Progress, lanes) => this.addStage(soFar, turns, lanes), {
      done: emit.word(0),
      values,
    });
    this.finish(progress, backEdges, after);
    body.setWeight(backEdge, LAST_TURNS);
    body.setWeight(counter.exit, 1);
  }

  private inductionWith(value: Value): Induction | undefined {
    return [...this.plan.inductions.values()].find(({ param, next }) => value === param || value === next);
  }

  /** Gives the loop a block of its own to leave by, through whose parameters all that follows gets its results. */
  private joinAfter(): Block {
    const { body } = this;
    const { shape, results, counter } = this.plan;
    const after = splitEdge(body, counter.exit);
    for (const value of results) {
      const param = body.addParam(after, body.type(value));
      for (const use of usesAfter(shape, value)) body.setUse(use, param);
    }
    body.setArgs(counter.exit, results);
    return after;
  }

  private leaveIf(condition: Value, destination: Destination, odds: Odds): void {
    const { body, emit } = this;
    const rest = body.addBlock();
    const branch = emit.branch(condition, destination, rest);
    body.setWeight(body.edge(branch, 0), 1);
    body.setWeight(body.edge(branch, 1), odds);
    emit.atEnd(rest);
  }

  /** An induction variable after so many turns. */
  private advanced({ start, step }: Induction, turns: Value): Value {
    const { emit, body } = this;
    return emit.ptrAdd(start, emit.mul(emit.resize(turns, body.type(step)), step));
  }

  private addStage(before: Progress, turns: Value, lanes: number): Progress {
    const { body, emit } = this;
    const stop = emit.withConstant(Op.AND, turns, -lanes);
    const isIdle = emit.compare(Op.EQ, stop, before.done);
    if (body.isConstant(isIdle))
      return body.isConstantEqual(isIdle, 0) ? this.addLoop(before, stop, lanes) : before;
    const join = body.addBlock();
    this.leaveIf(isIdle, [join, ...before.values], Odds.TooShort);
    emit.jump(join, ...this.addLoop(before, stop, lanes).values);
    emit.atEnd(join);
    return { done: stop, values: before.values.map((value) => body.addParam(join, body.type(value))) };
  }

  private carriedInduction(inside: Emitter, value: Value, done: Value, lanes: number): Carried {
    const { body, emit } = this;
    const induction = narrowedInduction(this.plan, value) as Induction;
    const [lane, type] = [body.type(value), body.types.vector(body.type(value), lanes)];
    const step = emit.resize(induction.step, lane);
    const multiple = (times: number): Value => emit.withConstant(Op.MUL, step, times);
    const offsets =
      body.op(step) === Op.CONST
        ? body.aggregate(type, range(lanes).map(multiple))
        : emit.mul(
            emit.splat(type, step),
            body.aggregate(
              type,
              range(lanes).map((index) => emit.like(step, index)),
            ),
          );
    const first = emit.resize(this.advanced(induction, done), lane);
    const start = body.isConstantEqual(first, 0) ? offsets : emit.add(emit.splat(type, first), offsets);
    const [param, stride] = [body.addParam(inside.block, type), emit.splat(type, multiple(lanes))];
    return { start, param, next: () => inside.add(param, stride) };
  }

  /** Gives a vector loop its variables, and `turn` their lanes. */
  private carry(turn: VectorTurn, inside: Emitter, before: Progress, lanes: number): Carried[] {
    const { body, emit, plan } = this;
    const handed = this.variables.map(({ param, next }, place): Carried => {
      const type = body.types.vector(body.type(param), lanes);
      const [reduction, soFar] = [plan.reductions[place], before.values[place]];
      const own = body.addParam(inside.block, type);
      (reduction ? turn.vectors : turn.earlier).set(param, own);
      const start = reduction ? firstLanes(emit, reduction, type, soFar) : emit.splat(type, soFar);
      return { start, param: own, next: () => turn.vectorOf(next) };
    });
    const counted = plan.work
      .filter((value) => narrowedInduction(plan, value))
      .map((value) => {
        const variable = this.carriedInduction(inside, value, before.done, lanes);
        turn.vectors.set(value, variable.param);
        return variable;
      });
    return [...handed, ...counted];
  }

  private addLoop(before: Progress, stop: Value, lanes: number): Progress {
    const { body, emit, plan } = this;
    const [header, exit] = [body.addBlock(), body.addBlock()];
    const inside = new Emitter(body).atEnd(header);
    const index = body.addParam(header, body.type(stop));
    const turn = new VectorTurn(plan, lanes, emit, inside, index);
    const carried = this.carry(turn, inside, before, lanes);
    turn.run();
    inside.position = body.position(body.last(body.block(plan.counter.exit)));
    const nexts = carried.map((variable) => variable.next());
    const lasts = this.handedOn.map((value) => turn.vectorOf(value));
    const following = inside.withConstant(Op.ADD, index, lanes);
    const isOnce = body.isConstant(stop) && body.isConstantEqual(emit.sub(stop, before.done), lanes);
    if (isOnce) inside.jump(exit);
    else inside.branch(inside.compare(Op.NE, following, stop), [header, following, ...nexts], exit);
    emit.jump(header, before.done, ...carried.map(({ start }) => start));
    emit.atEnd(exit);
    const values = lasts.map((vector, place) =>
      place < plan.reductions.length
        ? gathered(emit, plan.reductions[place], vector, before.values[place])
        : emit.lane(vector, lanes - 1),
    );
    return { done: stop, values };
  }

  /** Goes on with the loop itself if any turns are left. */
  private finish({ done, values }: Progress, backEdges: Value, after: Block): void {
    const { body, emit, plan } = this;
    const { header } = plan.shape.loop;
    const resultFor = (value: Value): Value => {
      const induction = this.inductionWith(value);
      if (!induction) return values[this.handedOn.indexOf(value)];
      return this.advanced(induction, value === induction.next ? done : backEdges);
    };
    const startFor = (param: Value): Value => {
      const induction = plan.inductions.get(param);
      return induction
        ? this.advanced(induction, done)
        : values[this.variables.findIndex((each) => each.param === param)];
    };
    this.leaveIf(emit.compare(Op.UGT, done, backEdges), [after, ...plan.results.map(resultFor)], Odds.Done);
    emit.jump(header, ...body.params(header).map(startFor));
  }
}

export function vectoriseLoops(body: Body, { machine }: PassContext): boolean {
  const costs = (machine.costsOf?.(body.owner) ?? machine.costs).vectors;
  const hasIntrinsics = body.module.intrinsicDefinitions.has('muster.masked.load');
  if (!costs || !hasIntrinsics || body.owner.attributes.optimiseSize) return false;
  const aliases = new Aliases(body);
  let changed = false;
  for (const shape of shapedLoops(body)) {
    const plan = planOf(shape, aliases);
    const laneCounts = plan ? chooseLanes(plan, costs) : [];
    if (!plan || laneCounts.length === 0) continue;
    new LoopVectoriser(plan).run(laneCounts);
    changed = true;
  }
  return changed;
}
