import { type Body, OPCODES, Op, type Opcode, type OpcodeName, type Type, type Value } from '@muster/core-ir';
import type { Reg } from '../machine/registers.js';
import type { Selector } from './selector.js';

const CAPTURE_NAMES = ['x', 'y', 'z', 'w', 'k', 'j'] as const;
export type CaptureName = (typeof CAPTURE_NAMES)[number];

/** What a pattern matched. The matcher reuses the object, so a rule must not keep it. */
export type Match = Record<CaptureName, Value> & {
  root: Value;
  /** Where the root's result goes, if it has exactly one. Not yet set for a rule's condition. */
  out: Reg;
};

/** A test of a value that a pattern has matched. */
export type ValueTest = (selector: Selector, value: Value) => boolean;

/** A tree of operations that a rule matches. */
export interface Pattern {
  /** Any value matches if there is none. */
  readonly op?: Opcode;
  readonly intrinsic?: string;
  /** Operands beyond these are not looked at. */
  readonly operands?: readonly Pattern[];
  /** A name that stands twice in a pattern matches one value twice. */
  readonly capture?: CaptureName;
  readonly type?: Type;
  readonly test?: ValueTest;
  /** A test that needs only the instruction, so the legaliser can ask it too. */
  readonly property?: (body: Body, value: Value) => boolean;
  /** The operation may have other users. Without this it matches only where folding it removes it. */
  readonly shared?: boolean;
}

/** Patterns that match any value and name it. */
export const captures = Object.fromEntries(CAPTURE_NAMES.map((capture) => [capture, { capture }])) as {
  readonly [Name in CaptureName]: Pattern;
};

/** A pattern maker for each opcode: `P.ADD(x, P.SHL(y, constant(k)))`. Commutative ones match either way round. */
export const P = Object.fromEntries(
  OPCODES.map(({ name, code }) => [name, (...operands: Pattern[]): Pattern => ({ op: code, operands })]),
) as { readonly [Name in OpcodeName]: (...operands: Pattern[]) => Pattern };

/** Matches a call of the intrinsic of that name. */
export function intrinsic(name: string, ...operands: Pattern[]): Pattern {
  return { op: Op.COMMINST, intrinsic: name, operands };
}

/** An integer that fits 32 signed bits and passes a test. `Selector.number` reads it. */
export function constant(name: Pattern, accepts: (value: number) => boolean = () => true): Pattern {
  const test: ValueTest = ({ body }, value) => body.isSmallConstant(value) && accepts(body.lowHalf(value));
  return { ...name, op: Op.CONST, test };
}

/** Matches just this integer. */
export function exactly(expected: number): Pattern {
  return constant({}, (value) => value === expected);
}

/** Matches as `pattern` does, and captures the value under `name`. */
export function named(name: Pattern, pattern: Pattern): Pattern {
  return { ...pattern, capture: name.capture };
}

/** Matches only a value of this type. */
export function typed(type: Type, pattern: Pattern): Pattern {
  return { ...pattern, type };
}

/** Matches only a value that passes a test too. */
export function where(pattern: Pattern, test: ValueTest): Pattern {
  const earlier = pattern.test;
  return {
    ...pattern,
    property: undefined,
    test: earlier ? (s, value) => earlier(s, value) && test(s, value) : test,
  };
}

/** As `where`, for a test of the instruction alone. An operation that passes it is not expanded. */
export function having(pattern: Pattern, property: (body: Body, value: Value) => boolean): Pattern {
  return {
    ...where(pattern, ({ body }, value) => property(body, value)),
    property: pattern.test ? undefined : property,
  };
}

/** Lets an operation match though it has other users, for which it is computed again. */
export function shared(pattern: Pattern): Pattern {
  return { ...pattern, shared: true };
}

/** Emits the machine instructions for a match. */
export type Emit = (selector: Selector, match: Match) => unknown;
/** Says whether a rule whose pattern has matched applies. */
export type Condition = (selector: Selector, match: Match) => boolean;

/** A pattern and what to emit for it, as `rule` makes them. */
export interface Rule {
  readonly type: Type;
  readonly pattern: Pattern;
  readonly emit: Emit;
  readonly when: Condition | undefined;
}

/**
 * A selection rule. `type` is the root's controlling type: the operands' for a comparison, the value's for a
 * store, the first type argument for an intrinsic, `void` for a branch, and otherwise the first result's.
 * The first rule that matches wins, so list the special before the general.
 */
export function rule(type: Type, pattern: Pattern, emit: Emit, when?: Condition): Rule {
  return { type, pattern, emit, when };
}
