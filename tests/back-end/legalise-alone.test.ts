import { Legality, legalise } from '@muster/codegen';
import { Compiler, ENTRY, foldOperation, NONE, OPCODES, Op, readSources, Types } from '@muster/core-ir';
import { generateProgram } from '@muster/fuzz';
import { defaultPlugins } from '@muster/preset';
import { expect, test } from 'vitest';

const compiler = new Compiler(defaultPlugins());
const machine = compiler.machine('i386');

/** A stack machine with no signed division, and no remainder of floats. */
const stackMachine = (...legalTypes) => ({
  legalTypes,
  covers: (op, type) => legalTypes.includes(type) && ![Op.FREM, Op.SDIV, Op.SREM].includes(op),
  coversIntrinsic: () => false,
  stackAlign: 16,
});

function legaliseAll(module, capabilities, context) {
  const legality = new Legality(module, capabilities, context);
  for (const body of module.bodies()) legalise(body, legality);
}

function legalised(sources, capabilities, level) {
  const { module } = readSources(compiler, machine, sources);
  const context = compiler.transform(module, machine, { level, verify: true, destination: 'memory' });
  legaliseAll(module, capabilities, context);
  return module;
}

test.each([
  ['32-bit integers', [Types.i32]],
  ["WebAssembly's types", [Types.i32, Types.i64, Types.f32, Types.f64]],
])('generated programs come out with only %s', (_name, types) => {
  for (const seed of [1, 2, 3]) {
    const module = legalised(
      [{ name: 'random.uir', contents: generateProgram(seed, 4) }],
      stackMachine(...types),
      seed > 1 ? '2' : '0',
    );
    const found = [...module.bodies()].flatMap((body) =>
      body
        .instructionsIn(body.blocks())
        .flatMap((inst) => body.results(inst).map((value) => body.type(value))),
    );
    expect(types).toEqual(expect.arrayContaining([...new Set(found)]));
    expect(found.length).toBeGreaterThan(100);
  }
});

test('a parameter or result becomes its parts, and the arithmetic on them is right', () => {
  const contents = `define { i64, i32 } @f({ i64, i8 } %in) {
    %wide = extractvalue { i64, i8 } %in, 0
    %byte = extractvalue { i64, i8 } %in, 1
    %sum = add i64 %wide, %wide
    %more = add i8 %byte, 100
    %signed = sext i8 %more to i32
    %half = insertvalue { i64, i32 } undef, i64 %sum, 0
    %out = insertvalue { i64, i32 } %half, i32 %signed, 1
    ret { i64, i32 } %out
  }`;
  const { body } = legalised([{ name: 'f.ll', contents }], stackMachine(Types.i32), '2').find('f');
  const given = [0x80000001, 5, 100].map((each) => body.constant(Types.i32, each));
  const values = new Map(body.params(ENTRY).map((param, index) => [param, given[index]]));
  const operandsOf = (inst) => body.args(inst).map((value) => values.get(value) ?? value);
  for (const inst of body.instructionsIn([ENTRY]).filter((each) => OPCODES[body.op(each)].evaluate)) {
    const [a, b = NONE] = operandsOf(inst);
    values.set(inst, foldOperation(body, body.op(inst), Types.i32, a, b));
  }
  expect(operandsOf(body.last(ENTRY)).map((value) => body.lowHalf(value))).toEqual([2, 11, -56]);
});
