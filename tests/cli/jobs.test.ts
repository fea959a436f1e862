import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { workspace } from './muster.js';

const { folder, write, muster } = workspace();

/** Each has a literal of its own and one that all share, and calls the next and, on some targets, a support routine. */
const step = (index) => `.funcdef @step${index} <(double int<64>) -> (double)> {
  %entry(<double> %x <int<64>> %n):
    %scaled = FMUL <double> %x ${(index * 7) % 40}.25d
    %moved = FADD <double> %scaled 1.5d
    %share = SDIV <int<64>> ${index} %n
    %next = CALL <(double int<64>) -> (double)> @step${(index + 1) % 40} (%moved %share)
    RET %next
}`;
write('steps.uir', Array.from({ length: 40 }, (_, index) => step(index)).join('\n'));

/** Holds the first thread back until a worker has begun its tenth function, where that does `act`. */
function slowPlugin(act) {
  return write(
    'slow.mjs',
    `import { existsSync, writeFileSync } from 'node:fs';
    import { isMainThread } from 'node:worker_threads';
    let count = 0;
    function run(code, context) {
      while (isMainThread && !existsSync('helped')) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 10);
      if (isMainThread || ++count !== 10) return;
      writeFileSync('helped', '');
      ${act}
    }
    export default { pipeline: [{ insert: { name: 'slow', stage: 'ordered', run }, after: 'x86-finish' }] };`,
  );
}

function built(...flags) {
  expect(muster('build', 'steps.uir', '-o', 'steps.out', ...flags)).toEqual({
    status: 0,
    stdout: '',
    stderr: '',
  });
  return readFileSync(join(folder, 'steps.out'));
}

test.each([
  ['an object', '', ['-g']],
  ['assembly that calls support routines', '', ['--emit', 'asm', '--target', 'i386']],
  ['an object when a worker dies', 'process.exit(3);', []],
  ['an object when a worker throws', "throw new Error('only here');", ['-O0']],
])('--jobs gives the same bytes for %s', (_what, act, flags) => {
  rmSync(join(folder, 'helped'), { force: true });
  expect(built(...flags, '--jobs', '3', '--config', slowPlugin(act))).toEqual(built(...flags));
});

test('--jobs reports an error once', () => {
  const result = muster('build', write('bad.uir', '.funcdef @f'), '-o', 'bad.o', '--jobs', '2');
  expect(result).toEqual(muster('build', 'bad.uir', '-o', 'bad.o'));
  expect(result.status).toBe(1);
});

test.each(['0', '65'])('--jobs %s is refused', (count) => {
  expect(muster('build', 'steps.uir', '-o', 'none.o', '--jobs', count).stderr).toContain('from 1 to 64');
});
