/** Arithmetic on two words. */
import {
  captures,
  type Match,
  P,
  type Reg,
  type Row,
  type Rule,
  rule,
  type Selector,
  where,
} from '@muster/codegen';
import { NONE, Op, Types, type Value } from '@muster/core-ir';
import { settingFlags } from '../encoding/instruction.js';
import { isModifiedImmediate } from '../encoding/operands.js';
import {
  ADC,
  ADD,
  type DataProcessing,
  MUL,
  RSB,
  SBC,
  SMLAL,
  SMMLA,
  SMMUL,
  SMULL,
  SUB,
  UMLAL,
  UMULL,
} from '../instructions/integer.js';
import { commuted, flexible, isImmediate, numberIn } from './operands.js';

const { x, y } = captures;
const { i32 } = Types;

function resultsOf(s: Selector, inst: Value): Reg[] {
  return s.body.results(inst).map((result) => s.result(result));
}

/** The row and operands after the result. Adding a constant is subtracting another, with the same carry. */
function step(
  s: Selector,
  rows: DataProcessing,
  opposite: DataProcessing,
  left: Value,
  right: Value,
  other: number,
): [Row, ...number[]] {
  if (s.body.op(right) === Op.CONST && !isImmediate(s, right) && isModifiedImmediate(other)) {
    return [opposite.immediate, s.use(left), other];
  }
  const [row, ...last] = flexible(s, rows, right);
  return [row, s.use(left), ...last];
}

function addOrSubtract(s: Selector, { root }: Match): void {
  const { body } = s;
  const isSum = body.op(root) === Op.ADD_PAIR;
  const arrange = (left: Value, right: Value): Value[] => {
    if (!isSum) return [left, right];
    return body.op(left) === Op.CONST ? [right, left] : commuted(s, left, right);
  };
  const [low, otherLow] = arrange(body.arg(root, 0), body.arg(root, 2));
  const [high, otherHigh] = arrange(body.arg(root, 1), body.arg(root, 3));
  const needsHigh = s.isDemanded(body.result(root, 1));
  const [lowOut, highOut] = resultsOf(s, root);
  const [lowRow, ...lowOperands]: [Row, ...number[]] =
    !isSum && isImmediate(s, low)
      ? [RSB.immediate, s.use(otherLow), s.number(low)]
      : step(s, isSum ? ADD : SUB, isSum ? SUB : ADD, low, otherLow, -numberIn(s, otherLow));
  s.emit(needsHigh ? settingFlags(lowRow) : lowRow, lowOut, ...lowOperands);
  if (!needsHigh) return;
  const [highRow, ...highOperands] = step(
    s,
    isSum ? ADC : SBC,
    isSum ? SBC : ADC,
    high,
    otherHigh,
    ~numberIn(s, otherHigh),
  );
  s.emit(highRow, highOut, ...highOperands);
}

/** The whole product that is one side of a sum and is used nowhere else, or `NONE`. */
function productAt(s: Selector, sum: Value, index: number): Value {
  const { body } = s;
  const [low, high] = [body.arg(sum, index), body.arg(sum, index + 1)];
  const product = body.definition(low);
  if (body.op(product) !== Op.UMUL_WIDE && body.op(product) !== Op.SMUL_WIDE) return NONE;
  const isWhole = low === body.result(product, 0) && high === body.result(product, 1);
  return isWhole && body.hasOneUse(low) && body.hasOneUse(high) && s.canFold(product, true) ? product : NONE;
}

function accumulation(productIndex: 0 | 2): Rule {
  const emit = (s: Selector, { root }: Match): void => {
    const { body } = s;
    const product = productAt(s, root, productIndex);
    const results = resultsOf(s, root);
    for (const [half, result] of results.entries())
      s.copyValue(result, body.arg(root, 2 - productIndex + half));
    s.emit(body.op(product) === Op.UMUL_WIDE ? UMLAL : SMLAL, ...results, ...factorsOf(s, product));
  };
  return rule(i32, P.ADD_PAIR(), emit, (s, { root }) => productAt(s, root, productIndex) !== NONE);
}

function wideProduct(op: 'UMUL_WIDE' | 'SMUL_WIDE', row: Row): Rule {
  return rule(i32, P[op](), (s, { root }) => {
    const factors = factorsOf(s, root);
    if (s.isDemanded(s.body.result(root, 1))) s.emit(row, ...resultsOf(s, root), ...factors);
    else s.emit(MUL, s.result(s.body.result(root, 0)), ...factors);
  });
}

/** The upper word of a signed product whose lower word nobody wants. */
function isUpperProduct(s: Selector, value: Value): boolean {
  const { body } = s;
  const product = body.definition(value);
  if (body.op(product) !== Op.SMUL_WIDE || body.hasUses(body.result(product, 0))) return false;
  return body.hasOneUse(value) && s.canFold(product, true);
}

function factorsOf(s: Selector, product: Value): Reg[] {
  return s.body.args(s.body.definition(product)).map((factor) => s.use(factor));
}

/** For processors with the DSP instructions. Division by a constant comes to these. */
export const UPPER_PRODUCT_RULES: readonly Rule[] = [
  rule(i32, P.ADD(where(x, isUpperProduct), y), (s, m) =>
    s.emit(SMMLA, m.out, ...factorsOf(s, m.x), s.use(m.y)),
  ),
  rule(
    i32,
    P.SMUL_WIDE(),
    (s, { root }) => s.emit(SMMUL, s.result(s.body.result(root, 1)), ...factorsOf(s, root)),
    (s, { root }) => !s.isDemanded(s.body.result(root, 0)),
  ),
];

export const PAIR_RULES: readonly Rule[] = [
  accumulation(2),
  accumulation(0),
  rule(i32, P.ADD_PAIR(), addOrSubtract),
  rule(i32, P.SUB_PAIR(), addOrSubtract),
  wideProduct('UMUL_WIDE', UMULL),
  wideProduct('SMUL_WIDE', SMULL),
];
