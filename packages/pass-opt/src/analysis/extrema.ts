import { type Body, isIntComparison, OPCODES, Op, Outcome, type Value } from '@muster/core-ir';

/** An ordering comparison of integers, read so that it holds when `greater` is the greater. */
export interface Ordering {
  readonly greater: Value;
  readonly lesser: Value;
  readonly isSigned: boolean;
  readonly isStrict: boolean;
}

export function orderingOf(body: Body, condition: Value): Ordering | undefined {
  const { code, commutative, outcomes = 0, signed } = OPCODES[body.op(condition)];
  if (!isIntComparison(code) || commutative) return undefined;
  const [greater, lesser] =
    outcomes & Outcome.GREATER ? body.args(condition) : body.args(condition).reverse();
  return { greater, lesser, isSigned: signed, isStrict: !(outcomes & Outcome.EQUAL) };
}

export function extremumName(isSigned: boolean, isMaximum: boolean): string {
  return `muster.${isSigned ? 's' : 'u'}${isMaximum ? 'max' : 'min'}`;
}

export function intrinsicName(body: Body, value: Value): string | undefined {
  return body.op(value) === Op.COMMINST ? body.intrinsic(value).definition.name : undefined;
}

/** The intrinsic that a select is, if it chooses between the two integers that its condition compares. */
export function selectedExtremum(body: Body, select: Value): string | undefined {
  const [condition, ifTrue, ifFalse] = body.args(select);
  const ordering = body.op(select) === Op.SELECT ? orderingOf(body, condition) : undefined;
  if (!ordering) return undefined;
  const { greater, lesser, isSigned } = ordering;
  if (ifTrue === greater && ifFalse === lesser) return extremumName(isSigned, true);
  return ifTrue === lesser && ifFalse === greater ? extremumName(isSigned, false) : undefined;
}
