import {
  captures,
  constant,
  exactly,
  intrinsic,
  type Match,
  P,
  type Pattern,
  type Reg,
  type Row,
  type Rule,
  rule,
  type Selector,
  shared,
  where,
} from '@muster/codegen';
import { fitsSigned, Op, type Opcode, Types, type Value } from '@muster/core-ir';
import { isModifiedImmediate, shiftOperand } from '../encoding/operands.js';
import type { Cpu } from '../hardware/cpus.js';
import {
  ADD,
  AND,
  ASR,
  BFI,
  BIC,
  CLZ,
  type DataProcessing,
  EOR,
  type Extension,
  LSL,
  LSR,
  MLA,
  MLS,
  MOV,
  MUL,
  MVN,
  ORN,
  ORR,
  RBIT,
  REV,
  ROR,
  RSB,
  SBFX,
  SDIV,
  type Shift,
  SMLABB,
  SMULBB,
  SUB,
  SXTB,
  SXTH,
  UBFX,
  UDIV,
  UXTB,
  UXTH,
} from '../instructions/integer.js';
import { LOAD_ADDRESS, LOAD_NUMBER } from '../instructions/labels.js';
import { commuted, emitFlexible, isFoldableShift, isImmediate, isLowMask, numberIn } from './operands.js';

const { x, y, z, k, j } = captures;
const { i32 } = Types;

const isPlainImmediate = (value: number): boolean =>
  (value >= 0 && value <= 0xfff) || isModifiedImmediate(value);
const isPowerOfTwo = (value: number): boolean => value > 1 && (value & (value - 1)) === 0;
const isShiftAmount = (value: number): boolean => value >= 1 && value <= 31;
const widthOfMask = (mask: number): number => 32 - Math.clz32(mask);
const not = (operand: Pattern): Pattern => P.XOR(operand, exactly(-1));

/** A rule for one instruction whose operands are the result, then these captures in registers. */
function onRegisters(pattern: Pattern, row: Row, ...names: ('x' | 'y' | 'z')[]): Rule {
  return rule(i32, pattern, (s, m) => s.emit(row, m.out, ...names.map((name) => s.use(m[name]))));
}

function withImmediate(
  pattern: Pattern,
  row: Row,
  immediate: (constant: number) => number = (value) => value,
): Rule {
  return rule(i32, pattern, (s, m) => s.emit(row, m.out, s.use(m.x), immediate(s.number(m.k))));
}

function commutative(pattern: Pattern, rows: DataProcessing): Rule {
  return rule(i32, pattern, (s, m) => {
    const [left, right] = commuted(s, m.x, m.y);
    emitFlexible(s, rows, [m.out, s.use(left)], right);
  });
}

function ordered(pattern: Pattern, rows: DataProcessing): Rule {
  return rule(i32, pattern, (s, m) => emitFlexible(s, rows, [m.out, s.use(m.x)], m.y));
}

function loadNumber(s: Selector, out: Reg, value: number): void {
  if (isModifiedImmediate(value) || value >>> 16 === 0) s.emit(MOV.immediate, out, value);
  else if (isModifiedImmediate(~value)) s.emit(MVN.immediate, out, ~value);
  else s.emit(LOAD_NUMBER, out, value, 0, 0);
}

/** A linker sets bit 0 of a function's address after it has added the offset, so an odd offset cannot be left to it. */
function loadAddress(s: Selector, { root, out }: Match): void {
  const [symbol, offset] = [s.body.symbol(root), s.body.symbolOffset(root)];
  const odd = symbol.kind === 'data' || symbol.kind === 'cell' ? 0 : offset & 1;
  const even = odd ? s.temporary(i32) : out;
  s.emit(LOAD_ADDRESS, even, symbol.id, offset - odd, 0);
  if (odd) s.emit(ADD.immediate, out, even, odd);
}

const LEAVES: readonly Rule[] = [
  rule(i32, P.CONST(), (s, m) => loadNumber(s, m.out, s.number(m.root))),
  rule(i32, P.SYMBOL(), loadAddress),
];

/** The patterns by which the legaliser writes each extension of an operand. */
const EXTENSIONS: readonly [Extension, (operand: Pattern) => Pattern][] = [
  [UXTB, (operand) => P.AND(operand, exactly(0xff))],
  [UXTH, (operand) => P.AND(operand, exactly(0xffff))],
  [SXTB, (operand) => P.ASHR(shared(P.SHL(operand, exactly(24))), exactly(24))],
  [SXTH, (operand) => P.ASHR(shared(P.SHL(operand, exactly(16))), exactly(16))],
];

