import type { CFunction, CFunctions } from './c-library.js';

type Formula = (...args: number[]) => number;

const isNegative = (x: number): boolean => x < 0 || Object.is(x, -0);
const copysign = (x: number, sign: number): number => (isNegative(sign) ? -Math.abs(x) : Math.abs(x));
const rint = (x: number): number =>
  Math.abs(x) >= 2 ** 52 ? x : copysign(Math.abs(x) + 2 ** 52 - 2 ** 52, x);
const preferringNumbers =
  (choose: (a: number, b: number) => number): Formula =>
  (a, b) =>
    Number.isNaN(a) || Number.isNaN(b) ? ([a, b].find((x) => !Number.isNaN(x)) ?? a) : choose(a, b);

const LDEXP_STEP = 1000;

/** In steps, since the power of two alone may be out of range. The short one is first, so only the last can round. */
function ldexp(x: number, exponent: number): number {
  const steps = Math.min(Math.floor(Math.abs(exponent) / LDEXP_STEP), 3);
  let scaled = x * 2 ** (exponent % LDEXP_STEP);
  for (let step = 0; step < steps; step++) scaled *= 2 ** (Math.sign(exponent) * LDEXP_STEP);
  return scaled;
}

const SAME_IN_JAVASCRIPT = [
  'acos',
  'acosh',
  'asin',
  'asinh',
  'atan',
  'atan2',
  'atanh',
  'cbrt',
  'ceil',
  'cos',
  'cosh',
  'exp',
  'expm1',
  'floor',
  'hypot',
  'log',
  'log10',
  'log1p',
  'log2',
  'sin',
  'sinh',
  'sqrt',
  'tan',
  'tanh',
  'trunc',
] as const;

const ON_DOUBLES: Readonly<Record<string, Formula>> = {
  ...Object.fromEntries(SAME_IN_JAVASCRIPT.map((name) => [name, Math[name]])),
  copysign,
  rint,
  nearbyint: rint,
  fabs: Math.abs,
  fmod: (a, b) => a % b,
  fmin: preferringNumbers(Math.min),
  fmax: preferringNumbers(Math.max),
  round: (x) => copysign(Math.round(Math.abs(x)), x),
  exp2: (x) => 2 ** x,
  pow: (x, y) => (x === 1 || (x === -1 && Math.abs(y) === Number.POSITIVE_INFINITY) ? 1 : x ** y),
  ldexp,
};

/** A `float` function is the `double` one, whose result is rounded on its way back. */
const FORMULAS: Readonly<Record<string, Formula>> = {
  ...ON_DOUBLES,
  ...Object.fromEntries(Object.entries(ON_DOUBLES).map(([name, compute]) => [`${name}f`, compute])),
  abs: Math.abs,
};

export const MATHS_FUNCTIONS: CFunctions = Object.fromEntries(
  Object.entries(FORMULAS).map(([name, compute]): [string, CFunction] => [
    name,
    (_c, ...args) => compute(...args),
  ]),
);
