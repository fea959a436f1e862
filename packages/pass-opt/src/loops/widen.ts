import {
  type Body,
  byOpcode,
  Emitter,
  Flag,
  fitsUnsigned,
  type Instruction,
  OPCODES,
  Op,
  Types,
  type Value,
} from '@muster/core-ir';
import {
  addInduction,
  approachesBound,
  type Counter,
  constantBackEdges,
  counterOf,
  type Induction,
  inductionOf,
  isEnteredWithin,
} from './induction.js';
import { type LoopShape, shapedLoops } from './loop-shape.js';

type Range = readonly [number, number];

const MAX_DEPTH = 5;

const RANGES = byOpcode<(a: Range, b: Range) => Range>({
  ADD: (a, b) => [a[0] + b[0], a[1] + b[1]],
  SUB: (a, b) => [a[0] - b[1], a[1] - b[0]],
  MUL: (a, b) => (b[0] < 0 ? [-1, 0] : [a[0] * b[0], a[1] * b[1]]),
  SHL: (a, b) => (b[0] < 0 ? [-1, 0] : [a[0] * 2 ** b[0], a[1] * 2 ** b[1]]),
});

/** Bounds for values that are sure to lie from 0 up to the greatest signed number, given the loops' counts. */
class Ranges {
  private readonly counted = new Map<Value, Range>();

  constructor(
    private readonly body: Body,
    shapes: readonly LoopShape[],
  ) {
    for (const shape of shapes) {
      const counter = counterOf(shape);
      const turns = counter && constantBackEdges(shape, counter);
      for (const param of turns === undefined ? [] : body.params(shape.loop.header)) {
        const induction = inductionOf(shape, param);
        if (!induction || !body.isSmallConstant(induction.start) || !body.isSmallConstant(induction.step))
          continue;
        const first = body.lowHalf(induction.start);
        const last = first + body.lowHalf(induction.step) * (turns as number);
        this.counted.set(param, [Math.min(first, last), Math.max(first, last)]);
      }
    }
  }

  of(value: Value, depth = 0): Range | undefined {
    const range = this.counted.get(value) ?? this.computed(value, depth);
    return range && range[0] >= 0 && range[1] < 2 ** (this.body.widthOf(this.body.type(value)) - 1)
      ? range
      : undefined;
  }

  private computed(value: Value, depth: number): Range | undefined {
    const { body } = this;
    if (body.isSmallConstant(value)) return [body.lowHalf(value), body.lowHalf(value)];
    const combine = depth < MAX_DEPTH ? RANGES[body.op(value)] : undefined;
    if (!combine) {
      const bits = [8, 16].find((each) => fitsUnsigned(body, value, each));
      return bits === undefined ? undefined : [0, 2 ** bits - 1];
    }
    const right = body.arg(value, 1);
    const a = this.of(body.arg(value, 0), depth + 1);
    const b = body.isSmallConstant(right) ? this.computed(right, depth) : this.of(right, depth + 1);
    return a && b ? combine(a, b) : undefined;
  }
}

/** Gives one induction variable a word-sized twin, and moves to that the extensions of what is computed from it. */
class Widening {
  private readonly body: Body;
  private readonly wide = new Map<Value, Value>();

  constructor(
    private readonly emit: Emitter,
    private readonly shape: LoopShape,
    private readonly ranges: Ranges,
    private readonly induction: Induction,
    private readonly isSigned: boolean,
  ) {
    this.body = emit.body;
  }

  run(extensions: readonly Instruction[], counter: Counter | undefined): boolean {
    const { body, emit, induction, shape, isSigned } = this;
    const isOwnKind = (inst: Instruction): boolean =>
      (body.op(inst) === Op.SEXT) === isSigned ||
      body.hasFlag(inst, Flag.NONNEG) ||
      this.ranges.of(body.arg(inst, 0)) !== undefined;
    const served = extensions.filter(
      (inst) =>
        body.op(inst) !== Op.DELETED && isOwnKind(inst) && this.dependence(body.arg(inst, 0), 0) === 'varies',
    );
    if (served.length === 0) return false;
    const { word } = body.module.layout;
    const step = emit.at(body.last(shape.preheader)).resize(induction.step, word, true);
    const twin = addInduction(emit, shape, emit.resize(induction.start, word, isSigned), step);
    body.insert(twin.next, body.block(induction.next), induction.next);
    body.setFlags(twin.next, Flag.NSW);
    this.wide.set(induction.param, twin.param).set(induction.next, twin.next);
    for (const inst of served) body.replace(inst, [this.widened(body.arg(inst, 0))]);
    if (counter?.param === induction.param) this.widenTest(counter);
    const type = body.type(induction.param);
    body.replaceUses(induction.next, emit.at(induction.next).resize(twin.next, type));
    body.replaceUses(induction.param, emit.atStart(shape.loop.header).resize(twin.param, type));
    return true;
  }

