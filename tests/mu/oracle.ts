/** What the x86 manual says that each instruction does. */
const unsigned = (n) => n >>> 0;

function flagsOf(exact, carry) {
  const result = Number(BigInt.asIntN(32, exact));
  return { result, zero: result === 0, sign: result < 0, overflow: BigInt(result) !== exact, carry };
}

const add = (a, b) => flagsOf(BigInt(a) + BigInt(b), unsigned(a) + unsigned(b) >= 2 ** 32);
const subtract = (a, b) => flagsOf(BigInt(a) - BigInt(b), unsigned(a) < unsigned(b));
const logic = (compute) => (a, b) => flagsOf(BigInt(compute(a, b)), false);

function multiply(a, b) {
  const flags = flagsOf(BigInt(a) * BigInt(b), false);
  return { ...flags, carry: flags.overflow };
}

export const INTEGER = {
  add,
  subtract,
  multiply,
  and: logic((a, b) => a & b),
  or: logic((a, b) => a | b),
  xor: logic((a, b) => a ^ b),
  not: logic((a) => ~a),
  negate: (a) => subtract(0, a),
  increment: (a) => add(a, 1),
  decrement: (a) => subtract(a, 1),
  'shift-left': logic((a, b) => a << b),
  'shift-right': logic((a, b) => (a >>> b) | 0),
  'shift-right-signed': logic((a, b) => a >> b),
};

export function compareFloats(a, b) {
  return { zero: !(a < b || a > b), carry: !(a >= b), sign: false, overflow: false };
}

const less = (f) => f.sign !== f.overflow;
const UNSIGNED = {
  '<': (f) => f.carry,
  '>=': (f) => !f.carry,
  '<=': (f) => f.carry || f.zero,
  '>': (f) => !f.carry && !f.zero,
};

export const CONDITIONS = {
  '=': (f) => f.zero,
  '!=': (f) => !f.zero,
  '<': less,
  '>=': (f) => !less(f),
  '<=': (f) => less(f) || f.zero,
  '>': (f) => !less(f) && !f.zero,
  carry: (f) => f.carry,
  'not-carry': (f) => !f.carry,
  overflow: (f) => f.overflow,
  'not-overflow': (f) => !f.overflow,
  ...Object.fromEntries(
    ['addr', 'float'].flatMap((kind) =>
      Object.entries(UNSIGNED).map(([word, holds]) => [kind + word, holds]),
    ),
  ),
};

export const FLOAT = {
  add: (a, b) => a + b,
  subtract: (a, b) => a - b,
  multiply: (a, b) => a * b,
  divide: (a, b) => a / b,
  min: (a, b) => (a < b ? a : b),
  max: (a, b) => (a > b ? a : b),
  copy: (_a, b) => b,
  reciprocal: (_a, b) => 1 / b,
  'square-root': (_a, b) => Math.sqrt(b),
  'inverse-square-root': (_a, b) => 1 / Math.fround(Math.sqrt(b)),
};

const toInteger = (whole) => (Math.abs(whole) < 2 ** 31 ? whole | 0 : -(2 ** 31));

export const FROM_FLOAT = {
  truncate: (x) => toInteger(Math.trunc(x)),
  convert: (x) => toInteger(Math.abs(x % 1) === 0.5 ? 2 * Math.round(x / 2) : Math.round(x)),
};
