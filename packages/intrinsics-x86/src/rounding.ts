/**
 * Arithmetic under a rounding mode that the machine is not in. The ordinary operation gives the nearest float, which
 * is at most one step from the wanted one. An exact comparison tells on which side of it the true result lies, and a
 * step of the pattern by one, which crosses exponents and reaches infinity by itself, does the rest.
 */
import { Op, type Term, Types } from '@muster/core-ir';
import type { Format, Scaled } from './format.js';

/** As the instructions number them. */
export enum Mode {
  Nearest,
  Down,
  Up,
  TowardZero,
}

export type Rounded = (format: Format, mode: Mode, a: Term, b: Term) => Term;

/** How the true magnitude compares with that of the nearest float. */
interface Excess {
  readonly isLarger: Term;
  readonly isSmaller: Term;
}

/** Below the power of any number that is not zero. */
const POWER_OF_ZERO = -100_000;

function normalised({ digits, power }: Scaled): Scaled {
  const shift = digits.or(1).leadingZeros();
  return { digits: digits.shl(shift), power: digits.differs(0).pick(power.minus(shift), POWER_OF_ZERO) };
}

function compare(first: Scaled, second: Scaled): Excess {
  const [a, b] = [normalised(first), normalised(second)];
  const isBelow = (x: Scaled, y: Scaled): Term =>
    x.power.equals(y.power).pick(x.digits.below(y.digits), x.power.signedBelow(y.power));
  return { isLarger: isBelow(b, a), isSmaller: isBelow(a, b) };
}

function times(a: Scaled, b: Scaled): Scaled {
  return { digits: a.digits.times(b.digits), power: a.power.plus(b.power) };
}

/** `isOrdinary` is false where the operands alone decide the result, so that it is exact. */
function corrected(format: Format, mode: Mode, nearest: Term, isOrdinary: Term, excess: () => Excess): Term {
  if (mode === Mode.Nearest) return nearest;
  const { isLarger, isSmaller } = excess();
  const isNegative = format.isNegative(nearest);
  const goesOutward = {
    [Mode.Down]: isNegative,
    [Mode.Up]: isNegative.xor(1),
    [Mode.TowardZero]: isNegative.like(0),
  };
  const outward = nearest.plus(isLarger.and(format.isFinite(nearest)).to(format.pattern));
  const inward = nearest.minus(isSmaller.or(format.isInfinite(nearest)).to(format.pattern));
  return isOrdinary.pick(goesOutward[mode].pick(outward, inward), nearest);
}

/** With the larger operand first, Dekker's two subtractions give the rounding error exactly. */
function sumExcess(format: Format, a: Term, b: Term, sum: Term): Excess {
  const isSwapped = format.magnitude(a).below(format.magnitude(b));
  const [large, small] = [isSwapped.pick(b, a), isSwapped.pick(a, b)];
  const error = format.operate(Op.FSUB, small, format.operate(Op.FSUB, sum, large));
  const isInexact = format.magnitude(error).differs(0);
  const isOpposite = format.isNegative(error.xor(sum));
  return { isLarger: isInexact.and(isOpposite.xor(1)), isSmaller: isInexact.and(isOpposite) };
}

function sumOf(format: Format, mode: Mode, a: Term, b: Term): Term {
  const nearest = format.operate(Op.FADD, a, b);
  const areFinite = format.isFinite(a).and(format.isFinite(b));
  const sum = corrected(format, mode, nearest, areFinite, () => sumExcess(format, a, b, nearest));
  return mode === Mode.Down ? format.isZero(nearest).pick(format.sign(a.or(b)), sum) : sum;
}

export const add: Rounded = (format, mode, a, b) => format.withNans(sumOf(format, mode, a, b), a, b);

export const subtract: Rounded = (format, mode, a, b) =>
  format.withNans(sumOf(format, mode, a, b.xor(format.signBit)), a, b);

export const multiply: Rounded = (format, mode, a, b) => {
  const nearest = format.operate(Op.FMUL, a, b);
  const excess = (): Excess => compare(times(format.scaled(a), format.scaled(b)), format.scaled(nearest));
  const areFinite = format.isFinite(a).and(format.isFinite(b));
  return format.withNans(corrected(format, mode, nearest, areFinite, excess), a, b);
};

export const divide: Rounded = (format, mode, a, b) => {
  const nearest = format.operate(Op.FDIV, a, b);
  const excess = (): Excess => compare(format.scaled(a), times(format.scaled(nearest), format.scaled(b)));
  const isOrdinary = format.isFinite(a).and(format.isFinite(b)).and(format.magnitude(b).differs(0));
  return format.withNans(corrected(format, mode, nearest, isOrdinary, excess), a, b);
};

/** Of the second operand, as in the instruction. */
export const squareRoot: Rounded = (format, mode, _a, x) => {
  const nearest = format.apply('sqrt', x);
  const excess = (): Excess =>
    compare(format.scaled(x), times(format.scaled(nearest), format.scaled(nearest)));
  return format.withNans(corrected(format, mode, nearest, x.below(format.infinity), excess), x);
};

export const fromInteger: Rounded = (format, mode, _a, integer) => {
  const nearest = format.patternOf(integer.cast(Op.SITOFP, format.type));
  const digits = integer.negatedIf(integer.signMask()).to(format.wide);
  const excess = (): Excess =>
    compare({ digits, power: integer.like(0).to(Types.i32) }, format.scaled(nearest));
  return corrected(format, mode, nearest, integer.differs(0), excess);
};
