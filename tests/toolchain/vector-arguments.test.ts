import { hasTools } from '@muster/testkit/internal';
import { describe, expect, test } from 'vitest';
import { NATIVE } from '../vectors/levels.js';
import { build, file, I386, linkAndRun, llvmOf, X86_64 } from './toolchain.js';

const TYPES = `
#include <stdarg.h>
typedef int ints __attribute__((vector_size(16)));
typedef float floats __attribute__((vector_size(BYTES)));
// On i386, clang's IR asks for another alignment of such a struct than GCC gives it.
#ifdef __i386__
typedef struct { int inner[4]; } boxed;
#else
typedef struct { ints inner; } boxed;
#endif
int printf(const char *, ...);`;

/** One side's file: it defines its own functions, and prints what the other side's give. */
function sideOf(own: string, other: string, bytes: number) {
  const prototypes = (side: string) => [
    `floats ${side}_mixed(int a, floats b, double c, ints d, floats e)`,
    `ints ${side}_many(ints a, ints b, ints c, ints d, ints e, ints f, ints g, ints h, long i, ints j, double k, ints l)`,
    `boxed ${side}_boxed(int a, boxed b)`,
    `ints ${side}_variadic(int count, ...)`,
  ];
  const bodies = [
    'return b * (float)(a + c + d[3]) - e;',
    'return a - b + c - d + e - f + g - h + j * (int)(i + k) - l;',
    'for (int i = 0; i < 4; i++) b.inner[i] <<= a; return b;',
    'va_list list; va_start(list, count); ints sum = {0}; while (count--) sum = sum * va_arg(list, int) + va_arg(list, ints); return sum;',
  ];
  const last = bytes / 4 - 1;
  return `${TYPES.replace('BYTES', String(bytes))}
${prototypes(other).join(';\n')};
${prototypes(own)
  .map((prototype, index) => `${prototype} { ${bodies[index]} }`)
  .join('\n')}
static void show(ints v) { printf("%d %d %d %d\\n", v[0], v[1], v[2], v[3]); }
void ${own}(void) {
  ints v = {1, 2, 3, 4}, w = {50, 60, 70, 80};
  floats x = {1};
  x[${last}] = 7;
  floats y = ${other}_mixed(2, x, 3, v, x + 1);
  printf("%g %g\\n", y[0], y[${last}]);
  show(${other}_many(v, w, v, v, w, w, v, v + 1, 3, w, 4, v));
  boxed b = ${other}_boxed(2, (boxed){{50, 60, 70, 80}});
  show((ints){b.inner[0], b.inner[1], b.inner[2], b.inner[3]});
  show(${other}_variadic(2, 5, v, 3, w));
}`;
}

const EXPECTED = '7 55\n299 359 419 479\n200 240 280 320\n53 66 79 92\n';
const WIDEST = [
  { cpu: 'x86-64', bytes: 16 },
  { cpu: 'x86-64-v3', bytes: 32 },
  { cpu: 'x86-64-v4', bytes: 64 },
].filter(({ cpu }) => NATIVE.some((level) => level.cpu === cpu));

describe.skipIf(!hasTools('clang-19', 'gcc')).each([X86_64, I386])('vectors on $name', (usual) => {
  test.each(WIDEST)("pass between GCC's code and ours in $bytes bytes", ({ cpu, bytes }) => {
    const platform = { ...usual, cpu, gcc: [...usual.gcc, `-march=${cpu}`] };
    const ours = build([llvmOf(sideOf('ours', 'theirs', bytes), platform, `-march=${cpu}`)], platform, 'obj');
    const main = 'void ours(void); int main(void) { ours(); theirs(); return 0; }';
    const theirs = file('theirs.c', `${sideOf('theirs', 'ours', bytes)}\n${main}`);
    expect(linkAndRun(platform, ours, theirs)).toBe(EXPECTED.repeat(2));
  });
});
