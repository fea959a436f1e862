import { Compiler, Emitter, ENTRY, Flag, isComparison, isShift, NONE, OPCODES, Op } from '@muster/core-ir';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { allRules, Rewriter, RuleTable } from '../src/simplify/rewriter.js';

const compiler = new Compiler([]);
const module = compiler.createModule({ layout: { pointerBytes: 8, maxScalarAlign: 16, maxVectorAlign: 16 } });
const owner = module.addFunction('f', module.types.signature([], []), 'managed');
const seeds = fc.sample(fc.noBias(fc.nat()), { seed: 1, numRuns: 20_011 });
let drawn = 0;
const pick = (choices) => choices[seeds[drawn++ % seeds.length] % choices.length];

const POISON = undefined;
const { asIntN, asUintN } = BigInt;
const EXACT_RESULTS = {
  ADD: (a, b) => a + b,
  SUB: (a, b) => a - b,
  MUL: (a, b) => a * b,
  SHL: (a, b) => a << b,
  TRUNC: (a) => a,
};

/** Whether operands break what an instruction's flags promise. */
function breaksPromise(name, flags, a, b, bits, resultBits) {
  const signed = (value) => asIntN(bits, value);
  if (isShift(Op[name]) && flags & Flag.UNCHECKED && b >= bits) return true;
  const exact = EXACT_RESULTS[name];
  if (flags & Flag.NUW && asUintN(resultBits, exact(a, b)) !== exact(a, b)) return true;
  const exactSigned = flags & Flag.NSW ? exact(signed(a), name === 'SHL' ? b : signed(b)) : 0n;
  if (asIntN(resultBits, exactSigned) !== exactSigned || (flags & Flag.NONNEG && signed(a) < 0n)) return true;
  if (!(flags & Flag.EXACT)) return false;
  return isShift(Op[name]) ? asUintN(Number(b), a) !== 0n : b === 0n || signed(a) % signed(b) !== 0n;
}

/** A value as a function of the parameters, by the opcode table's own evaluation, which the interpreter uses too. */
function meaningOf(body, value) {
  const { name, evaluate } = OPCODES[body.op(value)];
  if (name === 'CONST')
    return (
      (constant) => () =>
        constant
    )(body.unsignedValue(value));
  if (name === 'PARAM')
    return (
      (index) => (inputs) =>
        inputs[index]
    )(body.immediate(value));
  const [first, second = first, third] = body.args(value).map((arg) => meaningOf(body, arg));
  const [bits, resultBits] = [body.arg(value, 0), value].map((each) => body.types.bits(body.type(each)));
  const flags = body.flags(value);
  return (inputs) => {
    const [a, b] = [first(inputs), second(inputs)];
    if (name === 'SELECT') return a === POISON ? POISON : a ? b : third(inputs);
    if (a === POISON || b === POISON || breaksPromise(name, flags, a, b, bits, resultBits)) return POISON;
    return evaluate(a, b, bits, resultBits);
  };
}

const allValues = (bits) => Array.from({ length: 2 ** bits }, (_, index) => BigInt(index));

function boundaryValues(bits, kind) {
  if (kind === 'count') return [0, 1, bits >> 1, bits - 1, bits].map((count) => asUintN(bits, BigInt(count)));
  const powers = [0, 1, 2, 3, 7, 8, bits >> 1, bits - 2, bits - 1]
    .filter((power) => power >= 0)
    .map((power) => 1n << BigInt(power));
  return [
    ...new Set(
      powers.flatMap((power) => [power, power - 1n, power + 1n, -power]).map((value) => asUintN(bits, value)),
    ),
  ];
}

/** Gives each term of a pattern a width, or nothing if this draw does not fit together. */
function drawWidths(pattern, widths) {
  const ofVariable = new Map();
  const draw = (term, bits) => {
    if (bits === undefined || (ofVariable.get(term.index) ?? bits) !== bits) return undefined;
    if (term.index >= 0) ofVariable.set(term.index, bits);
    if (term.kind !== 'operation') return { term, bits };
    const { widthChange } = OPCODES[term.op];
    const allowed = widths.filter((other) => (widthChange === 'narrows' ? other > bits : other < bits));
    const inner = isComparison(term.op) ? pick(widths) : widthChange ? pick(allowed) : bits;
    const operands = term.operands.map((operand, index) =>
      draw(operand, term.op === Op.SELECT && index === 0 ? 1 : inner),
    );
    return operands.includes(undefined) || (isComparison(term.op) && bits > 1)
      ? undefined
      : { term, bits, operands };
  };
  return draw(pattern, isComparison(pattern.op) ? 1 : pick(widths));
}

