/**
 * C does its arithmetic in `int`, but a register holds four times as many bytes. So an expression whose leaves are all
 * extensions or invariants is done in narrower lanes, where those give the bits that are wanted of it.
 */
import {
  type Body,
  byOpcode,
  constantMember,
  type Emitter,
  Flag,
  NONE,
  Op,
  type Opcode,
  splatOf,
  uniformNumber,
  type Value,
} from '@muster/core-ir';
import { lanesFit } from '@muster/core-ir/internal';
import { intrinsicName } from '../analysis/extrema.js';

/** Emits the narrow form, once it is known that the whole expression has one. */
export type Narrowed = () => Value;

/** `wanted` is how many of the result's low bits must be right. */
type Rule = (narrower: Narrower, value: Value, wanted: number) => Narrowed | undefined;

const MAX_STEPS = 64;

export function laneBits(body: Body, value: Value): number {
  return body.types.bits(body.types.lane(body.type(value)));
}

function once(make: Narrowed): Narrowed {
  let made: Value = NONE;
  return () => {
    made ||= make();
    return made;
  };
}

export class Narrower {
  readonly body: Body;
  /** How many operations and extensions the expressions so far have. */
  size = 0;
  private readonly known = new Map<string, Narrowed | undefined>();

  constructor(
    readonly emit: Emitter,
    readonly bits: number,
  ) {
    this.body = emit.body;
  }

  fits(value: Value, isSigned: boolean): boolean {
    return lanesFit(this.body, value, this.bits, isSigned);
  }

  resize(value: Value, isSigned = false): Value {
    const { types } = this.body;
    return this.emit.resize(value, types.shapedLike(this.body.type(value), types.int(this.bits)), isSigned);
  }

  narrow(value: Value, wanted = this.bits): Narrowed | undefined {
    const key = `${value} ${wanted}`;
    if (!this.known.has(key)) {
      const narrowed =
        this.invariant(value) ??
        (++this.size > MAX_STEPS ? undefined : RULES[this.body.op(value)]?.(this, value, wanted));
      this.known.set(key, narrowed && once(narrowed));
    }
    return this.known.get(key);
  }

  /** All of the values, or nothing. */
  all(values: readonly Value[], wanted: number, make: (...narrowed: Value[]) => Value): Narrowed | undefined {
    const parts = values.map((value) => this.narrow(value, wanted));
    if (parts.includes(undefined)) return undefined;
    return () => make(...parts.map((part) => (part as Narrowed)()));
  }

  private invariant(value: Value): Narrowed | undefined {
    const { body, emit } = this;
    const type = body.types.shapedLike(body.type(value), body.types.int(this.bits));
    const scalar = splatOf(body, value);
    if (scalar !== NONE && body.op(scalar) !== Op.UNDEF) return () => emit.splat(type, this.resize(scalar));
    if (body.op(value) !== Op.AGGREGATE || body.args(value).some((lane) => body.op(lane) !== Op.CONST))
      return undefined;
    return () =>
      body.aggregate(
        type,
        body.args(value).map((_, index) => this.resize(constantMember(body, value, index))),
      );
  }
}

const fromLowBits: Rule = (n, value, wanted) =>
  n.all(n.body.args(value), wanted, (a, b) => n.emit.binary(n.body.op(value), a, b));

const resized: Rule = (n, value, wanted) => {
  const source = n.body.arg(value, 0);
  return laneBits(n.body, source) > n.bits
    ? n.narrow(source, wanted)
    : () => n.resize(source, n.body.op(value) === Op.SEXT);
};

/** An operation with a small constant on the right. `choose` gives its narrow opcode and the bits that it reads. */
function withConstant(
  choose: (n: Narrower, value: Value, constant: number, wanted: number) => [Opcode, number] | undefined,
): Rule {
  return (n, value, wanted) => {
    const constant = uniformNumber(n.body, n.body.arg(value, 1)) ?? -1;
    const [op, read = 0] = (constant >= 0 && choose(n, value, constant, wanted)) || [];
    if (op === undefined) return undefined;
    return n.all([n.body.arg(value, 0)], read, (a) =>
      n.emit.binary(op, a, n.emit.like(a, constant), Flag.UNCHECKED),
    );
  };
}

const shiftedRight = withConstant((n, value, count, wanted) => {
  const operand = n.body.arg(value, 0);
  if (count >= n.bits) return undefined;
  if (n.fits(operand, false)) return [Op.LSHR, n.bits];
  if (n.body.op(value) === Op.ASHR && n.fits(operand, true)) return [Op.ASHR, n.bits];
  return wanted + count <= n.bits ? [Op.LSHR, wanted + count] : undefined;
});

function divided(unsigned: Opcode): Rule {
  return withConstant((n, value, divisor) => {
    const [op, operand] = [n.body.op(value), n.body.arg(value, 0)];
    if (divisor === 0 || !n.fits(n.body.arg(value, 1), true)) return undefined;
    if (n.fits(operand, false)) return [unsigned, n.bits];
    return op !== unsigned && n.fits(operand, true) ? [op, n.bits] : undefined;
  });
}

const extremum: Rule = (n, value) => {
  const [, sign, kind] = /^muster\.([su])(min|max)$/.exec(intrinsicName(n.body, value) ?? '') ?? [];
  const operands = n.body.args(value);
  const allFit = (isSigned: boolean): boolean => operands.every((operand) => n.fits(operand, isSigned));
  if (intrinsicName(n.body, value) === 'muster.abs' && allFit(true))
    return n.all(operands, n.bits, (a) => n.emit.intrinsic('muster.abs', a));
  const narrowSign = sign === 's' && allFit(true) ? 's' : sign && allFit(false) ? 'u' : undefined;
  return (
    narrowSign && n.all(operands, n.bits, (a, b) => n.emit.intrinsic(`muster.${narrowSign}${kind}`, a, b))
  );
};

const RULES = byOpcode<Rule>({
  ADD: fromLowBits,
  SUB: fromLowBits,
  MUL: fromLowBits,
  AND: fromLowBits,
  OR: fromLowBits,
  XOR: fromLowBits,
  ZEXT: resized,
  SEXT: resized,
  TRUNC: resized,
  SHL: withConstant((n, _value, count, wanted) => (count < n.bits ? [Op.SHL, wanted] : undefined)),
  LSHR: shiftedRight,
  ASHR: shiftedRight,
  UDIV: divided(Op.UDIV),
  SDIV: divided(Op.UDIV),
  UREM: divided(Op.UREM),
  SREM: divided(Op.UREM),
  SELECT: (n, value, wanted) =>
    n.all(n.body.args(value, 1), wanted, (a, b) => n.emit.select(n.body.arg(value, 0), a, b)),
  COMMINST: extremum,
});

/** Values that are extensions of lanes with so many bits, as those lanes. */
export function asNarrow(
  emit: Emitter,
  values: readonly Value[],
  bits: number,
  isSigned: boolean,
): Value[] | undefined {
  const narrower = new Narrower(emit, bits);
  if (!values.every((value) => narrower.fits(value, isSigned))) return undefined;
  const parts = values.map((value) => narrower.narrow(value));
  return parts.includes(undefined) ? undefined : parts.map((part) => (part as Narrowed)());
}
