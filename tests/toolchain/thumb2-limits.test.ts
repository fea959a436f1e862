import { hasTools } from '@muster/testkit/internal';
import { describe, expect, test } from 'vitest';
import { build, CORTEX_M7, file, linkAndRun, llvmOf, run, TOOLS } from './toolchain.js';

const times = (count: number, text: (index: number) => string) =>
  Array.from({ length: count }, (_, index) => text(index)).join('\n');

/** Each defines `unsigned f(unsigned)`, and meets some limit or special case of Thumb-2's. */
const PROGRAMS = {
  'literals far from the end of a block': `volatile double d; volatile unsigned u;
    unsigned f(unsigned x) { ${times(500, (i) => `d += ${i}.37; u = (u ^ ${(i * 0x9e3779b1) >>> 0}u) + x;`)} return u + d; }`,
  'a float literal after more words than its load reaches over': `volatile float d; volatile unsigned u;
    unsigned f(unsigned x) { ${times(300, (i) => `u = ${((i + 1) * 0x9e3779b1) >>> 0}u;`)} d = x; d *= 1.37f; return u + (unsigned)d; }`,
  'a frame past every offset': `volatile unsigned at = 3;
    __attribute__((noinline)) void touch(volatile void *p, ...) {}
    unsigned f(unsigned x) {
      volatile char bytes[70001]; volatile double reals[9000]; volatile unsigned words[20000];
      bytes[70000] = x; reals[8999] = x * 0.5; words[19999] = x + 1; words[at] = 5;
      touch(bytes, reals, words, 1, 2, 3);
      return bytes[70000] + reals[8999] + words[19999] + words[3];
    }`,
  'switch cases behind the table and far ahead of it': `volatile unsigned u;
    unsigned f(unsigned x) {
      for (unsigned i = 0; i < 40; i++) switch ((i * 7 + x) % 23) {
        ${times(20, (i) => `case ${i}: ${times(i % 4 === 0 ? 60 : 1, (j) => `u = u * ${2 * j + 3} + ${i};`)} ${i % 3 ? 'break' : 'continue'};`)}
      }
      return u;
    }`,
  'atomics of each size': `unsigned char b = 250; unsigned short h = 9; unsigned w = 4; signed char negative = -2;
    unsigned f(unsigned x) {
      signed char expected = -2;
      unsigned swapped = __atomic_compare_exchange_n(&negative, &expected, x, 0, 5, 5);
      return swapped + __atomic_add_fetch(&b, x, 5) + __atomic_exchange_n(&h, x, 2) + __atomic_fetch_xor(&w, x, 0) + __atomic_load_n(&h, 5);
    }`,
  'floats at odd addresses': `struct __attribute__((packed)) { char c; double d; float f; long long n; } volatile p = { 1, 2.5, 3.5f, 7 };
    unsigned f(unsigned x) { p.d += x; p.f *= x; p.n += x; return p.d + p.f + p.n; }`,
  'loop pointers into one array and into another': `unsigned char first[300], second[300];
    unsigned f(unsigned x) {
      unsigned char *from = first, *same = first + x, *other = second, *either = x > 5 ? first + 2 : second + 2;
      for (unsigned i = 0; i < 256; i++) { *same++ = *from++ * 3 + i; *other++ += *from; *either++ ^= *other; }
      unsigned sum = 0;
      for (unsigned i = 0; i < 300; i++) sum = sum * 31 + first[i] + 7 * second[i];
      return sum;
    }`,
  'computed goto': `unsigned f(unsigned x) {
      static void *const steps[] = { &&a, &&b, &&done };
      unsigned sum = 0, i = 0;
      a: sum += x; goto *steps[++i % 2];
      b: sum *= 3; goto *steps[++i > 8 ? 2 : 0];
      done: return sum;
    }`,
};

const MAIN =
  'int printf(const char *, ...); unsigned f(unsigned); int main(void) { printf("%u ", f(1)); printf("%u", f(12)); return 0; }';

describe.skipIf(!hasTools(...TOOLS))('Thumb-2 code prints what GCC prints', () => {
  test.each(Object.entries(PROGRAMS))('with %s', (_name, source) => {
    const main = file('main.c', MAIN);
    const expected = linkAndRun(CORTEX_M7, '-O0', '-ffp-contract=off', file('f.c', source), main);
    const text = llvmOf(source, CORTEX_M7);
    for (const level of ['0', 's'] as const)
      expect(linkAndRun(CORTEX_M7, build([text], CORTEX_M7, 'obj', { level, verify: false }), main)).toBe(
        expected,
      );
    run([...CORTEX_M7.assembler, build([text], CORTEX_M7, 'asm', { verify: false }), '-o', file('f.o')]);
    expect(linkAndRun(CORTEX_M7, file('f.o'), main)).toBe(expected);
  });
});

test.skipIf(!hasTools(...TOOLS))(
  'a plain pointer to a member of a packed variable gives no `ldrd`, which would fault',
  () => {
    const source = `struct __attribute__((packed, aligned(4))) { char c; long long n; } packed;
    unsigned f(unsigned x) { long long *p = &packed.n; *p = *p * 3 + x; return *p; }`;
    const object = build([llvmOf(source, CORTEX_M7, '-Xclang', '-disable-llvm-passes')], CORTEX_M7, 'obj', {
      level: 's',
    });
    expect(linkAndRun(CORTEX_M7, object, file('main.c', MAIN))).toBe('1 15');
  },
);

test.skipIf(!hasTools(...TOOLS))('nor does one that is passed to another function', () => {
  const source = `struct __attribute__((packed, aligned(4))) { char c; long long n; } packed;
    __attribute__((noinline)) unsigned step(long long *p, unsigned x) { return *p = *p * 3 + x; }
    unsigned f(unsigned x) { return step(&packed.n, x); }`;
  const object = build([llvmOf(source, CORTEX_M7, '-Xclang', '-disable-llvm-passes')], CORTEX_M7, 'obj', {
    level: 's',
  });
  expect(linkAndRun(CORTEX_M7, object, file('main.c', MAIN))).toBe('1 15');
});

test.skipIf(!hasTools(...TOOLS)).each([8, 14, 40])(
  'nor does a copy of %i unaligned bytes for a call',
  (size) => {
    const record = `ptr byval([${size} x i8]) align 1`;
    const text = `@bytes = global [41 x i8] c"-${'0123456789'.repeat(4)}", align 4
    @start = global ptr getelementptr (i8, ptr @bytes, i32 1)
    define i32 @at(${record} %copy, i32 %index) noinline {
      %place = getelementptr i8, ptr %copy, i32 %index
      %byte = load i8, ptr %place
      %wide = zext i8 %byte to i32
      ret i32 %wide
    }
    define i32 @f(i32 %x) {
      %source = load volatile ptr, ptr @start
      %index = urem i32 %x, ${size}
      %byte = call i32 @at(${record} %source, i32 %index)
      ret i32 %byte
    }`;
    const object = build([text], CORTEX_M7, 'obj', { level: 's' });
    expect(linkAndRun(CORTEX_M7, object, file('main.c', MAIN))).toBe(`49 ${48 + ((12 % size) % 10)}`);
  },
);
