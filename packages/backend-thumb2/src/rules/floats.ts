import {
  captures,
  intrinsic,
  type Match,
  P,
  type Pattern,
  type Row,
  type Rule,
  rule,
  type Selector,
  typed,
} from '@muster/codegen';
import { type Type, Types } from '@muster/core-ir';
import { encodingOf } from '../encoding/instruction.js';
import type { FloatUnit } from '../hardware/cpus.js';
import { S } from '../hardware/registers.js';
import {
  F32,
  F64,
  type FloatRows,
  VMOV_FROM_DOUBLE,
  VMOV_FROM_SINGLE,
  VMOV_TO_DOUBLE,
  VMOV_TO_SINGLE,
} from '../instructions/float.js';
import { LOAD_DOUBLE, LOAD_SINGLE } from '../instructions/labels.js';
import { floatAccessRules } from './memory.js';

const { x, y, z } = captures;
const { i32, f32, f64 } = Types;

function onRegisters(type: Type, pattern: Pattern, row: Row): Rule {
  return rule(type, pattern, (s, m) => {
    const operands = [m.x, m.y].slice(0, row.operands.length - 1);
    s.emit(row, m.out, ...operands.map((operand) => s.use(operand)));
  });
}

function loadConstant(s: Selector, { root, out }: Match, rows: FloatRows): void {
  const [low, high] = [s.body.lowHalf(root), s.body.highHalf(root)];
  const [top, rest] = rows === F32 ? [low, 0] : [high, low];
  if (rest === 0 && encodingOf(rows.moveImmediate).size([S[0], top]) > 0)
    s.emit(rows.moveImmediate, out, top);
  else if (rows === F32) s.emit(LOAD_SINGLE, out, low, 0, 0);
  else s.emit(LOAD_DOUBLE, out, low, high, 0);
}

function accumulate(row: Row): (s: Selector, m: Match) => void {
  return (s, m) => {
    s.copyValue(m.out, m.z);
    s.emit(row, m.out, s.use(m.x), s.use(m.y));
  };
}

/** Integers are converted within the floating-point unit's registers. */
function conversionRules(type: Type, rows: FloatRows): Rule[] {
  const fromInteger = (op: 'SITOFP' | 'UITOFP', row: Row): Rule =>
    rule(type, P[op](typed(i32, x)), (s, m) => {
      const moved = s.temporary(f32);
      s.emit(VMOV_TO_SINGLE, moved, s.use(m.x));
      s.emit(row, m.out, moved);
    });
  const toInteger = (op: 'FPTOSI' | 'FPTOUI', row: Row): Rule =>
    rule(i32, P[op](typed(type, x)), (s, m) => {
      const converted = s.temporary(f32);
      s.emit(row, converted, s.use(m.x));
      s.emit(VMOV_FROM_SINGLE, m.out, converted);
    });
  return [
    fromInteger('SITOFP', rows.fromSigned),
    fromInteger('UITOFP', rows.fromUnsigned),
    toInteger('FPTOSI', rows.toSigned),
    toInteger('FPTOUI', rows.toUnsigned),
  ];
}

function rulesFor(type: Type, rows: FloatRows, { hasFusedMultiply, hasRounding }: FloatUnit): Rule[] {
  // `vmla` rounds twice, so it gives the same bits. It is shorter than its two steps, but no faster.
  const isForSize = (s: Selector): boolean => s.code.optimiseSize;
  const roundings = Object.entries(rows.roundings).map(([name, row]) =>
    onRegisters(type, intrinsic(`muster.${name}`, x), row),
  );
  return [
    rule(type, P.CONST(), (s, m) => loadConstant(s, m, rows)),
    rule(type, P.FADD(z, P.FMUL(x, y)), accumulate(rows.multiplyAdd), isForSize),
    rule(type, P.FSUB(z, P.FMUL(x, y)), accumulate(rows.multiplySubtract), isForSize),
    onRegisters(type, P.FADD(x, y), rows.add),
    onRegisters(type, P.FSUB(x, y), rows.subtract),
    onRegisters(type, P.FMUL(x, y), rows.multiply),
    onRegisters(type, P.FDIV(x, y), rows.divide),
    onRegisters(type, P.FNEG(P.FMUL(x, y)), rows.negatedMultiply),
    onRegisters(type, P.FNEG(x), rows.negate),
    onRegisters(type, intrinsic('muster.fabs', x), rows.absolute),
    onRegisters(type, intrinsic('muster.sqrt', x), rows.squareRoot),
    ...(hasFusedMultiply
      ? [rule(type, intrinsic('muster.fma', x, y, z), accumulate(rows.fusedMultiplyAdd))]
      : []),
    ...(hasRounding ? roundings : []),
    ...conversionRules(type, rows),
    ...floatAccessRules(type),
  ];
}

const SINGLE_BITS: readonly Rule[] = [
  onRegisters(f32, P.BITCAST(typed(i32, x)), VMOV_TO_SINGLE),
  onRegisters(i32, P.BITCAST(typed(f32, x)), VMOV_FROM_SINGLE),
];

const DOUBLE_BITS: readonly Rule[] = [
  onRegisters(f64, P.FPEXT(typed(f32, x)), F32.toOtherPrecision),
  onRegisters(f32, P.FPTRUNC(typed(f64, x)), F64.toOtherPrecision),
  onRegisters(f64, P.BUILD(x, y), VMOV_TO_DOUBLE),
  rule(i32, P.EXTRACTVALUE(x), (s, m) => {
    const halves = [s.temporary(i32), s.temporary(i32)].with(s.body.immediate(m.root), m.out);
    s.emit(VMOV_FROM_DOUBLE, ...halves, s.use(m.x));
  }),
];

export function floatRules(unit: FloatUnit): Rule[] {
  const doubles = unit.hasDouble ? [...rulesFor(f64, F64, unit), ...DOUBLE_BITS] : [];
  return [...rulesFor(f32, F32, unit), ...SINGLE_BITS, ...doubles];
}
