import { type Body, type Emitter, NONE, Op, splatOf, uniformNumber, type Value } from '@muster/core-ir';
import { clampOf, saturatesTo } from '@muster/core-ir/internal';
import { extremumName, intrinsicName, type Ordering, orderingOf } from '../analysis/extrema.js';
import { asNarrow, laneBits } from './narrowing.js';

/** Gives what replaces an instruction on vectors of integers, or nothing. The emitter stands before it. */
export type Idiom = (emit: Emitter, inst: Value) => Value | undefined;

/** A select whose condition holds when `greater` is the greater. */
interface Choice extends Ordering {
  readonly ifGreater: Value;
  readonly ifLesser: Value;
}

/** Tries a select both ways round, since where its condition fails, the other operand is the greater or as great. */
function onChoices(...matches: ((emit: Emitter, choice: Choice) => Value | undefined)[]): Idiom {
  return (emit, select) => {
    const [condition, ifGreater, ifLesser] = emit.body.args(select);
    const ordering = orderingOf(emit.body, condition);
    if (!ordering || !emit.body.types.isVector(emit.body.type(condition))) return undefined;
    const { greater, lesser, isSigned, isStrict } = ordering;
    const opposite = {
      greater: lesser,
      lesser: greater,
      isSigned,
      isStrict: !isStrict,
      ifGreater: ifLesser,
      ifLesser: ifGreater,
    };
    for (const match of matches) {
      const found = match(emit, { ...ordering, ifGreater, ifLesser }) ?? match(emit, opposite);
      if (found !== undefined) return found;
    }
    return undefined;
  };
}

/** Whether a value is one that was compared, perhaps in wider lanes. */
function standsFor(body: Body, value: Value, compared: Value, isSigned: boolean): boolean {
  return (
    value === compared ||
    (body.op(value) === (isSigned ? Op.SEXT : Op.ZEXT) && body.arg(value, 0) === compared)
  );
}

/** The number in every lane, as a comparison reads it. */
function numberIn(body: Body, value: Value, isSigned: boolean): number | undefined {
  const number = uniformNumber(body, value);
  if (number === undefined || number >= 0 || isSigned) return number;
  return laneBits(body, value) <= 32 ? number + 2 ** laneBits(body, value) : undefined;
}

/** For a comparison with a constant on the lesser side: the two limits that divide the numbers as it does. */
function thresholdsOf(body: Body, { lesser, isSigned, isStrict }: Choice): number[] {
  const constant = numberIn(body, lesser, isSigned);
  return constant === undefined ? [] : [constant, constant + (isStrict ? 1 : -1)];
}

function extremum(emit: Emitter, choice: Choice): Value | undefined {
  const { body } = emit;
  const { greater, lesser, ifGreater, ifLesser, isSigned } = choice;
  const isLimit = (value: Value): boolean =>
    standsFor(body, value, lesser, isSigned) ||
    thresholdsOf(body, choice).includes(numberIn(body, value, isSigned) as number);
  // Beside a limit, the compared value may already have been limited on its other side.
  const isKept = (value: Value, limit: Value, isMaximum: boolean): boolean => {
    if (standsFor(body, value, greater, isSigned)) return true;
    if (intrinsicName(body, value) !== extremumName(isSigned, !isMaximum) || body.arg(value, 0) !== greater)
      return false;
    const [own, other] = [limit, body.arg(value, 1)].map(
      (each) => numberIn(body, each, isSigned) ?? Number.NaN,
    );
    return isMaximum ? own <= other : own >= other;
  };
  if (isLimit(ifLesser) && isKept(ifGreater, ifLesser, true))
    return emit.intrinsic(extremumName(isSigned, true), ifGreater, ifLesser);
  if (isLimit(ifGreater) && isKept(ifLesser, ifGreater, false))
    return emit.intrinsic(extremumName(isSigned, false), ifLesser, ifGreater);
  return undefined;
}

function absolute(emit: Emitter, choice: Choice): Value | undefined {
  const { body } = emit;
  const { greater, ifGreater, ifLesser, isSigned } = choice;
  const isNegation =
    body.op(ifLesser) === Op.SUB &&
    body.isConstantEqual(body.arg(ifLesser, 0), 0) &&
    body.arg(ifLesser, 1) === greater;
  const testsSign = isSigned && thresholdsOf(body, choice).includes(0);
  return testsSign && isNegation && ifGreater === greater ? emit.intrinsic('muster.abs', greater) : undefined;
}

function isDifference(body: Body, value: Value, a: Value, b: Value, isSigned: boolean): boolean {
  return (
    body.op(value) === Op.SUB &&
    standsFor(body, body.arg(value, 0), a, isSigned) &&
    standsFor(body, body.arg(value, 1), b, isSigned)
  );
}

function emitDistance(emit: Emitter, [a, b]: readonly Value[], isSigned: boolean, like: Value): Value {
  const [greatest, least] = [true, false].map((isMaximum) =>
    emit.intrinsic(extremumName(isSigned, isMaximum), a, b),
  );
  return emit.resize(emit.sub(greatest, least), emit.body.type(like));
}

function distance(
  emit: Emitter,
  { greater, lesser, ifGreater, ifLesser, isSigned }: Choice,
): Value | undefined {
  const { body } = emit;
  const fits =
    isDifference(body, ifGreater, greater, lesser, isSigned) &&
    isDifference(body, ifLesser, lesser, greater, isSigned);
  return fits ? emitDistance(emit, [greater, lesser], isSigned, ifGreater) : undefined;
}

/** The constant that a value adds to another, as an unsigned number. */
function addedTo(body: Body, value: Value, base: Value): number {
  const isSum = body.op(value) === Op.ADD && body.arg(value, 0) === base;
  return (isSum ? numberIn(body, body.arg(value, 1), false) : undefined) ?? Number.NaN;
}

