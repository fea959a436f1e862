import {
  type Body,
  Emitter,
  type Instruction,
  NO_USE,
  NONE,
  Op,
  type PassContext,
  removeDeadCode,
  type TargetCosts,
  type Value,
} from '@muster/core-ir';
import { isTraced } from '../analysis/addresses.js';
import { AffineAddress } from './affine.js';
import {
  addInduction,
  type Counter,
  counterOf,
  emitBackEdges,
  type Induction,
  inductionOf,
  isCountable,
  replaceTest,
} from './induction.js';
import { type LoopShape, shapedLoops } from './loop-shape.js';

/** Accesses whose addresses stay a constant distance apart. */
interface Stream {
  readonly form: AffineAddress;
  readonly accesses: { readonly inst: Instruction; readonly offset: number }[];
}

/** A stream that has been given a pointer of its own. */
interface Walker {
  readonly stream: Stream;
  readonly pointer: Induction;
}

function streamsOf(shape: LoopShape): Stream[] {
  const { body } = shape;
  const streams = new Map<string, Stream>();

  const own = shape.loop.blocks.filter((block) => shape.forest.loopOf(block) === shape.loop);
  for (const inst of body.instructionsIn(own)) {
    const isAccess = body.op(inst) === Op.LOAD || body.op(inst) === Op.STORE;
    // A reference that walks may leave its object, which is harmless only while no collection can happen.
    const form =
      isAccess && !(isTraced(body, body.arg(inst, 0)) && shape.makesCalls())
        ? AffineAddress.of(shape, body.arg(inst, 0))
        : undefined;
    if (!form) continue;
    const stream = streams.get(form.key) ?? { form, accesses: [] };
    streams.set(form.key, stream);
    stream.accesses.push({ inst, offset: form.offset });
  }
  return [...streams.values()];
}

/** Whether `[base + counter × scale + offset]` does all of a stream's arithmetic. */
function isIndexable({ form, accesses }: Stream, costs: TargetCosts): boolean {
  if (form.base === NONE || form.factor !== NONE || !costs.indexScales.includes(form.scale)) return false;
  return costs.indexWithOffset || accesses.every((access) => access.offset === accesses[0].offset);
}

/** Rewrites one loop's addresses so that each turn computes as little as it can. */
class Reduction {
  private readonly body: Body;
  readonly walkers: Walker[] = [];

  constructor(
    private readonly emit: Emitter,
    readonly shape: LoopShape,
    private readonly costs: TargetCosts,
  ) {
    this.body = emit.body;
  }

  /** Two variables that start alike and step alike are one. */
  mergeInductions(): void {
    const { body, shape } = this;
    const inductions = body.params(shape.loop.header).flatMap((param) => inductionOf(shape, param) ?? []);
    for (const each of inductions) {
      const twin = inductions.find(
        (other) => other.start === each.start && other.step === each.step,
      ) as Induction;
      if (twin === each) continue;
      body.setFlags(twin.next, body.flags(twin.next) & body.flags(each.next));
      body.replaceUses(each.param, twin.param);
    }
  }

  rewriteAddresses(): void {
    const { costs, shape } = this;
    const streams = streamsOf(shape);
    const canAllWalk = streams.length <= costs.integerRegisters / 2;
    for (const stream of streams) {
      const { form, accesses } = stream;
      const runsEachTurn = accesses.some(({ inst }) => shape.runsEachTurn(this.body.block(inst)));
      const stepsForFree =
        costs.postIncrement && canAllWalk && runsEachTurn && Math.abs(form.stride ?? 256) < 256;
      if (form.base === NONE && form.invariants.size === 0)
        this.pointFrom(stream, (form.induction as Induction).param, 0);
      else if (isIndexable(stream, costs) && !stepsForFree) this.index(stream);
      else if (canAllWalk && (runsEachTurn || accesses.length > 1)) this.walk(stream);
    }
  }

