import type { Body } from './body.js';
import { NONE, type Type, type Value } from './ids.js';
import { byOpcode, isIntComparison, OPCODES, Op, type Opcode } from './opcodes.js';
import { Outcome, type Scalar } from './semantics.js';

/** What an operation gives when its right operand is 0, 1 or all ones, or when both operands are one value. */
type Outcomes = Partial<Record<'zero' | 'one' | 'ones' | 'same', 'left' | 'right' | 'zero'>> & {
  /** Zero on the left gives zero. */
  readonly keepsZero?: boolean;
};

const SHIFT: Outcomes = { zero: 'left', keepsZero: true };
const IDENTITIES = byOpcode<Outcomes>({
  ADD: { zero: 'left' },
  SUB: { zero: 'left', same: 'zero' },
  MUL: { zero: 'right', one: 'left' },
  SDIV: { one: 'left' },
  UDIV: { one: 'left' },
  SREM: { one: 'zero' },
  UREM: { one: 'zero' },
  SHL: SHIFT,
  LSHR: SHIFT,
  ASHR: SHIFT,
  AND: { zero: 'right', ones: 'left', same: 'left' },
  OR: { zero: 'left', ones: 'right', same: 'left' },
  XOR: { zero: 'left', same: 'zero' },
});

/** What an integer or float constant holds. */
export function scalarOf(body: Body, constant: Value): Scalar {
  return body.types.isFloat(body.type(constant)) ? body.floatValue(constant) : body.unsignedValue(constant);
}

/** The constant of a type that holds a scalar. */
export function constantOf(body: Body, type: Type, scalar: Scalar): Value {
  return typeof scalar === 'number' ? body.floatConstant(type, scalar) : body.bigConstant(type, scalar);
}

function evaluated(body: Body, op: Opcode, type: Type, a: Value, b: Value): Value {
  const { evaluate } = OPCODES[op];
  if (!evaluate) return NONE;
  // A number would lose a NaN's payload, and these two must keep it.
  if (op === Op.BITCAST) return body.bigConstant(type, body.unsignedValue(a));
  if (op === Op.FNEG)
    return body.bigConstant(type, body.unsignedValue(a) ^ (1n << BigInt(body.widthOf(type) - 1)));
  const result = evaluate(
    scalarOf(body, a),
    scalarOf(body, b),
    body.widthOf(body.type(a)),
    body.widthOf(type),
  );
  return result === undefined ? NONE : constantOf(body, type, result);
}

function identityOf(body: Body, row: Outcomes, a: Value, b: Value): Outcomes['zero'] {
  if (a === b) return row.same;
  if (row.keepsZero && body.isConstantEqual(a, 0)) return 'left';
  if (!body.isSmallConstant(b)) return undefined;
  const right = body.lowHalf(b);
  if (right === 0) return row.zero;
  if (right === 1) return row.one;
  return right === -1 ? row.ones : undefined;
}

function foldComparison(body: Body, op: Opcode, type: Type, a: Value, b: Value): Value {
  if (a === b) return body.constant(type, (OPCODES[op].outcomes as number) & Outcome.EQUAL ? 1 : 0);
  if (!body.isConstantEqual(b, 0)) return NONE;
  if (op === Op.ULT) return body.constant(type, 0);
  return op === Op.UGE ? body.constant(type, 1) : NONE;
}

/**
 * The value that a scalar operation comes to without a new instruction, or `NONE`. An operation with
 * one operand passes it as both. A commutative one should have its constant on the right.
 */
export function foldOperation(body: Body, op: Opcode, type: Type, a: Value, b: Value): Value {
  if (body.types.isAggregate(type) || body.types.isAggregate(body.type(a))) return NONE;
  if (body.op(a) === Op.CONST && body.op(b) === Op.CONST) return evaluated(body, op, type, a, b);
  if (isIntComparison(op)) return foldComparison(body, op, type, a, b);
  const row = IDENTITIES[op];
  const identity = row && identityOf(body, row, a, b);
  if (identity === undefined) return NONE;
  if (identity === 'zero') return body.constant(type, 0);
  return identity === 'left' ? a : b;
}