function saturating(emit: Emitter, choice: Choice): Value | undefined {
  const { body } = emit;
  const { greater, lesser, ifGreater, ifLesser, isSigned } = choice;
  if (isSigned || body.type(greater) !== body.type(ifGreater) || laneBits(body, greater) > 16)
    return undefined;
  const [thresholds, modulus] = [thresholdsOf(body, choice), 2 ** laneBits(body, greater)];
  if (
    uniformNumber(body, ifGreater) === -1 &&
    thresholds.includes(modulus - 1 - addedTo(body, ifLesser, greater))
  )
    return emit.intrinsic('muster.uadd.sat', greater, body.arg(ifLesser, 1));
  if (!body.isConstantEqual(ifLesser, 0)) return undefined;
  if (isDifference(body, ifGreater, greater, lesser, false))
    return emit.intrinsic('muster.usub.sat', greater, lesser);
  const taken = modulus - addedTo(body, ifGreater, greater);
  return taken < modulus && thresholds.includes(taken)
    ? emit.intrinsic('muster.usub.sat', greater, emit.like(greater, taken))
    : undefined;
}

/** A sum to which some lanes add nothing need not wait for the choice. */
const conditionalSum: Idiom = (emit, select) => {
  const { body } = emit;
  const [condition, ...ways] = body.args(select);
  const adding = ways.findIndex(
    (way, index) =>
      body.op(way) === Op.ADD && body.hasOneUse(way) && body.args(way).includes(ways[1 - index]),
  );
  if (adding < 0) return undefined;
  const [sum, kept] = [ways[adding], ways[1 - adding]];
  const terms = [body.arg(sum, Number(body.arg(sum, 0) === kept)), emit.like(sum, 0)];
  return emit.add(kept, emit.select(condition, terms[adding], terms[1 - adding]));
};

const chosen = onChoices(extremum, absolute, distance, saturating);

export const selectIdiom: Idiom = (emit, select) => chosen(emit, select) ?? conditionalSum(emit, select);

/** The magnitude of the difference of two narrower numbers fits their own width. */
export const absoluteIdiom: Idiom = (emit, inst) => {
  const { body } = emit;
  const difference = body.arg(inst, 0);
  if (intrinsicName(body, inst) !== 'muster.abs' || body.op(difference) !== Op.SUB) return undefined;
  for (let bits = 8; bits < laneBits(body, inst); bits *= 2) {
    for (const isSigned of [false, true]) {
      const operands = asNarrow(emit, body.args(difference), bits, isSigned);
      if (operands) return emitDistance(emit, operands, isSigned, inst);
    }
  }
  return undefined;
};

function saturatedSum(emit: Emitter, value: Value, bits: number): Value | undefined {
  const { body } = emit;
  const clamp = clampOf(body, value);
  const op = body.op(clamp.value);
  if (clamp.value === value || (op !== Op.ADD && op !== Op.SUB)) return undefined;
  const isSigned = [false, true].find((each) => saturatesTo(body, clamp, bits, each));
  const operands =
    isSigned === undefined ? undefined : asNarrow(emit, body.args(clamp.value), bits, isSigned);
  return (
    operands &&
    emit.intrinsic(`muster.${isSigned ? 's' : 'u'}${op === Op.ADD ? 'add' : 'sub'}.sat`, ...operands)
  );
}

function termsOf(body: Body, sum: Value, depth: number): Value[] {
  return body.op(sum) === Op.ADD && depth > 0
    ? body.args(sum).flatMap((term) => termsOf(body, term, depth - 1))
    : [sum];
}

function average(emit: Emitter, value: Value, bits: number): Value | undefined {
  const { body } = emit;
  const halves =
    (body.op(value) === Op.LSHR || body.op(value) === Op.ASHR) &&
    uniformNumber(body, body.arg(value, 1)) === 1;
  const terms = halves ? termsOf(body, body.arg(value, 0), 2) : [];
  const one = terms.findIndex((term) => uniformNumber(body, term) === 1);
  const operands =
    terms.length === 3 && one >= 0 ? asNarrow(emit, terms.toSpliced(one, 1), bits, false) : undefined;
  return operands && emit.intrinsic('muster.uavg', ...operands);
}

/** What is done in wider lanes only so as not to overflow. */
export const truncationIdiom: Idiom = (emit, inst) => {
  const { body } = emit;
  const [value, bits] = [body.arg(inst, 0), laneBits(body, inst)];
  if ((bits !== 8 && bits !== 16) || laneBits(body, value) < 2 * bits) return undefined;
  return saturatedSum(emit, value, bits) ?? average(emit, value, bits);
};

/** A condition is all ones in a register, so to count it is to subtract it. */
export const countingIdiom: Idiom = (emit, sum) => {
  const { body } = emit;
  const place = body.args(sum).findIndex((term) => conditionCounted(body, term) !== NONE);
  if (place < 0) return undefined;
  const conditions = conditionCounted(body, body.arg(sum, place));
  return emit.sub(body.arg(sum, 1 - place), emit.convert(Op.SEXT, body.type(sum), conditions));
};

/** The conditions of which a value is 1 where they hold and 0 elsewhere, or `NONE`. */
export function conditionCounted(body: Body, value: Value): Value {
  const isChoice =
    body.op(value) === Op.SELECT &&
    body.isConstantEqual(splatOf(body, body.arg(value, 1)), 1) &&
    body.isConstantEqual(body.arg(value, 2), 0);
  if (!isChoice && body.op(value) !== Op.ZEXT) return NONE;
  const conditions = body.arg(value, 0);
  return body.types.isVector(body.type(conditions)) && laneBits(body, conditions) === 1 ? conditions : NONE;
}
