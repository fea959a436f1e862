import { Flag, OPCODES, type Opcode, type OpcodeName } from '@muster/core-ir';

/** What a rule's condition may ask about the values that its pattern matched. */
export interface Facts {
  /** The width of a value. */
  bits(variable: Term): number;
  /** A constant, as an unsigned or a signed number. */
  unsigned(constant: Term): bigint;
  signed(constant: Term): bigint;
  /** A shift count. */
  count(constant: Term): number;
  fitsUnsigned(variable: Term, bits: number): boolean;
  fitsSigned(variable: Term, bits: number): boolean;
  trailingZeros(variable: Term): number;
}

/** One side of a rule, or a part of one. */
export interface Term {
  /** A `count` is a constant below the width of its type. */
  readonly kind: 'value' | 'constant' | 'count' | 'number' | 'operation';
  /** Which variable it is. */
  readonly index: number;
  readonly op: Opcode;
  readonly operands: readonly Term[];
  /** In a pattern, the flags that it must have; in a result, those that it gets. */
  readonly flags: number;
  /** In a pattern: it must have no other user. */
  readonly isSole: boolean;
  /** In a pattern: it may have other users, even if the rule makes several instructions. */
  readonly isShared: boolean;
  /** In a result: a conversion gives this variable's type. */
  readonly typeOf: Term | undefined;
  readonly number: number | ((facts: Facts) => bigint | number);
}

export type Operand = Term | number;

export interface Rule {
  readonly from: Term;
  readonly to: Term;
  readonly when: ((facts: Facts) => boolean) | undefined;
}

const BLANK: Term = {
  kind: 'value',
  index: -1,
  op: 0 as Opcode,
  operands: [],
  flags: 0,
  isSole: false,
  isShared: false,
  typeOf: undefined,
  number: 0,
};

/** Unlike a spread, this gives every term one shape, which the matcher reads much faster. */
export function changed(term: Term, changes: Partial<Term>): Term {
  return Object.assign({}, term, changes);
}

const KINDS = [
  'value',
  'value',
  'value',
  'constant',
  'constant',
  'constant',
  'count',
  'count',
  'value',
] as const;
export const VARIABLE_COUNT: number = KINDS.length;
/** `result` is the value that the rule replaces. */
export const [x, y, z, c, d, e, k, j, result] = KINDS.map(
  (kind, index): Term => changed(BLANK, { kind, index }),
);

function termOf(operand: Operand): Term {
  return typeof operand === 'number' ? changed(BLANK, { kind: 'number', number: operand }) : operand;
}

/** A constant that is worked out from what was matched. */
export function computed(number: (facts: Facts) => bigint | number): Term {
  return changed(BLANK, { kind: 'number', number });
}

/** A term maker for each opcode. A commutative one matches either way round. */
export const T = Object.fromEntries(
  OPCODES.map(({ name, code }) => [
    name,
    (...operands: Operand[]): Term =>
      changed(BLANK, { kind: 'operation', op: code, operands: operands.map(termOf) }),
  ]),
) as { readonly [Name in OpcodeName]: (...operands: Operand[]) => Term };

function flagged(flag: number): (term: Term) => Term {
  return (term) => changed(term, { flags: term.flags | flag });
}

export const nsw = flagged(Flag.NSW);
export const nuw = flagged(Flag.NUW);
export const exact = flagged(Flag.EXACT);
export const nonneg = flagged(Flag.NONNEG);

export function sole(term: Term): Term {
  return changed(term, { isSole: true });
}

export function shared(term: Term): Term {
  return changed(term, { isShared: true });
}

/** An operation of a pattern that is also a variable. */
export function named(variable: Term, operation: Term): Term {
  return changed(operation, { index: variable.index });
}

export function like(variable: Term, conversion: Term): Term {
  return changed(conversion, { typeOf: variable });
}

/** A rewrite of scalar integers. The first that matches is used. */
export function rule(from: Term, to: Operand, when?: Rule['when']): Rule {
  return { from, to: termOf(to), when };
}

export function ones(bits: number): bigint {
  return (1n << BigInt(bits)) - 1n;
}

export function isPowerOfTwo(value: bigint): boolean {
  return value > 0n && (value & (value - 1n)) === 0n;
}

/** How many bits an unsigned number needs. */
export function bitLength(value: bigint): number {
  return value === 0n ? 0 : value.toString(2).length;
}
