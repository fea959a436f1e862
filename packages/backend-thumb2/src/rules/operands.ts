import type { Reg, Row, Selector } from '@muster/codegen';
import { byOpcode, Op, type Value } from '@muster/core-ir';
import { isModifiedImmediate, type ShiftName, shiftOperand } from '../encoding/operands.js';
import { ASR, type DataProcessing, LSL, LSR, MOV, ROR } from '../instructions/integer.js';

const SHIFT_NAMES = byOpcode<ShiftName>({ SHL: 'lsl', LSHR: 'lsr', ASHR: 'asr' });

/** The number in a constant, or `NaN`, which passes no test. */
export function numberIn({ body }: Selector, value: Value): number {
  return body.op(value) === Op.CONST ? body.lowHalf(value) : Number.NaN;
}

export function isLowMask(value: number): boolean {
  return value > 0 && (value & (value + 1)) === 0;
}

export function isImmediate(s: Selector, value: Value): boolean {
  return s.body.op(value) === Op.CONST && isModifiedImmediate(s.number(value));
}

/** The operand that does a shift or rotation by a constant, or 0 if the value is none. */
function shiftOf(s: Selector, value: Value): number {
  const { body } = s;
  const isRotation =
    body.op(value) === Op.COMMINST && body.intrinsic(value).definition.name === 'muster.rotr';
  const name = isRotation ? 'ror' : SHIFT_NAMES[body.op(value)];
  const amount = name ? numberIn(s, body.arg(value, 1)) : 0;
  return name && amount >= 1 && amount <= 31 ? shiftOperand(name, amount) : 0;
}

/** A shift comes free with its user, so it is worth repeating, but for the 16-bit forms that this rules out. */
export function isFoldableShift(s: Selector, value: Value): boolean {
  return shiftOf(s, value) !== 0 && s.canFold(value, !s.code.optimiseSize);
}

/** The row and the last operands for an instruction whose flexible second operand is `value`. */
export function flexible(s: Selector, rows: DataProcessing, value: Value): [Row, ...number[]] {
  if (isImmediate(s, value)) return [rows.immediate, s.number(value)];
  if (isFoldableShift(s, value)) return [rows.shifted, s.use(s.body.arg(value, 0)), shiftOf(s, value)];
  return [rows.register, s.use(value)];
}

/** The row and the last operands that move a value, with its shift if that is worth doing again. */
export function moveOf(s: Selector, value: Value): [Row, ...number[]] {
  if (!isFoldableShift(s, value)) return flexible(s, MOV, value);
  const shift = shiftOf(s, value);
  return [[LSL, LSR, ASR, ROR][shift & 3].immediate, s.use(s.body.arg(value, 0)), shift >> 2];
}

export function emitFlexible(s: Selector, rows: DataProcessing, leading: readonly Reg[], value: Value): void {
  const [row, ...last] = flexible(s, rows, value);
  s.emitWith(row, [...leading, ...last]);
}

/** Puts a shift on the right, where it can be folded. */
export function commuted(s: Selector, left: Value, right: Value): [Value, Value] {
  const turns = isFoldableShift(s, left) && !isImmediate(s, right) && !isFoldableShift(s, right);
  return turns ? [right, left] : [left, right];
}
