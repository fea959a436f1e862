/** What the instructions do to one float, given and returned as its pattern. From Intel's manual, volume 2. */
import { Op, type Opcode, type Term, Types } from '@muster/core-ir';
import type { Format } from './format.js';
import { Mode, subtract } from './rounding.js';

/** `control` is the instruction's immediate, if it has one. One with a single source reads `b`. */
export type Meaning = (format: Format, control: number, a: Term, b: Term) => Term;

/** The second operand, unless the first is strictly beyond it. */
export function extremum(prefersFirst: Opcode): Meaning {
  return (format, _control, a, b) => format.float(a).compare(prefersFirst, format.float(b)).pick(a, b);
}

const TO_INTEGER = ['rint', 'floor', 'ceil', 'trunc'];
const USES_CURRENT_MODE = 4;

function modeIn(control: number): Mode {
  return control & USES_CURRENT_MODE ? Mode.Nearest : control & 3;
}

/** Keeps as many bits after the point as the control's upper half says. */
export const roundToScale: Meaning = (format, control, _a, x) => {
  const kept = control >> 4;
  const whole = format.apply(
    TO_INTEGER[modeIn(control)],
    format.operate(Op.FMUL, x, x.like(format.twoTo(kept))),
  );
  const rounded = format.operate(Op.FMUL, whole, x.like(format.twoTo(-kept))).or(format.sign(x));
  const hasFraction = format.magnitude(x).below(format.twoTo(format.fractionBits));
  return format.withNans(hasFraction.pick(rounded, x), x);
};

/** What `roundToScale` drops. */
export const reduce: Meaning = (format, control, a, x) => {
  const rest = subtract(format, modeIn(control), x, roundToScale(format, control, a, x));
  return format.isInfinite(x).pick(x.like(0), rest);
};

const RANGE = { maximum: 1, byMagnitude: 2 };

/** A minimum or maximum in which -0 is below +0 and a quiet NaN loses, with a choice of sign. */
export const range: Meaning = (format, control, a, b) => {
  const byValue = (x: Term): Term => x.xor(x.signMask().shr(1));
  const byMagnitude = (x: Term): Term => x.shl(1).or(x.shr(format.bits - 1).xor(1));
  const isBelow =
    control & RANGE.byMagnitude ? byMagnitude(a).below(byMagnitude(b)) : byValue(a).signedBelow(byValue(b));
  const extreme = control & RANGE.maximum ? isBelow.pick(b, a) : isBelow.pick(a, b);
  const chosen = format.isNan(b).pick(a, format.isNan(a).pick(b, extreme));
  const signs = [format.sign(a), format.sign(chosen), 0n, format.signBit];
  const signed = format.magnitude(chosen).or(signs[control >> 2]);
  const isSignalling = (x: Term): Term => format.isNan(x).and(x.and(format.quietBit).equals(0));
  return [a, b].reduceRight((later, x) => isSignalling(x).pick(x.or(format.quietBit), later), signed);
};

const MANTISSA = { dropsSign: 4, refusesNegative: 8 };

/** The significand, scaled into [1, 2), [1/2, 2), [1/2, 1) or [3/4, 3/2). */
export const mantissa: Meaning = (format, control, _a, x) => {
  const { digits, power } = format.scaled(x);
  const shift = digits
    .or(1)
    .leadingZeros()
    .minus(2 * format.bits - 1 - format.fractionBits);
  const fraction = digits
    .to(format.pattern)
    .shl(shift)
    .and(format.hiddenBit - 1n);
  const isOddPower = power.plus(format.fractionBits).minus(shift).to(Types.i1);
  const isHalved = [isOddPower.like(0), isOddPower, isOddPower.like(1), fraction.atLeast(format.quietBit)];
  const ordinary = fraction.or(isHalved[control & 3].pick(x.like(format.twoTo(-1)), format.twoTo(0)));
  const magnitude = format
    .isZero(x)
    .or(format.isInfinite(x))
    .pick(x.like(format.twoTo(0)), ordinary);
  const signed = control & MANTISSA.dropsSign ? magnitude : magnitude.or(format.sign(x));
  const isRefused = control & MANTISSA.refusesNegative ? x.above(format.signBit) : isOddPower.like(0);
  return format.withNans(isRefused.pick(x.like(format.indefinite), signed), x);
};

/** The estimates are worked out in full, which is within any of their bounds. */
export const reciprocal: Meaning = (format, _control, _a, x) =>
  format.withNans(format.operate(Op.FDIV, x.like(format.twoTo(0)), x), x);

/** In double precision, since two roundings of a single would be beyond the 28-bit form's bound. */
export const reciprocalRoot: Meaning = (format, _control, _a, x) => {
  const double = format.types.shapedLike(format.type, Types.f64);
  const one = format.float(x.like(format.twoTo(0))).cast(Op.FPEXT, double);
  const quotient = one.operate(Op.FDIV, format.float(x).cast(Op.FPEXT, double).apply('muster.sqrt'));
  return format.withNans(format.patternOf(quotient.cast(Op.FPTRUNC, format.type)), x);
};

/** The 28-bit estimates read and write subnormal numbers as zeros. */
export function withoutSubnormals(meaning: Meaning): Meaning {
  return (format, control, a, x) => {
    const flushed = (y: Term): Term => format.magnitude(y).below(format.hiddenBit).pick(format.sign(y), y);
    return flushed(meaning(format, control, a, flushed(x)));
  };
}
