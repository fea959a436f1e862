/** What each kind of x86 instruction leaves in the flags. */
import { type Emitter, Op, Types, type Value } from '@muster/core-ir';
import type { Flags } from '../lower/flags.js';

export type FlagRule = (emit: Emitter, a: Value, b: Value, result: Value) => Flags;

function isZero(emit: Emitter, value: Value): Value {
  return emit.compare(Op.EQ, value, emit.like(value, 0));
}

function isNegative(emit: Emitter, value: Value): Value {
  return emit.compare(Op.SLT, value, emit.like(value, 0));
}

export function ofComparison(emit: Emitter, a: Value, b: Value): Flags {
  return {
    equal: () => emit.compare(Op.EQ, a, b),
    less: () => emit.compare(Op.SLT, a, b),
    lessOrEqual: () => emit.compare(Op.SLE, a, b),
    below: () => emit.compare(Op.ULT, a, b),
    belowOrEqual: () => emit.compare(Op.ULE, a, b),
    overflow: () => isNegative(emit, emit.and(emit.xor(a, b), emit.xor(a, emit.sub(a, b)))),
  };
}

/** An unordered pair sets the zero and carry flags. Sign and overflow are always clear. */
export function ofFloatComparison(emit: Emitter, a: Value, b: Value): Flags {
  const equal = (): Value => emit.compare(Op.FUEQ, a, b);
  const never = (): Value => emit.body.constant(Types.i1, 0);
  return {
    equal,
    less: never,
    lessOrEqual: equal,
    below: () => emit.compare(Op.FULT, a, b),
    belowOrEqual: () => emit.compare(Op.FULE, a, b),
    overflow: never,
  };
}

export const ofSum: FlagRule = (emit, a, b, sum) => {
  const equal = (): Value => isZero(emit, sum);
  const below = (): Value => emit.compare(Op.ULT, sum, a);
  const overflow = (): Value => isNegative(emit, emit.and(emit.xor(a, sum), emit.xor(b, sum)));
  const less = (): Value => emit.xor(isNegative(emit, sum), overflow());
  return {
    equal,
    less,
    lessOrEqual: () => emit.or(less(), equal()),
    below,
    belowOrEqual: () => emit.or(below(), equal()),
    overflow,
  };
};

export const ofLogic: FlagRule = (emit, _a, _b, result) => ofComparison(emit, result, emit.like(result, 0));

export const ofShift: FlagRule = (emit, _a, _b, result) => ({ equal: () => isZero(emit, result) });

export const ofProduct: FlagRule = (emit, a, b, product) => {
  const wide = (value: Value): Value => emit.resize(value, Types.i64, true);
  const overflow = (): Value => emit.compare(Op.NE, emit.mul(wide(a), wide(b)), wide(product));
  return { below: overflow, overflow };
};

export function withoutCarry(rule: FlagRule): FlagRule {
  return (...operands) => {
    const { below: _below, belowOrEqual: _belowOrEqual, ...rest } = rule(...operands);
    return rest;
  };
}
