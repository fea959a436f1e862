import {
  alignFlags,
  type Block,
  type Body,
  type Edge,
  type Emitter,
  Flag,
  type Instruction,
  NONE,
  Op,
  type Type,
  uniformNumber,
  type Value,
} from '@muster/core-ir';
import { ALIGN_FLAGS, range } from '@muster/core-ir/internal';
import type { AffineAddress } from '../loops/affine.js';
import { type Access, leaderOf } from './accesses.js';
import type { Plan } from './plan.js';
import type { Recurrence } from './recurrences.js';

/** Promises about wrapping do not hold for the sums of single lanes. */
const DROPPED_FLAGS = Flag.NSW | Flag.NUW;

/** Writes several turns of a loop as one block. Both ways of each branch are taken, and conditions choose lanes. */
export class VectorTurn {
  /** The lanes of the loop's values. The caller gives those of its variables. */
  readonly vectors = new Map<Value, Value>();
  /** For each recurrence, the lanes that its other value had in the turns before these. The caller gives them. */
  readonly earlier = new Map<Value, Value>();
  private readonly body: Body;
  private readonly conditions = new Map<Block, Value>();
  private readonly starts = new Map<string, Value>();

  constructor(
    private readonly plan: Plan,
    private readonly lanes: number,
    /** Stands before the vector loop. */
    private readonly outside: Emitter,
    private readonly emit: Emitter,
    /** The number of the first of these turns. */
    private readonly index: Value,
  ) {
    this.body = emit.body;
  }

  run(): void {
    const { body, emit, plan, vectors } = this;
    const accesses = new Map(plan.accesses.map((access) => [access.inst, access]));
    for (const value of plan.work) {
      if (vectors.has(value) || this.earlier.has(value)) continue;
      emit.position = body.position(value) || emit.position;
      const access = accesses.get(value);
      if (access?.isStore) this.store(access);
      else
        vectors.set(
          value,
          access ? this.load(access) : body.op(value) === Op.PARAM ? this.merge(value) : this.operate(value),
        );
    }
  }

  vectorOf(value: Value): Value {
    const known =
      this.vectors.get(value) ??
      (this.earlier.has(value)
        ? this.delayed(value)
        : this.outside.splat(this.typeOf(this.body.type(value)), value));
    this.vectors.set(value, known);
    return known;
  }

  private delayed(param: Value): Value {
    const { next } = this.plan.recurrences.find((each) => each.param === param) as Recurrence;
    const indices = range(this.lanes).map((lane) => this.lanes - 1 + lane);
    return this.emit.shuffle(this.earlier.get(param) as Value, this.vectorOf(next), indices);
  }

  private typeOf(lane: Type, times = 1): Type {
    return this.body.types.vector(lane, this.lanes * times);
  }

  private operate(inst: Instruction): Value {
    const { body, emit } = this;
    const operands = body.args(inst).map((operand) => this.vectorOf(operand));
    if (body.op(inst) === Op.COMMINST)
      return emit.intrinsic(body.intrinsic(inst).definition.name, ...operands);
    const vector = emit.variadic(body.op(inst), [this.typeOf(body.type(inst))], operands);
    body.setFlags(vector, body.flags(inst) & ~DROPPED_FLAGS);
    return vector;
  }

  /** The lanes whose turns go through a block; `NONE` for all. */
  private reaching(block: Block): Value {
    const { body, emit } = this;
    if (this.plan.shape.runsEachTurn(block)) return NONE;
    const known =
      this.conditions.get(block) ??
      body
        .incoming(block)
        .map((edge) => this.taking(edge))
        .reduce((any, each) => emit.or(any, each));
    this.conditions.set(block, known);
    return known;
  }

  private taking(edge: Edge): Value {
    const { body, emit } = this;
    const [before, end] = [this.reaching(body.block(edge)), body.last(body.block(edge))];
    if (body.op(end) === Op.BRANCH) return before;
    const condition = this.vectorOf(body.arg(end, 0));
    const taken = body.edgeIndex(edge) === 0 ? condition : emit.not(condition);
    return before === NONE ? taken : emit.and(before, taken);
  }

  /** The lanes that come along an edge, among those that reach its end. What all of those have passed is left out. */
  private arriving(edge: Edge): Value {
    const { body, plan } = this;
    const fork = plan.shape.forest.dominators.parent(body.target(edge));
    const first = body.block(edge) === fork ? edge : body.onlyIncoming(body.block(edge));
    const isDirect = first === edge || body.successorCount(body.block(edge)) === 1;
    if (!isDirect || body.block(first) !== fork || body.op(body.last(fork)) !== Op.BRANCH2) return NONE;
    const condition = this.vectorOf(body.arg(body.last(fork), 0));
    return body.edgeIndex(first) === 0 ? condition : this.emit.not(condition);
  }

  private choose(conditions: Value, ifTrue: Value, ifFalse: Value): Value {
    const { body, emit } = this;
    const isNegated = body.op(conditions) === Op.XOR && uniformNumber(body, body.arg(conditions, 1)) === -1;
    if (isNegated) return this.choose(body.arg(conditions, 0), ifFalse, ifTrue);
    return conditions === NONE ? ifTrue : emit.select(conditions, ifTrue, ifFalse);
  }

  /** The edge from deepest within the branches is the one that needs no condition. */
  private merge(param: Value): Value {
    const { body } = this;
    const { blocks } = this.plan.shape.loop;
    const edges = body.incoming(body.block(param));
    const [last, ...others] = edges.sort(
      (a, b) => blocks.indexOf(body.block(b)) - blocks.indexOf(body.block(a)),
    );
    const valueOn = (edge: Edge): Value => this.vectorOf(body.arg(edge, body.immediate(param)));
    const add = (otherwise: Value, edge: Edge): Value =>
      this.choose(this.arriving(edge) || this.taking(edge), valueOn(edge), otherwise);
    return others.reduce(add, valueOn(last));
  }

