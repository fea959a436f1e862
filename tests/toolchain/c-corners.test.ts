import { hasTools } from '@muster/testkit/tools';
import { describe, expect, test } from 'vitest';
import { build, CORTEX_M7, file, linkAndRun, llvmOf, type Platform, TOOLS, X86_64 } from './toolchain.js';

const PRINTF = 'int printf(const char *, ...);\n';

/** What a program prints if Muster compiles one file of it, and GCC the other. */
function printed(platform: Platform, level: '0' | '2', ours: string, theirs = '') {
  const text = llvmOf(PRINTF + ours, platform, '-Xclang', '-disable-llvm-passes');
  return linkAndRun(platform, build([text], platform, 'obj', { level }), file('theirs.c', PRINTF + theirs));
}

describe.skipIf(!hasTools(...TOOLS)).each(['0', '2'] as const)('corners of C at -O%s', (level) => {
  test('a call without a prototype finds its result in a float register', () => {
    const ours = 'double half(); int main(void) { printf("%d", (int)(half() * 10)); }';
    expect(printed(CORTEX_M7, level, ours, 'double half(void) { return 0.5; }')).toBe('5');
  });
});
