import { readFileSync } from 'node:fs';
import { hasTools } from '@muster/testkit/internal';
import { describe, expect, test } from 'vitest';
import {
  build,
  CORTEX_M7,
  file,
  I386,
  linkAndRun,
  llvmOf,
  PLATFORMS,
  type Platform,
  TOOLS,
  X86_64,
} from './toolchain.js';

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

  test('an over-aligned argument is aligned wherever the stack stands', () => {
    const type = 'typedef struct { _Alignas(64) int x; } wide; int second(int, ...);';
    const ours = `${type}
      int fixed(int n) { return second(n, (wide){1}, (wide){2}); }
      int grown(int n) { volatile char room[n]; room[0] = 3; return second(n, (wide){1}, (wide){4}) + room[0]; }`;
    const theirs = `#include <stdarg.h>
      ${type} int fixed(int), grown(int);
      int second(int n, ...) { va_list list; va_start(list, n); va_arg(list, wide); return va_arg(list, wide).x; }
      int main(void) {
        for (int n = 16; n <= 64; n += 16) {
          volatile char room[n];
          room[0] = 0;
          printf("%d%d ", fixed(n), grown(n));
        }
      }`;
    expect(printed(X86_64, level, ours, theirs)).toBe('27 27 27 27 ');
  });

  test('an inline function that is always inlined needs no other definition', () => {
    const ours = `#define INLINE inline __attribute__((always_inline))
      void *address(void);
      INLINE int twice(int x) { return 2 * x; }
      INLINE int more(int x) { return twice(x) + twice(1); }
      INLINE int shared(void) { return 7; }
      INLINE int unreadable(void) { __asm__(""); return 8; }
      int main(void) { printf("%d %d %d %d", more(4), shared(), address() == shared, unreadable()); }`;
    const theirs =
      'int shared(void) { return 7; } int unreadable(void) { return 8; } void *address(void) { return shared; }';
    expect(printed(X86_64, level, ours, theirs)).toBe('10 7 1 8');
  });

  test('an interrupt handler is an ordinary function only on Cortex-M', () => {
    const ours = '__attribute__((interrupt("IRQ"))) void handle(void) {} int main(void) { printf("ok"); }';
    expect(printed(CORTEX_M7, level, ours)).toBe('ok');
    const cortexA = PLATFORMS.find(({ cpu }) => cpu === 'cortex-a8') as Platform;
    expect(() => printed(cortexA, level, ours)).toThrow('is not supported (special entry code)');
  });

  test.each([
    ['float', 'f', '1e-40f'],
    ['double', '', '1e-310'],
  ])('each %s is in its own class', (type, suffix, tiny) => {
    const masks = [0, 1, 2, 3, 4, 8, 16, 32, 64, 128, 256, 512, 96, 264, 504, 516, 519, 60, 682, 1022, 1023];
    const ours = `volatile ${type} values[] = { __builtin_nans${suffix}(""), -__builtin_nan(""),
        -1. / 0, -1, -${tiny}, -0., 0, ${tiny}, 1, 1. / 0 };
      typedef ${type} pair __attribute__((vector_size(2 * sizeof(${type}))));
      #define SHOW(mask) { int found = 0, lanes = 0; for (int i = 0; i < 10; i++) { \\
        found |= __builtin_isfpclass(values[i], mask) << i; \\
        lanes |= (__builtin_isfpclass((pair){1, values[i]}, mask)[1] & 1) << i; } printf("%d %d,", found, lanes); }
      int main(void) { ${masks.map((mask) => `SHOW(${mask})`).join(' ')} }`;
    expect(printed(X86_64, level, ours)).toBe(masks.map((mask) => `${mask} ${mask},`).join(''));
  });

  test('the helper for complex division pops its result pointer on i386', () => {
    const ours = `__attribute__((noinline)) double ratio(_Complex double a, _Complex double b) { return a / b; }
      int main(void) { printf("%g", ratio(6 + 8i, 3 + 4i)); }`;
    expect(printed(I386, level, ours)).toBe('2');
  });
});

test.skipIf(!hasTools(...TOOLS)).each([
  ['-fhosted', true],
  ['-ffreestanding', false],
  ['-fno-builtin-memset', false],
])('with %s, whether a loop becomes a call of memset is %s', (flag, isCall) => {
  const source = 'void clear(char *bytes, long count) { for (long i = 0; i < count; i++) bytes[i] = 0; }';
  const text = llvmOf(source, X86_64, flag, '-Xclang', '-disable-llvm-passes');
  expect(readFileSync(build([text], X86_64, 'obj')).includes('memset')).toBe(isCall);
});