  private widenTest({ comparison }: Counter): void {
    const { body } = this;
    const { commutative, signed } = OPCODES[body.op(comparison)];
    const operands = body.args(comparison);
    if (
      (!commutative && signed && !this.isSigned) ||
      operands.some((operand) => this.dependence(operand, 0) === undefined)
    )
      return;
    body.setArgs(
      comparison,
      operands.map((operand) => this.widened(operand)),
    );
  }

  /** Nothing if the value's extension cannot be computed from the twin. */
  private dependence(value: Value, depth: number): 'varies' | 'invariant' | undefined {
    const { body, induction } = this;
    if (value === induction.param || value === induction.next) return 'varies';
    if (this.shape.isInvariant(value)) return 'invariant';
    if (
      depth === MAX_DEPTH ||
      !RANGES[body.op(value)] ||
      (body.op(value) === Op.SHL && !body.isSmallConstant(body.arg(value, 1)))
    )
      return undefined;
    if (!body.hasFlag(value, this.isSigned ? Flag.NSW : Flag.NUW) && !this.ranges.of(value)) return undefined;
    const parts = body.args(value).map((operand) => this.dependence(operand, depth + 1));
    return parts.includes(undefined) ? undefined : parts.includes('varies') ? 'varies' : 'invariant';
  }

  private widened(value: Value): Value {
    const { body, emit, shape } = this;
    const known = this.wide.get(value);
    if (known !== undefined) return known;
    const { word } = body.module.layout;
    if (shape.isInvariant(value))
      return emit.at(body.last(shape.preheader)).resize(value, word, this.isSigned);
    // What its range shows not to wrap may still add a negative constant.
    const isByRange = !body.hasFlag(value, this.isSigned ? Flag.NSW : Flag.NUW);
    const [a, b] = body
      .args(value)
      .map((operand) =>
        isByRange && body.isSmallConstant(operand) ? emit.word(body.lowHalf(operand)) : this.widened(operand),
      );
    const wide = emit.at(value).binary(body.op(value), a, b, Flag.NSW | (body.flags(value) & Flag.UNCHECKED));
    this.wide.set(value, wide);
    return wide;
  }
}

/** The extensions, signed or not, that a variable's steps are sure not to disturb. */
function safeKinds(
  shape: LoopShape,
  ranges: Ranges,
  { param, start, next, step }: Induction,
  counter: Counter | undefined,
): boolean[] {
  const { body } = shape;
  if (ranges.of(next)) return [true];
  // Below its bound, a counter cannot be the greatest number, so adding one does not wrap.
  const isBounded =
    counter?.param === param && counter.stride === 1 && counter.ahead === 1 && approachesBound(counter);
  const startsLow = isBounded && (fitsUnsigned(body, start, 30) || isEnteredWithin(shape, counter));
  const neverWraps = (isSigned: boolean): boolean =>
    (startsLow && OPCODES[counter.op].signed === isSigned) ||
    body.hasFlag(next, isSigned ? Flag.NSW : Flag.NUW);
  return [true, false].filter((isSigned) => neverWraps(isSigned) && (isSigned || body.lowHalf(step) > 0));
}

/** Makes narrow induction variables word-sized where they index memory, so that no turn has to extend them. */
export function widenInductions(body: Body): boolean {
  const { word, pointerBytes } = body.module.layout;
  const shapes = pointerBytes === 8 ? shapedLoops(body) : [];
  const emit = new Emitter(body);
  const ranges = new Ranges(body, shapes);
  const isExtension = (inst: Instruction): boolean =>
    (body.op(inst) === Op.SEXT || body.op(inst) === Op.ZEXT) && body.type(inst) === word;
  let changed = false;
  for (const shape of shapes) {
    const extensions = shape.instructions().filter(isExtension);
    for (const param of extensions.length > 0 ? body.params(shape.loop.header).slice() : []) {
      const induction = body.type(param) === Types.i32 ? inductionOf(shape, param) : undefined;
      if (!induction || !body.isSmallConstant(induction.step)) continue;
      const counter = counterOf(shape);
      const widens = (isSigned: boolean): boolean =>
        new Widening(emit, shape, ranges, induction, isSigned).run(extensions, counter);
      changed = safeKinds(shape, ranges, induction, counter).some(widens) || changed;
    }
  }
  return changed;
}
