import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import { apiMethods } from '@muster/client-api/internal';
import { hasTools } from '@muster/testkit';
import { describe, expect, test } from 'vitest';
import { ROOT, workspace } from '../cli/muster.ts';
import { MACHINES } from './machines.ts';

const INCLUDE = join(ROOT, 'packages/client-api/include');
const { muster, run, write } = workspace();

const CALLBACK = 'trap @next.v1.entry.inside\n  called by function 0, from @main.v1.entry.foreign\n';
const PRINTED = `trap @slow.v1.entry.hot
freed the arguments
${CALLBACK}${CALLBACK}trap @main.v1.entry.result
  42 2042
trap @main.v1.caught.caught
1 -3 fffffffffffffffe 0.5 -1.25 0xfedcba9876543210
error 0
error 1, id 0
`;

const REPORTED = `error: MuCtx.handle_to_double: expected double, but got int<32>
error: MuCtx.fence: 0x63 is not a MuMemOrd
error: MuCtx.id_of: the MuCtx is closed
`;

test('the header that is shipped is the one that the table gives', () => {
  expect(muster('host', '--header').stdout).toBe(readFileSync(join(INCLUDE, 'muapi.h'), 'utf8'));
});

describe.skipIf(!hasTools('gcc'))('muster host', () => {
  const library = (name, source) => {
    expect(run('gcc', '-O2', '-Wall', '-shared', '-fPIC', `-I${INCLUDE}`, source, '-o', name)).toMatchObject({
      status: 0,
      stderr: '',
    });
    return name;
  };

  test('a C client loads and builds bundles, handles traps, replaces a frame and is called back', () => {
    const client = library('client.so', join(import.meta.dirname, 'client.c'));
    expect(muster('host', client, '--gc-stress')).toEqual({ status: 7, stdout: PRINTED, stderr: REPORTED });
  });

  test.each([
    ['a missing file', () => 'missing.so'],
    ['a library without mu_main', () => library('empty.so', write('empty.c', 'int other;'))],
  ])('%s is an error', (_, path) => {
    expect(muster('host', path())).toMatchObject({
      status: 1,
      stderr: expect.stringMatching(/^error: cannot host .*\n$/),
    });
  });
});

test.skipIf(MACHINES.length < 5).each(['x86_64', 'thumb2'])('the tiered JIT example runs on %s', (target) => {
  expect(run(process.execPath, join(ROOT, 'examples/tiered-jit/tiered-jit.js'), target)).toEqual({
    status: 0,
    stderr: '',
    stdout: `hot at i = 1000: compiled on the guess that the divisor stays 8, and entered
the divisor becomes 10, so the guess is given up
fell back at i = 3000
hot at i = 4000: compiled on the guess that the divisor stays 10, and entered
sum = 1360000, and 1360000 in JavaScript
`,
  });
});

describe('the manual', () => {
  const manual = readFileSync(join(ROOT, 'docs/client-api.md'), 'utf8');

  test('has each method by both its names', () => {
    const isListed = ({ name, camelName }) => new RegExp(`\`${name}\` +\\| \`${camelName}\``).test(manual);
    expect(
      ['MuVM', 'MuCtx', 'MuIRBuilder'].flatMap(apiMethods).filter((method) => !isListed(method)),
    ).toEqual([]);
  });

  test('opens with an example that prints what it says', () => {
    const [, code] = /```js\n(.*?)```/s.exec(manual);
    const printed = execFileSync(process.execPath, ['--input-type=module', '-e', code], {
      cwd: ROOT,
      encoding: 'utf8',
    });
    expect(stripVTControlCharacters(printed)).toBe('144n\n');
  });
});
