import { hasTools } from '@muster/testkit/tools';
import { describe, expect, test } from 'vitest';
import { build, linkAndRun, llvmOf, X86_64 } from './toolchain.js';

/** Without position independence, variables have low addresses. */
function printedBy(source: string, cpu = 'x86-64') {
  const platform = { ...X86_64, cpu, gcc: ['gcc', '-no-pie'] };
  const text = llvmOf(`#include <stdio.h>\n${source}`, platform, '-Xclang', '-disable-llvm-passes');
  return linkAndRun(platform, build([text], platform, 'obj', { level: '2' }));
}

describe.skipIf(!hasTools('clang-19', 'gcc'))('what a loop leaves out does no harm', () => {
  test('a load that is not as aligned as it says', () => {
    const source = `typedef int Four __attribute__((vector_size(16)));
      _Alignas(16) char bytes[64];
      __attribute__((noinline)) int f(int n, int aligned) {
        Four s = {0};
        for (int i = 0; i < n; i++) {
          if (i < aligned) { s += *(Four *)(bytes + 4) + n; s *= s; s ^= s >> 3; } else s += 1;
        }
        return s[0];
      }
      int main(void) { printf("%d", f(5, 0)); }`;
    expect(printedBy(source)).toBe('5');
  });
});
