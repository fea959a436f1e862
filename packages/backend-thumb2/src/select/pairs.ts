/** Arithmetic on two words. */
import { type Match, P, type Reg, type Row, type Rule, rule, type Selector } from '@muster/codegen';
import { NONE, Op, Types, type Value } from '@muster/core-ir';
import { settingFlags } from '../encoding/instruction.js';
import {
  ADC,
  ADD,
  type DataProcessing,
  MUL,
  RSB,
  SBC,
  SMLAL,
  SMULL,
  SUB,
  UMLAL,
  UMULL,
} from '../encoding/integer.js';
import { isModifiedImmediate } from '../encoding/operands.js';
import { commuted, flexible, isImmediate, numberIn } from './operands.js';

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
    s.emit(
      body.op(product) === Op.UMUL_WIDE ? UMLAL : SMLAL,
      ...results,
      ...body.args(product).map((factor) => s.use(factor)),
    );
  };
  return rule(i32, P.ADD_PAIR(), emit, (s, { root }) => productAt(s, root, productIndex) !== NONE);
}

function wideProduct(op: 'UMUL_WIDE' | 'SMUL_WIDE', row: Row): Rule {
  return rule(i32, P[op](), (s, { root }) => {
    const factors = s.body.args(root).map((factor) => s.use(factor));
    if (s.isDemanded(s.body.result(root, 1))) s.emit(row, ...resultsOf(s, root), ...factors);
    else s.emit(MUL, s.result(s.body.result(root, 0)), ...factors);
  });
}

export const PAIR_RULES: readonly Rule[] = [
  accumulation(2),
  accumulation(0),
  rule(i32, P.ADD_PAIR(), addOrSubtract),
  rule(i32, P.SUB_PAIR(), addOrSubtract),
  wideProduct('UMUL_WIDE', UMULL),
  wideProduct('SMUL_WIDE', SMULL),
];
