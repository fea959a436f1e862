import { cpSync, readdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { build, createCompiler, jit } from '@muster/preset';
import { expect, test } from 'vitest';
import backendRiscv32 from '../../examples/backend-riscv32/dist/index.js';
import grayCode from '../../examples/intrinsic-plugin/dist/index.js';
import { ROOT, workspace } from '../cli/muster.js';

const { folder, write, muster, run } = workspace();
const PRIMES = join(ROOT, 'examples/tour/primes.uir');
const GRAY =
  '.funcdef @f <(int<32>) -> (int<32>)> { %e(<int<32>> %x): %y = COMMINST @gray.encode <int<32>> (%x) RET %y }';

test('two compilers with different plugins share a process', async () => {
  const first = await createCompiler({ plugins: [grayCode] });
  const second = await createCompiler({ plugins: [backendRiscv32] });
  expect(jit(GRAY, { compiler: first, engine: 'interp' }).f(5)).toBe(7);
  expect(() => build(GRAY, { compiler: second, target: 'riscv32' })).toThrow('no intrinsic @gray.encode');
  expect(() => build(GRAY, { compiler: first, target: 'riscv32' })).toThrow('there is no target "riscv32"');
  expect(() => build(GRAY)).toThrow('no intrinsic @gray.encode');
});

test('plugins with their own copies of core-ir and codegen give the same code', () => {
  const copy = (from, to) => {
    for (const part of ['package.json', 'dist'])
      cpSync(join(ROOT, from, part), join(folder, to, part), { recursive: true });
  };
  for (const name of ['core-ir', 'codegen']) copy(`packages/${name}`, `node_modules/@muster/${name}`);
  for (const name of ['tsyringe', 'reflect-metadata'])
    symlinkSync(join(ROOT, 'node_modules', name), join(folder, 'node_modules', name));
  const examples = ['backend-riscv32', 'pass-plugin', 'intrinsic-plugin'];
  for (const name of examples) copy(`examples/${name}`, name);
  write('gray.uir', GRAY);
  const trace = (home) =>
    muster(
      ...examples.flatMap((name) => ['--plugin', join(home, name)]),
      'run',
      PRIMES,
      'gray.uir',
      '--target',
      'riscv32',
      '--entry',
      '@nthPrime',
      '--arg',
      '5',
      '--trace',
    );
  const own = trace(folder);
  expect(own).toMatchObject({ status: 0, stdout: '11\n' });
  expect(own).toEqual(trace(join(ROOT, 'examples')));
});

test.each([
  [
    'riscv32',
    /^@f\+0x0 +93551500 +srli a1, a0, 1\n@f\+0x4 +3345b500 +xor a0, a0, a1\n@f\+0x8 +67800000 +ret\n/m,
  ],
  ['thumb2', /^@f\+0x0 +80ea5000 +eor(\.w)? r0, r0, r0, lsr #1\n@f\+0x4 +7047 +bx lr\n/m],
  ['x86_64', /^@f\+0x\w+ +c3 +retq?\n/m],
])('--trace prints each instruction that runs on %s', (target, lines) => {
  const plugins = ['backend-riscv32', 'intrinsic-plugin'].flatMap((name) => [
    '--plugin',
    join(ROOT, 'examples', name),
  ]);
  const result = muster(
    ...plugins,
    'run',
    write('gray.uir', GRAY),
    '--entry',
    '@f',
    '--arg',
    '5',
    '--target',
    target,
    '--trace',
  );
  expect(result).toEqual({ status: 0, stdout: '7\n', stderr: expect.stringMatching(lines) });
  expect(result.stderr).not.toContain('within:');
});

test('no package knows of the outside back end', () => {
  const { status } = run(
    'grep',
    '-rqiE',
    '--exclude-dir=node_modules',
    '--exclude-dir=.turbo',
    'risc-?v|rv32',
    join(ROOT, 'packages'),
  );
  expect(status).toBe(1);
});

test('muster new refuses a bad name and a folder that exists', () => {
  expect(muster('new', 'pass', '../up')).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('cannot name a plugin'),
  });
  expect(muster('new', 'pass', 'twice').status).toBe(0);
  expect(muster('new', 'backend', 'twice')).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('already exists'),
  });
  expect(readdirSync(join(folder, 'muster-plugin-twice/src'))).toEqual(['index.ts']);
});
