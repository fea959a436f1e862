/** Floats, wide integers, vectors, `SELECT`, switches and atomic updates have no rules: the kit expands them. */
import {
  captures,
  constant,
  NO_REG,
  P,
  type Pattern,
  type Reg,
  type Row,
  type Rule,
  rule,
  type Selector,
  shared,
} from '@muster/codegen';
import { Op, type OpcodeName, orderOf, Types, type Value } from '@muster/core-ir';
import * as I from './instructions.js';
import { SP, ZERO } from './registers.js';
import { lowerPart } from './relocations.js';
import { LOAD_ADDRESS, LOAD_NUMBER } from './sequences.js';

const { x, y, k } = captures;
const { i32 } = Types;

const isSmall = (value: number): boolean => value === lowerPart(value);
const small = constant(k, isSmall);
const shiftAmount = constant(k, (value) => value >= 0 && value < 32);

function read(s: Selector, value: Value): Reg {
  return s.body.isConstantEqual(value, 0) ? ZERO : s.use(value);
}

function onRegisters(op: OpcodeName, row: Row): Rule {
  return rule(i32, P[op](x, y), (s, m) => s.emit(row, m.out, read(s, m.x), read(s, m.y)));
}

function binary(op: OpcodeName, row: Row, withImmediate: Row, immediate: Pattern = small): Rule[] {
  return [
    rule(i32, P[op](x, immediate), (s, m) => s.emit(withImmediate, m.out, read(s, m.x), s.number(m.k))),
    onRegisters(op, row),
  ];
}

function wideProduct(op: OpcodeName, upper: Row): Rule {
  return rule(i32, P[op](x, y), (s, m) => {
    for (const [index, row] of [I.MUL, upper].entries()) {
      const half = s.body.result(m.root, index);
      if (s.isDemanded(half)) s.emit(row, s.result(half), read(s, m.x), read(s, m.y));
    }
  });
}

const LEAVES: readonly Rule[] = [
  rule(i32, P.CONST(), (s, m) => s.emit(LOAD_NUMBER, m.out, s.number(m.root))),
  rule(i32, P.SYMBOL(), (s, m) =>
    s.emit(LOAD_ADDRESS, m.out, s.body.symbol(m.root).id, s.body.symbolOffset(m.root)),
  ),
  ...[P.SLOT(), P.INCOMING(), P.OUTGOING()].map((slot) =>
    rule(i32, slot, (s, m) => s.emit(I.SLOT_ADDRESS, m.out, s.slotOf(m.root), 0)),
  ),
];

const ARITHMETIC: readonly Rule[] = [
  ...binary('ADD', I.ADD, I.ADDI),
  ...binary('AND', I.AND, I.ANDI),
  ...binary('OR', I.OR, I.ORI),
  ...binary('XOR', I.XOR, I.XORI),
  ...binary('SHL', I.SLL, I.SLLI, shiftAmount),
  ...binary('LSHR', I.SRL, I.SRLI, shiftAmount),
  ...binary('ASHR', I.SRA, I.SRAI, shiftAmount),
  onRegisters('SUB', I.SUB),
  onRegisters('MUL', I.MUL),
  onRegisters('SDIV', I.DIV),
  onRegisters('UDIV', I.DIVU),
  onRegisters('SREM', I.REM),
  onRegisters('UREM', I.REMU),
  wideProduct('SMUL_WIDE', I.MULH),
  wideProduct('UMUL_WIDE', I.MULHU),
];

/** Sets a register to 1 or 0. */
type Test = (s: Selector, out: Reg, left: Reg, right: Reg) => unknown;

function computed(s: Selector, row: Row, left: Reg, right: Reg): Reg {
  const result = s.temporary(i32);
  s.emit(row, result, left, right);
  return result;
}

const difference = (s: Selector, left: Reg, right: Reg): Reg =>
  right === ZERO ? left : computed(s, I.XOR, left, right);
const equal: Test = (s, out, left, right) => s.emit(I.SLTIU, out, difference(s, left, right), 1);
const unequal: Test = (s, out, left, right) => s.emit(I.SLTU, out, ZERO, difference(s, left, right));
const less =
  (row: Row): Test =>
  (s, out, left, right) =>
    s.emit(row, out, left, right);
