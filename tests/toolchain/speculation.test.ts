import { hasTools } from '@muster/testkit/internal';
import { describe, expect, test } from 'vitest';
import { NATIVE } from '../vectors/levels.js';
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

  test('a division after an inner loop that never ends', () => {
    const source = `#include <signal.h>
      #include <unistd.h>
      __attribute__((noinline)) int f(int a, int divisor, int n, unsigned even) {
        int s = 0;
        do {
          unsigned t = even + s;
          while (1) { t *= 3; if (t == 1) break; }
          s = s * 3 + a / divisor;
        } while (--n);
        return s;
      }
      void stop(int signal) { write(1, "stopped", 7); _exit(0); }
      int main(void) { signal(SIGALRM, stop); ualarm(100000, 0); return f(1, 0, 3, 2); }`;
    expect(printedBy(source)).toBe('stopped');
  });

  test.runIf(NATIVE.some(({ cpu }) => cpu === 'x86-64-v3'))('stores below address zero', () => {
    const source = `int numbers[256];
      __attribute__((noinline)) void f(int *a, int *p, long skipped, long n) {
        for (long i = 0; i < n; i++) { int t = *p; if (i >= skipped) a[i - skipped] = t + 1; }
      }
      int main(void) { f(numbers, numbers + 1, 1 << 22, (1 << 22) + 256); printf("%d", numbers[5]); }`;
    expect(printedBy(source, 'x86-64-v3')).toBe('2');
  });
});
