import { Flag, Op, type Opcode, type Value } from '@muster/core-ir';
import type { Context } from '../lower/context.js';
import type { Operand } from '../lower/operands.js';
import { Mistake } from '../syntax/mistake.js';
import {
  type FlagRule,
  ofComparison,
  ofLogic,
  ofProduct,
  ofShift,
  ofSum,
  withoutCarry,
} from './flag-rules.js';
import { type Lowering, type Primitive, primitive } from './primitive.js';

const SHIFT_MASK = 31;

function update(c: Context, target: Operand, op: Opcode, b: Value, rule: FlagRule, flags = 0): void {
  const a = c.read(target);
  const result = c.emit.binary(op, a, b, flags);
  c.write(target, result);
  c.setFlags(rule(c.emit, a, b, result));
}

function combining(op: Opcode, rule: FlagRule): Lowering {
  return (c, target, source) => update(c, target, op, c.read(source), rule);
}

function binary(name: string, inMemory: string, op: Opcode, rule: FlagRule): Primitive[] {
  return [
    primitive(`+reg integer <- ${name} any integer`, combining(op, rule)),
    primitive(`${inMemory} mem integer, reg|literal integer`, combining(op, rule)),
  ];
}

function unary(name: string, lower: Lowering): Primitive[] {
  return [primitive(`+reg integer <- ${name}`, lower), primitive(`${name} mem integer`, lower)];
}

function shift(name: string, op: Opcode): Primitive[] {
  const lower: Lowering = (c, target, { number = 0 }) => {
    const count = number & SHIFT_MASK;
    if (count !== 0) update(c, target, op, c.int(count), ofShift, Flag.UNCHECKED);
  };
  return [
    primitive(`+reg integer <- ${name} literal int`, lower),
    primitive(`${name} mem integer, literal int`, lower),
  ];
}

const negate: Lowering = (c, target) => {
  const value = c.read(target);
  c.write(target, c.emit.negate(value));
  c.setFlags(ofComparison(c.emit, c.int(0), value));
};

const compare: Lowering = (c, a, b) => c.setFlags(ofComparison(c.emit, c.read(a), c.read(b)));

const compareAddresses: Lowering = (c, a, b) =>
  c.setFlags(ofComparison(c.emit, c.word(c.read(a)), c.word(c.read(b, a.type))));

export const INTEGER_PRIMITIVES: readonly Primitive[] = [
  ...binary('add', 'add-to', Op.ADD, ofSum),
  ...binary('subtract', 'subtract-from', Op.SUB, ofComparison),
  ...binary('and', 'and-with', Op.AND, ofLogic),
  ...binary('or', 'or-with', Op.OR, ofLogic),
  ...binary('xor', 'xor-with', Op.XOR, ofLogic),
  primitive('+reg integer <- multiply reg|mem integer', combining(Op.MUL, ofProduct)),
  ...unary('increment', (c, target) => update(c, target, Op.ADD, c.int(1), withoutCarry(ofSum))),
  ...unary('decrement', (c, target) => update(c, target, Op.SUB, c.int(1), withoutCarry(ofComparison))),
  ...unary('negate', negate),
  ...unary('not', (c, target) => c.write(target, c.emit.not(c.read(target)))),
  ...shift('shift-left', Op.SHL),
  ...shift('shift-right', Op.LSHR),
  ...shift('shift-right-signed', Op.ASHR),
  primitive('compare reg integer, any integer', compare),
  primitive('compare mem integer, reg|literal integer', compare),
  primitive('compare reg (addr _T), reg|mem (addr _T)', compareAddresses),
  primitive('compare mem (addr _T), reg (addr _T)', compareAddresses),
  primitive('compare reg|mem (addr _T), literal (addr _T)', (c, a, b) => {
    if (b.word.bytes) throw new Mistake(b.word, 'compare cannot take a string', 'use string-equal?');
    compareAddresses(c, a, b);
  }),
];
