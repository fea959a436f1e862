import fc from 'fast-check';
import { expect, test } from 'vitest';
import {
  Compiler,
  dominatorsOf,
  Emitter,
  ENTRY,
  fitsSigned,
  fitsUnsigned,
  frequenciesOf,
  livenessOf,
  loopsOf,
  Op,
  removeDeadCode,
  Types,
} from '../src/index.js';

function newFunction(params = [Types.i32]) {
  const module = new Compiler([]).createModule({
    layout: { pointerBytes: 8, maxScalarAlign: 16, maxVectorAlign: 16 },
  });
  const body = module.define(module.addFunction('f', module.types.signature(params, []), 'managed'));
  return { body, emit: new Emitter(body), params: body.params(ENTRY) };
}

/** Successor lists. Nothing leads to block 0, and cycles may have several entries. */
const graphs = fc.integer({ min: 2, max: 12 }).chain((size) => {
  return fc.array(fc.array(fc.integer({ min: 1, max: size - 1 }), { maxLength: 3 }), {
    minLength: size,
    maxLength: size,
  });
});

function functionOf(graph) {
  const { body, emit, params } = newFunction();
  while (body.blockCount < graph.length) body.addBlock();
  for (const [block, successors] of graph.entries())
    emit.atEnd(block).leadTo(emit.instruction(Op.SWITCH, Types.void, params[0]), successors);
  return body;
}

function reachable(graph, from, avoiding) {
  const seen = new Set(from === avoiding ? [] : [from]);
  for (const block of seen) for (const next of graph[block]) if (next !== avoiding) seen.add(next);
  return seen;
}

test('a block dominates exactly those that cannot be reached without it', () => {
  const property = fc.property(graphs, (graph) => {
    const dominators = dominatorsOf(functionOf(graph));
    for (const a of reachable(graph, 0)) {
      for (const b of reachable(graph, 0))
        expect(dominators.dominates(a, b)).toBe(!reachable(graph, 0, a).has(b));
    }
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});

test('a loop holds the blocks that reach its latches without passing its header', () => {
  const property = fc.property(graphs, (graph) => {
    const forest = loopsOf(functionOf(graph));
    for (const { header, latches, blocks } of forest.loops) {
      const isInside = (block) =>
        block === header || latches.some((latch) => reachable(graph, block, header).has(latch));
      expect(blocks.toSorted()).toEqual([...reachable(graph, 0)].filter(isInside).sort());
    }
    const isHeader = (block) =>
      [...reachable(graph, 0)].some(
        (from) => graph[from].includes(block) && forest.dominators.dominates(block, from),
      );
    expect(forest.loops.map((loop) => loop.header).sort()).toEqual(
      [...reachable(graph, 0)].filter(isHeader).sort(),
    );
  });
  fc.assert(property, { seed: 2, numRuns: 300 });
});

/** `for (i = 0; ; i = step(i)) if (i == n) return`, with the test last. */
function countingLoop(step) {
  const { body, emit, params } = newFunction();
  const [loop, done] = [body.addBlock(), body.addBlock()];
  const counter = body.addParam(loop, Types.i32);
  emit.jump(loop, body.constant(Types.i32, 0));
  const next = step(emit.atEnd(loop), counter);
  emit.branch(emit.compare(Op.NE, next, params[0]), [loop, next], done);
  emit.atEnd(done).ret();
  return { body, emit, loop, done, counter, bound: params[0] };
}

const increment = (emit, value) => emit.withConstant(Op.ADD, value, 1);

test('a value is live around the loop that uses it, and not after', () => {
  const { body, loop, done, bound } = countingLoop(increment);
  const { liveIn, liveOut } = livenessOf(body, () => true);
  expect([liveOut[ENTRY], liveIn[loop], liveOut[loop], liveIn[done]]).toEqual([
    [bound],
    [bound],
    [bound],
    [],
  ]);
});

test('a loop runs more often than what follows it, which runs once', () => {
  const { body, loop, done } = countingLoop(increment);
  const { ofBlock } = frequenciesOf(body);
  expect(ofBlock[loop]).toBeCloseTo(16);
  expect(ofBlock[done]).toBeCloseTo(1);
});

test('an analysis is kept until an edge changes', () => {
  const { body, emit, loop, done } = countingLoop(increment);
  const before = loopsOf(body);
  emit.atStart(loop).add(body.params(loop)[0], body.params(loop)[0]);
  expect(loopsOf(body)).toBe(before);
  body.remove(body.last(loop));
  emit.atEnd(loop).jump(done);
  expect(loopsOf(body).loops).toEqual([]);
});

test('ranges hold around a loop only if each turn keeps them', () => {
  const masked = countingLoop((emit, value) => emit.withConstant(Op.AND, increment(emit, value), 255));
  const free = countingLoop(increment);
  expect([8, 7].map((bits) => fitsUnsigned(masked.body, masked.counter, bits))).toEqual([true, false]);
  expect([9, 8].map((bits) => fitsSigned(masked.body, masked.counter, bits))).toEqual([true, false]);
  expect(fitsUnsigned(free.body, free.counter, 31)).toBe(false);
});

test('a cycle of values that nothing needs is removed', () => {
  const { body, emit, loop } = countingLoop(increment);
  const idle = body.addParam(loop, Types.i32);
  const next = increment(emit.atStart(loop), idle);
  for (const edge of body.incoming(loop))
    body.addArg(edge, body.block(edge) === loop ? next : body.constant(Types.i32, 7));
  removeDeadCode(body);
  expect([
    body.params(loop).length,
    body.op(next),
    ...body.incoming(loop).map((edge) => body.argCount(edge)),
  ]).toEqual([1, Op.DELETED, 1, 1]);
});

test('use lists follow every edit', () => {
  const edits = fc.array(
    fc.tuple(fc.constantFrom('add', 'set', 'truncate', 'replace'), fc.nat(3), fc.nat(3), fc.nat(3)),
    { maxLength: 60 },
  );
  const property = fc.property(edits, (steps) => {
    const { body, emit, params } = newFunction(new Array(4).fill(Types.i32));
    const users = params.map(() => emit.ret());
    for (const [edit, user, value, other] of steps) {
      if (edit === 'add') body.addArg(users[user], params[value]);
      if (edit === 'set' && other < body.argCount(users[user]))
        body.setArg(users[user], other, params[value]);
      if (edit === 'truncate') body.truncateArgs(users[user], Math.min(other, body.argCount(users[user])));
      if (edit === 'replace') body.replaceUses(params[value], params[other]);
    }
    for (const param of params) {
      const expected = users.flatMap((user) =>
        body.args(user).flatMap((arg, index) => (arg === param ? [`${user} ${index}`] : [])),
      );
      expect(
        body
          .uses(param)
          .map((use) => `${body.user(use)} ${body.useIndex(use)}`)
          .sort(),
      ).toEqual(expected.sort());
    }
  });
  fc.assert(property, { seed: 3 });
});

test('equal constants are one value, at every width', () => {
  const { body } = newFunction();
  const property = fc.property(
    fc.constantFrom(1, 6, 32, 33, 52, 64, 65, 128),
    fc.maxSafeInteger(),
    (bits, number) => {
      const type = body.types.int(bits);
      expect(body.constant(type, number)).toBe(body.bigConstant(type, BigInt(number) + (1n << BigInt(bits))));
      expect(body.unsignedValue(body.constant(type, number))).toBe(BigInt.asUintN(bits, BigInt(number)));
    },
  );
  fc.assert(property, { seed: 4, numRuns: 500 });
});
