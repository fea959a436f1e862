import type { Body } from '../ir/body.js';
import { constantMember } from '../ir/constants.js';
import { NONE, type Value } from '../ir/ids.js';
import { byOpcode, Op } from '../ir/opcodes.js';

/** The one value among these that is not undefined, or `NONE`. */
function commonValue(body: Body, values: readonly Value[]): Value {
  const defined = new Set(values.filter((value) => body.op(value) !== Op.UNDEF));
  return defined.size === 1 ? [...defined][0] : NONE;
}

/** The scalar that is in every lane of a vector, or `NONE` if there is none to be seen. */
export function splatOf(body: Body, vector: Value): Value {
  const op = body.op(vector);
  if (op === Op.CONST) return constantMember(body, vector, 0);
  if (op === Op.AGGREGATE || op === Op.BUILD) return commonValue(body, body.args(vector));
  if (op !== Op.SHUFFLEVECTOR || !body.isConstant(body.arg(vector, 2))) return NONE;
  const source = body.arg(vector, 0);
  const takesFirst = body.isConstantEqual(splatOf(body, body.arg(vector, 2)), 0);
  const setsFirst = body.op(source) === Op.INSERTELEMENT && body.isConstantEqual(body.arg(source, 1), 0);
  return takesFirst && setsFirst ? body.arg(source, 2) : NONE;
}

/** The small integer that is in every lane of a vector, or that a scalar is. */
export function uniformNumber(body: Body, value: Value): number | undefined {
  const scalar = body.types.isVector(body.type(value)) ? splatOf(body, value) : value;
  return body.isSmallConstant(scalar) ? body.lowHalf(scalar) : undefined;
}

/** The least and the greatest that any lane can be, read as a signed number. */
export type LaneRange = readonly [least: number, greatest: number];

/** `operand` gives an operand's range. A result that does not fit the type says nothing. */
type RangeRule = (operand: (index: number) => LaneRange, bits: number) => LaneRange | undefined;

/** How many values one question may look at. */
const BUDGET = 96;
/** Beyond this a number is not exact. */
const MAX_EXACT = 2 ** 52;

function spanning(...numbers: number[]): LaneRange {
  return [Math.min(...numbers), Math.max(...numbers)];
}

function corners(operate: (a: number, b: number) => number): RangeRule {
  return (operand) => {
    const [a, b] = [operand(0), operand(1)];
    return spanning(...a.flatMap((x) => b.map((y) => operate(x, y))));
  };
}

function ifNotNegative(rule: RangeRule): RangeRule {
  return (operand, bits) => (operand(0)[0] >= 0 && operand(1)[0] >= 0 ? rule(operand, bits) : undefined);
}

/** The smaller bound of the operands that are not negative. */
const belowEither: RangeRule = (operand) => {
  const bounds = [operand(0), operand(1)].map(([least, most]) =>
    least < 0 ? Number.POSITIVE_INFINITY : most,
  );
  return [0, Math.min(...bounds)];
};

function shiftedRight(
  [least, most]: LaneRange,
  [count, longest]: LaneRange,
  bits: number,
): LaneRange | undefined {
  if (count !== longest || count < 0 || count >= bits) return undefined;
  return [Math.floor(least / 2 ** count), Math.floor(most / 2 ** count)];
}

const withinBits = ifNotNegative((operand) => {
  const most = Math.max(operand(0)[1], operand(1)[1]);
  return most < 2 ** 31 ? [0, 2 ** (32 - Math.clz32(most)) - 1] : undefined;
});

const RULES = byOpcode<RangeRule>({
  ADD: corners((a, b) => a + b),
  SUB: corners((a, b) => a - b),
  MUL: corners((a, b) => a * b),
  SHL: (operand, bits) =>
    operand(1)[0] >= 0 && operand(1)[1] < bits ? corners((a, b) => a * 2 ** b)(operand, bits) : undefined,
  LSHR: (operand, bits) =>
    shiftedRight(operand(0)[0] < 0 ? [0, 2 ** bits - 1] : operand(0), operand(1), bits),
  ASHR: (operand, bits) => shiftedRight(operand(0), operand(1), bits),
  UDIV: ifNotNegative((operand) => [0, Math.floor(operand(0)[1] / Math.max(operand(1)[0], 1))]),
  UREM: (operand) => (operand(1)[0] > 0 ? [0, operand(1)[1] - 1] : undefined),
  AND: belowEither,
  OR: withinBits,
  XOR: withinBits,
  TRUNC: (operand) => operand(0),
  SEXT: (operand) => operand(0),
  SELECT: (operand) => spanning(...operand(1), ...operand(2)),
});