function isHalfExtension(s: Selector, value: Value): boolean {
  const { body } = s;
  const isBy16 = (shift: Value, op: Opcode): boolean =>
    body.op(shift) === op && numberIn(s, body.arg(shift, 1)) === 16;
  return isBy16(value, Op.ASHR) && isBy16(body.arg(value, 0), Op.SHL) && s.canFold(value, true);
}

/** Half-word multiplication pays where it saves an extension. */
function halfProductRules(): Rule[] {
  const isHalf = (s: Selector, value: Value): boolean =>
    isHalfExtension(s, value) || fitsSigned(s.body, value, 16);
  const product = P.MUL(where(x, isHalfExtension), where(y, isHalf));
  const half = (s: Selector, value: Value): Reg =>
    s.use(isHalfExtension(s, value) ? s.body.arg(s.body.arg(value, 0), 0) : value);
  return [
    rule(i32, P.ADD(z, product), (s, m) => s.emit(SMLABB, m.out, half(s, m.x), half(s, m.y), s.use(m.z))),
    rule(i32, product, (s, m) => s.emit(SMULBB, m.out, half(s, m.x), half(s, m.y))),
  ];
}

function dspRules(): Rule[] {
  const variable = where(x, (s, value) => s.body.op(value) !== Op.CONST);
  return [
    ...EXTENSIONS.map(([{ adding }, extend]) => onRegisters(P.ADD(variable, extend(y)), adding, 'x', 'y')),
    ...halfProductRules(),
  ];
}

function shiftedByItself(
  row: Row,
  accepts: (factor: number) => boolean,
  power: (factor: number) => number,
): Rule {
  return rule(i32, P.MUL(x, constant(k, accepts)), (s, m) =>
    s.emit(row, m.out, s.use(m.x), s.use(m.x), shiftOperand('lsl', 31 - Math.clz32(power(s.number(m.k))))),
  );
}

/** A product that one shifted addition gives is better not folded into `mla`. */
const costlyFactor = where(
  z,
  (s, value) => !isPowerOfTwo(numberIn(s, value) - 1) && !isPowerOfTwo(numberIn(s, value) + 1),
);

const SUMS: readonly Rule[] = [
  withImmediate(
    P.ADD(
      x,
      constant(k, (value) => value < 0 && isPlainImmediate(-value)),
    ),
    SUB.immediate,
    (value) => -value,
  ),
  withImmediate(P.ADD(x, constant(k, isPlainImmediate)), ADD.immediate),
  onRegisters(P.ADD(x, P.MUL(y, costlyFactor)), MLA, 'y', 'z', 'x'),
  commutative(P.ADD(x, y), ADD),
  rule(i32, P.SUB(where(x, isImmediate), y), (s, m) => emitFlexible(s, RSB, [m.out, s.use(m.y)], m.x)),
  onRegisters(P.SUB(x, P.MUL(y, costlyFactor)), MLS, 'y', 'z', 'x'),
  rule(i32, P.SUB(where(x, isFoldableShift), y), (s, m) => emitFlexible(s, RSB, [m.out, s.use(m.y)], m.x)),
  ordered(P.SUB(x, y), SUB),
  shiftedByItself(
    ADD.shifted,
    (factor) => isPowerOfTwo(factor - 1),
    (factor) => factor - 1,
  ),
  shiftedByItself(
    RSB.shifted,
    (factor) => isPowerOfTwo(factor + 1),
    (factor) => factor + 1,
  ),
  shiftedByItself(
    SUB.shifted,
    (factor) => isPowerOfTwo(1 - factor),
    (factor) => 1 - factor,
  ),
  onRegisters(P.MUL(x, y), MUL, 'x', 'y'),
];

/** `(x << k) >> j` is the field of `32 - j` bits at `j - k`. */
function fieldBetweenShifts(op: 'LSHR' | 'ASHR', row: Row): Rule {
  return rule(
    i32,
    P[op](shared(P.SHL(x, constant(k, isShiftAmount))), constant(j, isShiftAmount)),
    (s, m) => s.emit(row, m.out, s.use(m.x), s.number(m.j) - s.number(m.k), 32 - s.number(m.j)),
    (s, m) => s.number(m.j) >= s.number(m.k),
  );
}

function shiftedField(op: 'LSHR' | 'ASHR'): Rule {
  return rule(
    i32,
    P.AND(shared(P[op](x, constant(k, isShiftAmount))), constant(j, isLowMask)),
    (s, m) => s.emit(UBFX, m.out, s.use(m.x), s.number(m.k), widthOfMask(s.number(m.j))),
    (s, m) => s.number(m.k) + widthOfMask(s.number(m.j)) <= 32,
  );
}