  /** A counter that is left with nothing to do but end the loop gives way to a pointer, or counts down to zero. */
  replaceCounter(): void {
    const { body, emit, shape } = this;
    const counter = counterOf(shape);
    if (!counter || !isCountable(shape, counter) || !this.onlyCounts(counter)) return;
    const { word } = body.module.layout;
    const isSteady = ({ stream, pointer }: Walker): boolean =>
      body.op(pointer.next) !== Op.DELETED &&
      Boolean(stream.form.stride) &&
      stream.accesses.some(({ inst }) => shape.runsEachTurn(body.block(inst)));
    // The last address can be trusted not to wrap only if the loop is sure to get that far.
    const walker =
      body.widthOf(body.type(counter.param)) <= body.widthOf(word) && shape.endsOnlyAtLatch()
        ? this.walkers.find(isSteady)
        : undefined;
    const countsDown = counter.stride < 0 && body.isConstantEqual(counter.bound, 0) && counter.op === Op.NE;
    if (countsDown && (!walker || this.costs.postIncrement)) return;
    const backEdges = emitBackEdges(emit.at(body.last(shape.preheader)), shape, counter);
    if (walker && !this.costs.postIncrement) {
      const turns = emit.withConstant(Op.ADD, emit.resize(backEdges, word), 1);
      replaceTest(
        emit,
        counter,
        walker.pointer.next,
        emit.ptrAdd(walker.pointer.start, emit.mul(turns, walker.pointer.step)),
      );
      return;
    }
    const left = addInduction(emit, shape, emit.withConstant(Op.ADD, backEdges, 1), emit.like(backEdges, -1));
    replaceTest(emit, counter, left.next, emit.like(backEdges, 0));
  }

  private onlyCounts({ param, next, comparison, branch }: Counter): boolean {
    const { body, shape } = this;
    const isUsedOnlyBy = (value: Value, ...users: (number | undefined)[]): boolean => {
      for (let use = body.firstUse(value); use !== NO_USE; use = body.nextUse(use))
        if (!users.includes(body.user(use))) return false;
      return true;
    };
    const feedsOnce = body.uses(next).filter((use) => body.op(body.user(use)) === Op.EDGE).length === 1;
    return (
      feedsOnce &&
      isUsedOnlyBy(param, next, comparison) &&
      isUsedOnlyBy(next, comparison, shape.backEdge) &&
      isUsedOnlyBy(comparison, branch)
    );
  }

  private pointFrom({ accesses }: Stream, pointer: Value, from: number): void {
    const { body, emit } = this;
    for (const { inst, offset } of accesses)
      body.setArg(inst, 0, emit.at(inst).ptrAdd(pointer, emit.word(offset - from)));
  }

  private index(stream: Stream): void {
    const { body, emit, shape } = this;
    const { form, accesses } = stream;
    const folded = this.costs.indexWithOffset ? 0 : accesses[0].offset;
    const base = emit.at(body.last(shape.preheader)).ptrAdd(form.emitInvariantPart(emit), emit.word(folded));
    const scaled = emit
      .atStart(shape.loop.header)
      .withConstant(Op.SHL, (form.induction as Induction).param, Math.log2(form.scale));
    this.pointFrom(stream, emit.ptrAdd(base, scaled), folded);
  }

  private walk(stream: Stream): void {
    const { body, emit, shape } = this;
    const { form, accesses } = stream;
    const from = accesses[0].offset;
    emit.at(body.last(shape.preheader));
    const start = form.emitStart(emit, from);
    const pointer = addInduction(emit, shape, start, form.emitStep(emit));
    this.pointFrom(stream, pointer.param, from);
    this.walkers.push({ stream, pointer });
  }
}

/** Strength reduction: addresses that move steadily become indexed accesses or pointers that step. */
export function reduceStrength(body: Body, { machine }: PassContext): boolean {
  const emit = new Emitter(body);
  const shapes = shapedLoops(body).filter((shape) => shape.backEdge !== undefined);
  const reductions = shapes.map((shape) => new Reduction(emit, shape, machine.costs));
  for (const reduction of reductions) reduction.mergeInductions();
  for (const reduction of reductions) reduction.rewriteAddresses();
  if (reductions.length === 0) return false;
  removeDeadCode(body);
  for (const reduction of reductions) reduction.replaceCounter();
  return true;
}