const INTRINSIC_RULES: Readonly<Record<string, RangeRule | undefined>> = {
  'muster.smin': corners(Math.min),
  'muster.smax': corners(Math.max),
  'muster.umin': belowEither,
  'muster.umax': ifNotNegative(corners(Math.max)),
  'muster.abs': (operand) => [0, Math.max(...operand(0).map(Math.abs))],
};

function laneBits(body: Body, value: Value): number {
  return body.widthOf(body.types.lane(body.type(value)));
}

class RangeQuery {
  private readonly known = new Map<Value, LaneRange>();
  private left = BUDGET;

  constructor(private readonly body: Body) {}

  of(value: Value): LaneRange {
    const range = this.known.get(value) ?? this.checked(value, this.derived(value));
    this.known.set(value, range);
    return range;
  }

  private checked(value: Value, range: LaneRange | undefined): LaneRange {
    const limit = 2 ** (laneBits(this.body, value) - 1);
    const trusted = Math.min(limit, MAX_EXACT);
    if (range && range[0] >= -trusted && range[1] < trusted) return range;
    return [-limit, limit - 1];
  }

  private derived(value: Value): LaneRange | undefined {
    const { body } = this;
    const op = body.op(value);
    if (op === Op.CONST) return spanning(Number(body.signedValue(value)));
    if (op === Op.AGGREGATE) return spanning(...body.args(value).flatMap((lane) => this.of(lane)));
    if (this.left-- <= 0) return undefined;
    const operand = (index: number): LaneRange => this.of(body.arg(value, index));
    if (op === Op.ZEXT)
      return operand(0)[0] >= 0 ? operand(0) : [0, 2 ** laneBits(body, body.arg(value, 0)) - 1];
    const scalar = op === Op.SHUFFLEVECTOR || op === Op.BUILD ? splatOf(body, value) : NONE;
    if (scalar !== NONE) return this.of(scalar);
    const rule = op === Op.COMMINST ? INTRINSIC_RULES[body.intrinsic(value).definition.name] : RULES[op];
    return rule?.(operand, laneBits(body, value));
  }
}

/** For an integer or a vector of them. */
function laneRange(body: Body, value: Value): LaneRange {
  return new RangeQuery(body).of(value);
}

/** Whether every lane is the zero or sign extension of its low `bits`. */
export function lanesFit(body: Body, value: Value, bits: number, isSigned: boolean): boolean {
  const [least, greatest] = laneRange(body, value);
  const limit = 2 ** (bits - Number(isSigned));
  return least >= (isSigned ? -limit : 0) && greatest < limit;
}

/** A value that is kept between two bounds by minima and maxima. */
export interface Clamp {
  readonly value: Value;
  readonly least: number;
  readonly greatest: number;
}

/** Looks through signed minima and maxima with constants. A bound that is not set is infinite. */
export function clampOf(body: Body, clamped: Value): Clamp {
  let value = clamped;
  const bounds: { least?: number; greatest?: number } = {};
  while (body.op(value) === Op.COMMINST && body.argCount(value) === 2) {
    const { name } = body.intrinsic(value).definition;
    const [inner, bound] = [body.arg(value, 0), uniformNumber(body, body.arg(value, 1))];
    if (bound === undefined) break;
    const isMinimum =
      name === 'muster.smin' || (name === 'muster.umin' && bound >= 0 && laneRange(body, inner)[0] >= 0);
    const side = isMinimum ? 'greatest' : 'least';
    if ((!isMinimum && name !== 'muster.smax') || bounds[side] !== undefined) break;
    bounds[side] = bound;
    value = inner;
  }
  const { least = Number.NEGATIVE_INFINITY, greatest = Number.POSITIVE_INFINITY } = bounds;
  return { value, least, greatest };
}

/** Whether a clamp does just what saturating to that many bits would. */
export function saturatesTo(
  body: Body,
  { value, least, greatest }: Clamp,
  bits: number,
  isSigned: boolean,
): boolean {
  const top = 2 ** (bits - Number(isSigned)) - 1;
  const bottom = isSigned ? -top - 1 : 0;
  const [lowest, highest] = laneRange(body, value);
  const hasBottom = least === bottom || (least <= lowest && lowest >= bottom);
  const hasTop = greatest === top || (greatest >= highest && highest <= top);
  return hasBottom && hasTop && least <= greatest;
}