/** The lowest bit and the width of the one run of zeros in a mask; the width is 0 if there are more. */
function holeIn(mask: number): [number, number] {
  const lowest = 31 - Math.clz32(~mask & (mask + 1));
  return [lowest, isLowMask(~mask >>> lowest) ? widthOfMask(~mask >>> lowest) : 0];
}

/** `(x & k) | field`, where the field is `y` cut and moved to fill the hole in `k` exactly. */
function insertion(field: Pattern, fills: (s: Selector, m: Match, lowest: number) => boolean): Rule {
  return rule(
    i32,
    P.OR(
      P.AND(
        x,
        constant(k, (mask) => mask !== -1 && holeIn(mask)[1] > 0),
      ),
      field,
    ),
    (s, m) => {
      s.copyValue(m.out, m.x);
      s.emit(BFI, m.out, s.use(m.y), ...holeIn(s.number(m.k)));
    },
    (s, m) => fills(s, m, holeIn(s.number(m.k))[0]),
  );
}

const isComplement = (s: Selector, m: Match): boolean => s.number(m.j) === ~s.number(m.k);

const BIT_FIELDS: readonly Rule[] = [
  shiftedField('LSHR'),
  shiftedField('ASHR'),
  // An `and` pairs with more than `uxtb` does, but is longer.
  rule(
    i32,
    P.AND(x, exactly(0xff)),
    (s, m) => s.emit(AND.immediate, m.out, s.use(m.x), 0xff),
    (s) => !s.code.optimiseSize,
  ),
  ...EXTENSIONS.map(([{ plain }, extend]) => onRegisters(extend(x), plain, 'x')),
  fieldBetweenShifts('LSHR', UBFX),
  fieldBetweenShifts('ASHR', SBFX),
  insertion(
    P.AND(P.SHL(y, constant(z)), constant(j)),
    (s, m, lowest) => isComplement(s, m) && s.number(m.z) === lowest,
  ),
  insertion(P.AND(y, constant(j)), (s, m, lowest) => isComplement(s, m) && lowest === 0),
  insertion(
    P.SHL(P.AND(y, constant(j)), constant(z)),
    (s, m, lowest) => s.number(m.z) === lowest && s.number(m.j) << lowest === ~s.number(m.k),
  ),
];

const isInvertedImmediate = (value: number): boolean =>
  !isModifiedImmediate(value) && isModifiedImmediate(~value);

const LOGIC: readonly Rule[] = [
  withImmediate(P.AND(x, constant(k, isInvertedImmediate)), BIC.immediate, (value) => ~value),
  rule(
    i32,
    P.AND(
      x,
      constant(k, (mask) => isLowMask(mask) && !isModifiedImmediate(mask)),
    ),
    (s, m) => s.emit(UBFX, m.out, s.use(m.x), 0, widthOfMask(s.number(m.k))),
  ),
  ordered(P.AND(x, shared(not(y))), BIC),
  commutative(P.AND(x, y), AND),
  withImmediate(P.OR(x, constant(k, isInvertedImmediate)), ORN.immediate, (value) => ~value),
  ordered(P.OR(x, shared(not(y))), ORN),
  commutative(P.OR(x, y), ORR),
  rule(i32, not(x), (s, m) => emitFlexible(s, MVN, [m.out], m.x)),
  commutative(P.XOR(x, y), EOR),
  onRegisters(intrinsic('muster.ctlz', x), CLZ, 'x'),
  onRegisters(intrinsic('muster.bitreverse', x), RBIT, 'x'),
  onRegisters(intrinsic('muster.bswap', x), REV, 'x'),
];

function shiftRules(
  pattern: (value: Pattern, amount: Pattern) => Pattern,
  { immediate, register }: Shift,
): Rule[] {
  return [
    withImmediate(pattern(x, constant(k, isShiftAmount)), immediate),
    onRegisters(pattern(x, y), register, 'x', 'y'),
  ];
}

const SHIFTS: readonly Rule[] = [
  ...shiftRules(P.SHL, LSL),
  ...shiftRules(P.LSHR, LSR),
  ...shiftRules(P.ASHR, ASR),
  ...shiftRules((value, amount) => intrinsic('muster.rotr', value, amount), ROR),
];

const DIVISIONS: readonly Rule[] = [
  onRegisters(P.SDIV(x, y), SDIV, 'x', 'y'),
  onRegisters(P.UDIV(x, y), UDIV, 'x', 'y'),
];

export function integerRules({ hasDsp, hasDivide }: Cpu): Rule[] {
  return [
    ...LEAVES,
    ...(hasDsp ? dspRules() : []),
    ...SUMS,
    ...BIT_FIELDS,
    ...LOGIC,
    ...SHIFTS,
    ...(hasDivide ? DIVISIONS : []),
  ];
}