function shapesOf(pattern, widths) {
  const shapes = Array.from({ length: 120 }, () => drawWidths(pattern, widths)).filter(Boolean);
  const key = (shape) => `${shape.bits}(${shape.operands?.map(key) ?? ''})`;
  return [...new Map(shapes.map((shape) => [key(shape), shape])).values()];
}

function leavesOf(shape, kinds) {
  const all = shape.operands
    ? shape.operands.flatMap((operand) => leavesOf(operand, kinds))
    : kinds.includes(shape.term.kind)
      ? [shape]
      : [];
  return [...new Map(all.map((leaf) => [leaf.term.index, leaf])).values()];
}

const product = (lists) =>
  lists.reduce((all, list) => all.flatMap((rest) => list.map((each) => [...rest, each])), [[]]);

/** Variables stand bare, or as values of which some bits are known, so that conditions on those can hold. */
const DISGUISES = [
  (_emit, value) => value,
  (emit, value, bits) => emit.instruction(Op.LSHR, emit.body.type(value), value, emit.like(value, bits >> 1)),
  (emit, value, bits) => emit.instruction(Op.ASHR, emit.body.type(value), value, emit.like(value, bits >> 1)),
  (emit, value, bits) => emit.instruction(Op.SHL, emit.body.type(value), value, emit.like(value, bits - 1)),
];

function instantiate(shape, constants, disguise) {
  const body = module.define(owner);
  const emit = new Emitter(body);
  const values = new Map();
  for (const { term, bits } of leavesOf(shape, ['value']))
    values.set(term.index, disguise(emit, body.addParam(ENTRY, module.types.int(bits)), bits));
  for (const [place, { term, bits }] of leavesOf(shape, ['constant', 'count']).entries()) {
    values.set(term.index, body.bigConstant(module.types.int(bits), constants[place]));
  }
  const build = ({ term, bits, operands }) => {
    if (!operands)
      return term.kind === 'number'
        ? body.constant(module.types.int(bits), term.number)
        : values.get(term.index);
    const inst = emit.instruction(term.op, module.types.int(bits), ...operands.map(build));
    body.setFlags(inst, term.flags);
    return inst;
  };
  return { body, emit, root: build(shape) };
}

/** Gives how many instances the rule applied to. */
function check(rule, widths, valuesOf, sample) {
  const table = new RuleTable([rule]);
  let applied = 0;
  for (const shape of shapesOf(rule.from, widths)) {
    const inputs = sample(leavesOf(shape, ['value']).map(({ bits }) => valuesOf(bits)));
    for (const constants of sample(
      leavesOf(shape, ['constant', 'count']).map(({ term, bits }) => valuesOf(bits, term.kind)),
    )) {
      for (const disguise of DISGUISES) {
        const { body, emit, root } = instantiate(shape, constants, disguise);
        const replacement = new Rewriter(table, emit).rewrite(root);
        if (replacement === NONE) continue;
        applied++;
        const [before, after] = [meaningOf(body, root), meaningOf(body, replacement)];
        const differs = inputs.find((each) => before(each) !== POISON && before(each) !== after(each));
        if (differs || body.type(replacement) !== body.type(root))
          expect.fail(`at ${shape.bits} bits, constants ${constants}, inputs ${differs}`);
        if (disguise === DISGUISES[0]) break;
      }
    }
  }
  return applied;
}

const textOf = (term) =>
  term.kind === 'operation'
    ? `${OPCODES[term.op].name}(${term.operands.map(textOf).join(' ')})`
    : ('xyzcdekj'[term.index] ?? (typeof term.number === 'number' ? term.number : '#'));
const hasConversion = (term) =>
  term.kind === 'operation' && (OPCODES[term.op].form === 'convert' || term.operands.some(hasConversion));

describe.each(allRules().map((rule) => [`${textOf(rule.from)} => ${textOf(rule.to)}`, rule]))(
  '%s',
  (_text, rule) => {
    test('holds for every value at 4 bits, and for boundary values at full width', () => {
      const small = check(rule, hasConversion(rule.from) ? [1, 2, 3, 4] : [1, 3, 4], allValues, product);
      const drawSome = (lists) => Array.from({ length: lists.length === 0 ? 1 : 40 }, () => lists.map(pick));
      const full = check(rule, [1, 32, 64, 128], boundaryValues, drawSome);
      expect(small).toBeGreaterThan(0);
      expect(full).toBeGreaterThan(0);
    });
  },
);
