import { type Body, type Emitter, Flag, NONE, Op, type Value } from '@muster/core-ir';
import { type Induction, inductionOf } from './induction.js';
import type { LoopShape } from './loop-shape.js';

const MAX_DEPTH = 8;
const MAX_COEFFICIENT = 2 ** 30;

/** An address as `base + Σ invariant × coefficient + induction × factor × scale + offset`, in wrapping words. */
export class AffineAddress {
  /** An invariant pointer; `NONE` if the induction variable is the pointer. */
  base: Value = NONE;
  /** Each with its coefficient. */
  readonly invariants = new Map<Value, number>();
  /** Always set in what `of` gives. */
  induction: Induction | undefined;
  /** An invariant, or `NONE` for 1. */
  factor: Value = NONE;
  /** Bytes for each unit of `induction × factor`. */
  scale = 0;
  /** In bytes. */
  offset = 0;
  private readonly body: Body;

  private constructor(private readonly shape: LoopShape) {
    this.body = shape.body;
  }

  /** Nothing unless the address moves by the same amount in each turn. */
  static of(shape: LoopShape, address: Value): AffineAddress | undefined {
    const affine = new AffineAddress(shape);
    const isSmall = (): boolean =>
      Math.abs(affine.offset) < MAX_COEFFICIENT && Math.abs(affine.scale) < MAX_COEFFICIENT;
    return affine.addPointer(address, 0) && affine.scale !== 0 && isSmall() ? affine : undefined;
  }

  /** The same for addresses that differ only in their offsets. */
  get key(): string {
    const invariants = [...this.invariants].sort((a, b) => a[0] - b[0]).join(' ');
    return `${this.base} ${this.induction?.param} ${this.factor} ${this.scale} ${invariants}`;
  }

  /** How many bytes it moves in each turn, if that is a constant. */
  get stride(): number | undefined {
    const { step } = this.induction as Induction;
    return this.factor === NONE && this.body.isSmallConstant(step)
      ? this.body.lowHalf(step) * this.scale
      : undefined;
  }

  /** `base` and the invariants. */
  emitInvariantPart(emit: Emitter, base: Value = this.base): Value {
    let pointer = base;
    for (const [value, coefficient] of this.invariants)
      pointer = emit.ptrAdd(pointer, emit.withConstant(Op.MUL, value, coefficient));
    return pointer;
  }

  /** The address in the first turn, with some other offset than its own. */
  emitStart(emit: Emitter, offset: number): Value {
    const { start } = this.induction as Induction;
    const moving =
      this.base === NONE
        ? this.emitInvariantPart(emit, start)
        : emit.ptrAdd(this.emitInvariantPart(emit), this.scaled(emit, start));
    return emit.ptrAdd(moving, emit.word(offset));
  }

  /** How many bytes it moves in each turn, constant or not. */
  emitStep(emit: Emitter): Value {
    return this.scaled(emit, (this.induction as Induction).step);
  }

  private scaled(emit: Emitter, value: Value): Value {
    return emit.withConstant(Op.MUL, this.factor === NONE ? value : emit.mul(value, this.factor), this.scale);
  }

  private addPointer(pointer: Value, depth: number): boolean {
    const { body, shape } = this;
    const isStep = body.op(pointer) === Op.PTRADD && depth < MAX_DEPTH;
    if (isStep && (!shape.isInvariant(pointer) || body.isSmallConstant(body.arg(pointer, 1)))) {
      return (
        this.addPointer(body.arg(pointer, 0), depth + 1) &&
        this.addInteger(body.arg(pointer, 1), 1, depth + 1)
      );
    }
    if (!shape.isInvariant(pointer)) return this.addInduction(pointer, NONE, 1);
    const isSymbol = body.op(pointer) === Op.SYMBOL;
    this.base = isSymbol ? body.address(body.symbol(pointer), 0, body.type(pointer)) : pointer;
    this.offset += isSymbol ? body.symbolOffset(pointer) : 0;
    return true;
  }

  private addInduction(param: Value, factor: Value, scale: number): boolean {
    if (this.induction && (this.induction.param !== param || this.factor !== factor)) return false;
    this.induction ??= inductionOf(this.shape, param);
    this.factor = factor;
    this.scale += scale;
    return this.induction !== undefined;
  }

  private addInteger(value: Value, times: number, depth: number): boolean {
    const { body, shape } = this;
    if (Math.abs(times) > MAX_COEFFICIENT) return false;
    if (body.isSmallConstant(value)) {
      this.offset += body.lowHalf(value) * times;
      return Math.abs(this.offset) < MAX_COEFFICIENT;
    }
    const op = body.op(value);
    const isSum = op === Op.ADD || (op === Op.OR && body.hasFlag(value, Flag.EXACT));
    if (
      shape.isInvariant(value) &&
      !(isSum && depth < MAX_DEPTH && body.isSmallConstant(body.arg(value, 1)))
    ) {
      this.invariants.set(value, (this.invariants.get(value) ?? 0) + times);
      return true;
    }
    if (op === Op.PARAM) return this.addInduction(value, NONE, times);
    if (depth >= MAX_DEPTH || body.argCount(value) !== 2) return false;
    const [a, b] = body.args(value);
    if (isSum || op === Op.SUB)
      return this.addInteger(a, times, depth + 1) && this.addInteger(b, isSum ? times : -times, depth + 1);
    if (op === Op.SHL)
      return (
        body.isSmallConstant(b) &&
        body.lowHalf(b) >>> 0 < 31 &&
        this.addInteger(a, times * 2 ** body.lowHalf(b), depth + 1)
      );
    if (op !== Op.MUL) return false;
    if (body.isSmallConstant(b)) return this.addInteger(a, times * body.lowHalf(b), depth + 1);
    return shape.isInvariant(b)
      ? this.addInduction(a, b, times)
      : shape.isInvariant(a) && this.addInduction(b, a, times);
  }
}