  /** Where a stream is in one of these turns, plus an offset. */
  private addressOf({ address, stream, stride }: Access, offset: number, lane = 0): Value {
    const { emit, outside } = this;
    const form = address as AffineAddress;
    const start = this.starts.get(stream) ?? form.emitStart(outside, 0);
    this.starts.set(stream, start);
    const step = Number.isNaN(stride) ? form.emitStep(outside) : emit.word(stride);
    const first = emit.ptrAdd(start, emit.mul(this.index, step));
    return emit.ptrAdd(first, outside.add(outside.withConstant(Op.MUL, step, lane), emit.word(offset)));
  }

  private like({ inst }: Access, access: Instruction): Instruction {
    const { body } = this;
    body.setFlags(access, (body.flags(access) & ~ALIGN_FLAGS) | alignFlags(1));
    body.setImmediate(access, body.immediate(inst));
    return access;
  }

  private reversed(vector: Value): Value {
    return this.emit.shuffle(vector, vector, range(this.lanes).reverse());
  }

  /** Where the whole vector of a dense or reversed access starts. */
  private lowestAddress(access: Access): Value {
    return this.addressOf(access, access.offset, access.movement === 'reversed' ? this.lanes - 1 : 0);
  }

  private masked(name: string, access: Access, vector: Value): Instruction {
    const { body, emit } = this;
    const intrinsic = body.module.intrinsic(`muster.masked.${name}`, { types: [body.type(vector)] });
    return emit.callIntrinsic(intrinsic, [
      this.lowestAddress(access),
      this.reaching(body.block(access.inst)),
      vector,
    ]);
  }

  private load(access: Access): Value {
    const { body, emit } = this;
    const { movement, type, offset } = access;
    const vector = this.typeOf(type);
    if (access.guard === 'masked') return this.masked('load', access, body.constant(vector, 0));
    if (movement === 'uniform')
      return emit.splat(vector, this.like(access, emit.load(type, body.arg(access.inst, 0))));
    if (movement === 'interleaved') return this.loadInterleaved(access);
    if (movement === 'scattered') {
      const add = (whole: Value, lane: number): Value => {
        const scalar = this.like(access, emit.load(type, this.addressOf(access, offset, lane)));
        return emit.instruction(
          Op.INSERTELEMENT,
          vector,
          whole,
          body.constant(body.types.int(32), lane),
          scalar,
        );
      };
      return range(this.lanes).reduce(add, body.undefined(vector));
    }
    const loaded = this.like(access, emit.load(vector, this.lowestAddress(access)));
    return movement === 'reversed' ? this.reversed(loaded) : loaded;
  }

  /** Two vectors that together have these, one after another. */
  private paired(vectors: readonly Value[]): [Value, Value] {
    const [a, b, c, d = this.body.undefined(this.body.type(a))] = vectors;
    const join = (low: Value, high: Value): Value => this.emit.shuffle(low, high, range(2 * this.lanes));
    return vectors.length === 2 ? [a, b] : [join(a, b), join(c, d)];
  }

  private loadInterleaved(access: Access): Value {
    const { group, stride, size, type, offset } = access;
    const [factor, first] = [stride / size, group[0].offset];
    const parts = range(factor).map((part) =>
      this.like(
        access,
        this.emit.load(this.typeOf(type), this.addressOf(access, first + part * this.lanes * size)),
      ),
    );
    return this.emit.shuffle(
      ...this.paired(parts),
      range(this.lanes).map((lane) => lane * factor + (offset - first) / size),
    );
  }

  private store(access: Access): void {
    const { body, emit } = this;
    const { movement, guard, inst } = access;
    const vector = this.vectorOf(body.arg(inst, 1));
    if (guard === 'masked') this.masked('store', access, vector);
    else if (guard === 'merged') this.storeMerged(access);
    else if (movement === 'interleaved') this.storeInterleaved(access);
    else {
      const address = this.lowestAddress(access);
      const old = (): Value => this.like(access, emit.load(body.type(vector), address));
      const whole =
        guard === 'blended' ? this.choose(this.reaching(body.block(inst)), vector, old()) : vector;
      this.like(access, emit.store(address, movement === 'reversed' ? this.reversed(whole) : whole));
    }
  }

  private storeMerged(access: Access): void {
    const { body, emit } = this;
    const [first, ...later] = access.group;
    if (access !== later[later.length - 1]) return;
    const stored = ({ inst }: Access): Value => this.vectorOf(body.arg(inst, 1));
    const overwrite = (earlier: Value, each: Access): Value =>
      this.choose(this.reaching(body.block(each.inst)), stored(each), earlier);
    emit.store(this.lowestAddress(access), later.reduce(overwrite, stored(first)), alignFlags(1));
  }

  private storeInterleaved(access: Access): void {
    const { body, emit, lanes } = this;
    const { group, size } = access;
    if (leaderOf(access, this.plan.accesses) !== access) return;
    const sources = this.paired(group.map(({ inst }) => this.vectorOf(body.arg(inst, 1))));
    for (const part of range(group.length)) {
      const places = range(lanes).map((lane) => part * lanes + lane);
      const mixed = emit.shuffle(
        ...sources,
        places.map((place) => (place % group.length) * lanes + Math.floor(place / group.length)),
      );
      // The members may have different alias tags, so the whole has none.
      emit.store(this.addressOf(access, group[0].offset + part * lanes * size), mixed, alignFlags(1));
    }
  }
}