const notLess =
  (row: Row): Test =>
  (s, out, left, right) =>
    s.emit(I.XORI, out, computed(s, row, left, right), 1);

/** `>` and `<=` are `<` and `>=` with their operands the other way round. */
function comparison(pattern: Pattern, branch: Row, test: Test): Rule[] {
  return [
    rule(Types.void, P.BRANCH2(shared(pattern)), (s, m) =>
      s.emit(branch, read(s, m.x), read(s, m.y), s.label(0)),
    ),
    rule(i32, pattern, (s, m) => test(s, m.out, read(s, m.x), read(s, m.y))),
  ];
}

const COMPARISONS: readonly Rule[] = [
  rule(i32, P.SLT(x, small), (s, m) => s.emit(I.SLTI, m.out, read(s, m.x), s.number(m.k))),
  rule(i32, P.ULT(x, small), (s, m) => s.emit(I.SLTIU, m.out, read(s, m.x), s.number(m.k))),
  ...comparison(P.EQ(x, y), I.BEQ, equal),
  ...comparison(P.NE(x, y), I.BNE, unequal),
  ...[P.SLT(x, y), P.SGT(y, x)].flatMap((pattern) => comparison(pattern, I.BLT, less(I.SLT))),
  ...[P.ULT(x, y), P.UGT(y, x)].flatMap((pattern) => comparison(pattern, I.BLTU, less(I.SLTU))),
  ...[P.SGE(x, y), P.SLE(y, x)].flatMap((pattern) => comparison(pattern, I.BGE, notLess(I.SLT))),
  ...[P.UGE(x, y), P.ULE(y, x)].flatMap((pattern) => comparison(pattern, I.BGEU, notLess(I.SLTU))),
  rule(Types.void, P.BRANCH2(x), (s, m) => s.emit(I.BNE, s.use(m.x), ZERO, s.label(0))),
];

function baseAndOffset(s: Selector, address: Value): [Reg, number] {
  const { body } = s;
  const added = body.op(address) === Op.ADD ? body.arg(address, 1) : address;
  const folds = added !== address && body.isSmallConstant(added) && isSmall(s.number(added));
  const base = folds ? body.arg(address, 0) : address;
  return [s.slotOf(base) === NO_REG ? s.use(base) : s.slotOf(base), folds ? s.number(added) : 0];
}

/** The rows are for one, two and four bytes. An ordered access stands between fences. */
function access(op: OpcodeName, ...rows: Row[]): Rule {
  const isStore = rows[0].memory === 'writes';
  return rule(i32, isStore ? P[op](x, y) : P[op](x), (s, m) => {
    const { body } = s;
    const row = rows[body.module.layout.accessSize(body.typeArgument(m.root)) >> 1];
    const isOrdered = !['NOT_ATOMIC', 'RELAXED'].includes(orderOf(body.flags(m.root)));
    if (isOrdered) s.emit(I.FENCE);
    s.access(m.root, row, isStore ? read(s, m.y) : m.out, ...baseAndOffset(s, m.x));
    if (isOrdered) s.emit(I.FENCE);
  });
}

const MEMORY: readonly Rule[] = [
  access('LOAD', I.LBU, I.LHU, I.LW),
  access('LOAD_ZEXT', I.LBU, I.LHU, I.LW),
  access('LOAD_SEXT', I.LB, I.LH, I.LW),
  access('STORE', I.SB, I.SH, I.SW),
  access('STORE_TRUNC', I.SB, I.SH, I.SW),
  rule(Types.void, P.FENCE(), (s) => s.emit(I.FENCE)),
  rule(i32, P.STACKSAVE(), (s, m) => s.emit(I.ADDI, m.out, SP, 0)),
  rule(Types.void, P.STACKRESTORE(x), (s, m) => s.emit(I.ADDI, SP, s.use(m.x), 0)),
];

export const RULES: readonly Rule[] = [...LEAVES, ...ARITHMETIC, ...COMPARISONS, ...MEMORY];
