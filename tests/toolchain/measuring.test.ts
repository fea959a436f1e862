import { spawnSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { describe, expect, test } from 'vitest';
import { canEmulate } from '../arithmetic/machines.js';
import { file } from './toolchain.js';

const MUSTER = fileURLToPath(new URL('../../packages/cli/bin/muster.js', import.meta.url));
const PROGRAM = `@table = global [5 x i32] zeroinitializer
define i32 @twice(i32 %x) noinline {
  %sum = add i32 %x, %x
  ret i32 %sum
}
define i32 @eightTimes(i32 %x) {
  %a = call i32 @twice(i32 %x)
  %b = call i32 @twice(i32 %a)
  %c = call i32 @twice(i32 %b)
  ret i32 %c
}`;

const muster = (command: string, ...args: string[]) =>
  spawnSync(process.execPath, [MUSTER, command, file('program.ll', PROGRAM), '--target', 'thumb2', ...args], {
    encoding: 'utf8',
  });

describe('measuring', () => {
  test('build --size gives the bytes of each function and variable that the output has', () => {
    const { stderr } = muster('build', '--size', '--emit', 'bin', '-o', file('program.bin'));
    expect(stderr).toMatch(/ 4 +[\d.]+% +twice\n/);
    expect(stderr).toMatch(/ 20 +100\.0% +table \(bss\)\n/);
    expect(stderr).not.toContain('memcpy');
  });

  test.skipIf(!canEmulate)('run --profile counts the instructions of each function', () => {
    const { stdout, stderr } = muster('run', '--profile', '--entry', '@eightTimes', '--arg', '3');
    expect(stdout).toBe('24\n');
    expect(stderr).toMatch(/ 6 +[\d.]+% +twice\n/);
  });

  test('run --profile is refused on an engine that cannot count', () => {
    const { status, stderr } = muster(
      'run',
      '--profile',
      '--engine',
      'interp',
      '--entry',
      '@twice',
      '--arg',
      '3',
    );
    expect([status, stderr]).toEqual([2, expect.stringContaining('cannot count instructions')]);
  });
});
