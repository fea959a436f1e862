import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { differentialFuzzer, generatedTrial, generateProgram, mutationFuzzer, outcomeOf } from '@muster/fuzz';
import { Compiler, defaultPlugins, MuVM } from '@muster/preset';
import { chooseEngine } from '@muster/runtime';
import { describe, expect, test } from 'vitest';
import { ROOT, workspace } from '../cli/muster.js';

const { folder, muster, write } = workspace();
const compiler = new Compiler(defaultPlugins());
const seeds = (count) => Array.from({ length: count }, (_, index) => index + 1);
const source = (path) => ({ name: path, contents: readFileSync(join(ROOT, path)) });
const HEAP = ['tests/trust/heap.uir', 'tests/trust/heap.hail'].map(source);

describe('generated programs', () => {
  const attempt = differentialFuzzer(compiler);

  // One run of the interpreter is the oracle for every target.
  test('are the same for both widths of pointer', () => {
    const constantsOf = (seed, pointerBytes) => generateProgram(seed, pointerBytes).match(/ -?\d{5,}\b/g);
    for (const seed of seeds(100)) expect(constantsOf(seed, 4), `seed ${seed}`).toEqual(constantsOf(seed, 8));
  });

  test.each(seeds(10))('seed %i runs as it is interpreted', (seed) => {
    expect(attempt(seed).map(({ description }) => description)).toEqual([]);
  });
});

function bootImage() {
  const vm = new MuVM({ engine: 'interp' });
  const context = vm.newContext();
  context.loadBundle(HEAP[0].contents);
  context.loadHail(HEAP[1].contents.toString());
  const name = join(folder, 'heap.image');
  vm.makeBootImage(['@root'], name);
  return [{ name, contents: readFileSync(name) }];
}

test.each([
  ['.uir', () => [source('packages/testkit/suite/managed/tagrefs.uir')]],
  ['.hail', () => HEAP],
  ['.ll', () => [source('examples/firmware/firmware.ll')]],
  ['.mu', () => [source('tests/mu/library.mu')]],
  ['boot image', bootImage],
])('a damaged %s file compiles or gets a diagnostic', (kind, sources) => {
  const attempt = mutationFuzzer(compiler, compiler.machine(kind === '.ll' ? 'thumb2' : 'x86_64'), sources());
  const findings = seeds(kind === '.mu' ? 60 : 200).flatMap(attempt);
  expect(findings.map(({ name, description }) => `${name}: ${description}`)).toEqual([]);
});

describe('a faulty pass', () => {
  const plugin = (name, run) =>
    write(
      `${name}.mjs`,
      `import { API_VERSION, Op, PASS } from ${JSON.stringify(join(ROOT, 'packages/core-ir/dist/index.js'))};
      const pass = { name: '${name}', stage: 'refine', runOnFunction(body) { ${run} } };
      export default { name: '${name}', apiVersion: API_VERSION, trusted: true, register: (registry) => registry.add(PASS, pass) };`,
    );
  const wrong = `./${plugin(
    'xor-as-or',
    'for (const inst of body.instructionsIn(body.blocks())) if (body.op(inst) === Op.XOR) body.setOp(inst, Op.OR);',
  )}`;
  const program = write(
    'program.uir',
    `.funcdef @unused <() -> ()> {
  %entry():
    RET ()
}
.funcdef @main <(int<32>) -> (int<32>)> {
  %entry(<int<32>> %x):
    %square = MUL <int<32>> %x %x
    %idle = ADD <int<32>> %x 5
    %mixed = XOR <int<32>> %square %x
    RET %mixed
}
`,
  );
  const onTarget = ['--target', 'thumb2', '--plugin', wrong];

  test('is found by the fuzzer, which saves the program', () => {
    const { status, stdout } = muster('fuzz', '--count', '2', ...onTarget);
    const [, saved] = /^FAIL (\S+) --target thumb2 /.exec(stdout);
    expect([status, readFileSync(join(folder, saved), 'utf8')]).toEqual([
      1,
      expect.stringContaining('@main'),
    ]);
  });

  test('is named by --bisect', () => {
    const { stdout } = muster('reduce', program, '--arg', '3', '--bisect', ...onTarget);
    expect(stdout).toMatch(/^the result first changes with the pass xor-as-or:/);
  });

  test('is not blamed when it is disabled', () => {
    const options = ['--arg', '3', '--bisect', '--disable-pass', 'xor-as-or', ...onTarget];
    expect(muster('reduce', program, ...options).stdout).toBe('no pass changes the result\n');
  });

  test.each([
    ['the interpreter', ['--arg', '3', ...onTarget]],
    ['a command', ['--test', 'grep -q XOR']],
  ])('leaves a smaller program after a reduction against %s', (_, options) => {
    expect(muster('reduce', program, '-o', 'small.uir', ...options)).toMatchObject({ status: 0, stderr: '' });
    const small = readFileSync(join(folder, 'small.uir'), 'utf8');
    expect(small).toContain('XOR');
    expect(small).not.toMatch(/@unused|%idle/);
  });

  test('that throws is named with its function, and its input is saved', () => {
    const throwing = `./${plugin('careless', "if (body.owner.name === 'main') body.nothing.here;")}`;
    const { status, stderr } = muster('build', program, '-o', 'out.o', '--plugin', throwing);
    const [, saved] = /^internal error: the pass careless failed on @main: .*\n.* is in (.*)\n$/.exec(stderr);
    const [command] = readFileSync(join(saved, 'report.txt'), 'utf8').split('\n');
    expect([status, command]).toEqual([70, expect.stringContaining(saved)]);
    expect(muster(...command.split(' ').slice(1)).stderr).toContain('the pass careless failed on @main');
  });
});

describe('the generator', () => {
  const programs = seeds(100).map((seed) => generateProgram(seed, 4));

  test.each([
    /READNONE/,
    /READONLY/,
    / INLINE /,
    /\(struct<.*\)> #C/,
    /BYVAL/,
    /TAG\(/,
    /^\/\/file$/m,
    /WEAK \{/,
  ])('writes %s', (pattern) => expect(programs.some((text) => pattern.test(text))).toBe(true));

  test('makes tail calls that would overflow the stack as ordinary ones', () => {
    const isManagedRing = (text) => /funcdef @link0 /.test(text) && !/funcdef @link0 .*#C/.test(text);
    const weakened = programs
      .find(isManagedRing)
      .replace(/TAILCALL (<\(int<32>.*)/g, '%kept = CALL $1\n    RET %kept');
    const machine = compiler.machine('thumb2');
    const variant = { machine, engine: chooseEngine(compiler, machine), level: '0' };
    expect(outcomeOf(compiler, generatedTrial('seed-0.uir', weakened), variant)).toMatch(
      /^fault stack-overflow;/,
    );
  });
});
