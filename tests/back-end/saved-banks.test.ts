import { readSources } from '@muster/core-ir';
import { createCompiler } from '@muster/preset';
import { configurations, parseFileTest, runFileTest } from '@muster/testkit';
import { expect, test } from 'vitest';
import { REGISTERS } from '../../examples/backend-riscv32/dist/registers.js';
import { riscv32WithFloats, TWO_BANKS } from './riscv32-with-floats.js';

const KEPT = ['double', 'float'].flatMap((type) =>
  [0, 1, 2, 3].map((n) => ({ type, n, name: `%${type}${n}` })),
);

/** Each call keeps more floats than there are saved registers, and some integers, across the next call. */
const program = (opening) => `
.funcsig @sig = (int<32> double float) -> (double)
.funcdef @nest <@sig> #C NOINLINE {
  %entry(<int<32>> %depth <double> %d <float> %f):
    %isLast = EQ <int<32>> %depth 0
    BRANCH2 %isLast %last(%d) %deeper(%depth %d %f)
  %last(<double> %d):
    RET %d
  %deeper(<int<32>> %depth <double> %double <float> %float):
    ${opening}
    ${KEPT.map(({ type, n, name }) => `${name} = FADD <${type}> %${type}${n === 0 ? '' : n - 1} %${type}`).join('\n')}
    %less = SUB <int<32>> %depth 1
    %inner = CCALL #DEFAULT <ufuncptr<@sig> @sig> @nest (%less %double0 %float1)
    %own = SITOFP <int<32> double> %depth
    %sum0 = FADD <double> %inner %own
    ${KEPT.map(({ type, name }, at) => `${name}w = ${type === 'float' ? `FPEXT <float double> ${name}` : `FADD <double> ${name} %inner`}\n%sum${at + 1} = FADD <double> %sum${at} ${name}w`).join('\n')}
    RET %sum${KEPT.length}
}
.funcdef @main <(int<32> double float) -> (double)> {
  %entry(<int<32>> %depth <double> %d <float> %f):
    %all = CCALL #DEFAULT <ufuncptr<@sig> @sig> @nest (%depth %d %f)
    RET %all
}`;

function nest(depth, d, f) {
  if (depth === 0) return d;
  const multiples = (x) => [x + x, x + x + x, x + x + x + x, x + x + x + x + x];
  const inner = nest(depth - 1, d + d, 3 * f);
  return [...multiples(d).map((each) => each + inner), ...multiples(f)].reduce(
    (a, b) => a + b,
    inner + depth,
  );
}

const FRAMES = {
  'a small frame': '',
  'a frame beyond the reach of an offset': '%room = SLOT 5000\nSTORE VOLATILE PTR <int<32>> %room %depth',
  'a frame that grows': '%room = STACKALLOC %depth\nSTORE VOLATILE PTR <int<8>> %room 1',
};

const compiler = await createCompiler({ plugins: [riscv32WithFloats()] });
const emulated = configurations(compiler).filter(({ label }) => label.startsWith('riscv32 on unicorn'));

function compiledNest(by, opening) {
  const machine = by.machine('riscv32');
  const { module } = readSources(by, machine, [{ name: 'nest.uir', contents: program(opening) }]);
  const { functions } = by.compile(module, machine, { level: '2', listing: true, destination: 'memory' });
  return functions.find(({ name }) => name === 'nest');
}

test.runIf(emulated.length > 0).each(Object.entries(FRAMES))(
  'both banks survive calls with %s',
  (_, opening) => {
    const file = parseFileTest(
      'nest.uir',
      `// run: @main(4, 0.1, 1.25) == ${nest(4, 0.1, 1.25)}${program(opening)}`,
    );
    for (const configuration of emulated) expect(runFileTest(file, configuration)).toEqual([]);
  },
);

test('the unwind rows say where each register is stored, aligned and apart from the others', () => {
  const { listing, frame } = compiledNest(compiler, '');
  const { saved, baseOffset } = frame.unwind.find((row) => row.saved.length > 0);
  const stores = listing.map((line) => /^\s*(sw|fsw|fsd) (\w+), (\d+)\(sp\)/.exec(line)).filter(Boolean);
  let above = 0;
  for (const [index, { register, offset }] of saved.entries()) {
    const [, mnemonic, name, fromStackPointer] = stores[index];
    const bytes = ['f19', 'f21', 'f23'].includes(name) ? 8 : 4;
    expect([name, Number(fromStackPointer)]).toEqual([REGISTERS.nameOf(register + 1), baseOffset + offset]);
    expect(mnemonic === 'fsd').toBe(bytes === 8);
    expect(-offset % bytes).toBe(0);
    expect(offset + bytes).toBeLessThanOrEqual(above);
    above = offset;
  }
  expect(saved.map(({ register }) => register)).toEqual(expect.arrayContaining([1, 50, 51, 52, 53, 54, 55]));
});

test('a class that has no rows is refused by the name of its register', async () => {
  const singlesOnly = { ...TWO_BANKS, otherClasses: TWO_BANKS.otherClasses.slice(0, 1) };
  const lacking = await createCompiler({ plugins: [riscv32WithFloats(singlesOnly)] });
  expect(() => compiledNest(lacking, '')).toThrow(/nothing in otherClasses can move 8 bytes of f\d+/);
});
