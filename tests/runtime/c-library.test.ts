import { join } from 'node:path';
import { hasTools } from '@muster/testkit';
import { describe, expect, test } from 'vitest';
import { workspace } from '../cli/muster.js';

const SOURCE = join(import.meta.dirname, 'c-library.c');
const TRIPLES = { x86_64: 'x86_64-linux-gnu', i386: 'i386-linux-gnu', thumb2: 'thumbv7em-none-eabihf' };

describe.skipIf(!hasTools('gcc', 'clang-19'))("the default C library agrees with the host's", () => {
  const { run, muster } = workspace();
  test.each([
    ['x86_64', 'native'],
    ['x86_64', 'interp'],
    ['i386', 'unicorn'],
    ['thumb2', 'unicorn'],
    ['thumb2', 'interp'],
  ])('%s on %s', (target, engine) => {
    run('gcc', '-w', '-fno-builtin', SOURCE, '-lm', '-o', 'reference');
    const expected = run('./reference', 'word');
    expect(expected.status).toBe(3);
    const floats = target === 'i386' ? ['-msse2'] : [];
    run(
      'clang-19',
      `--target=${TRIPLES[target]}`,
      ...floats,
      '-O1',
      '-fno-builtin',
      '-S',
      '-emit-llvm',
      SOURCE,
      '-o',
      'program.ll',
    );
    expect(muster('run', 'program.ll', '--engine', engine, '--verify-each', '--arg', 'word')).toEqual(
      expected,
    );
  });
});
