import { build, f64, i32, Program } from '@muster/preset';
import { hasTools } from '@muster/testkit/internal';
import { describe, expect, test } from 'vitest';
import { CORTEX_M7, file, I386, linkAndRun, TOOLS, X86_64 } from './toolchain.js';

const program = new Program();
const scale = program.external('scale', [i32], [f64]);
program.function(
  'sum_scaled',
  [i32],
  [f64],
  (f, count) => {
    const sum = f.variable(f64, 0);
    f.forRange(0, count, (i) => sum.set(f.add(sum.get(), f.call(scale, i))));
    f.return(sum.get());
  },
  { convention: 'c' },
);

/** Mu's struct values follow the platform's rules, which clang's IR would have applied already. */
const TEXT = `
.typedef @Mixed = struct<int<32> float int<64>>
.global @calls <int<32>>
.funcdef @step <(int<64> int<64> int<64> int<64> int<64> @Mixed int<32>) -> (@Mixed)> #C {
  %entry(<int<64>> %a <int<64>> %b <int<64>> %c <int<64>> %d <int<64>> %e <@Mixed> %given <int<32>> %last):
    %old = LOAD <int<32>> @calls
    %calls = ADD <int<32>> %old %last
    STORE <int<32>> @calls %calls
    %large = EXTRACTVALUE <@Mixed 2> %given
    %sum = ADD <int<64>> %large %e
    %counted = INSERTVALUE <@Mixed 0> %given %calls
    %result = INSERTVALUE <@Mixed 2> %counted %sum
    RET %result
}`;

const MAIN = `#include <stdio.h>
typedef long long L;
typedef struct { int small; float real; L large; } Mixed;
Mixed step(L, L, L, L, L, Mixed, int);
double sum_scaled(int);
double scale(int i) { return i * 1.5; }
int main(void) {
  Mixed twice = step(0, 0, 0, 0, 20, step(1, 2, 3, 4, 5, (Mixed){0, 2.5f, 100}, 3), 4);
  printf("%d %d %d %d\\n", (int)sum_scaled(5), twice.small, (int)(twice.real * 2), (int)twice.large);
  return 0;
}`;

describe.skipIf(!hasTools(...TOOLS))('functions from the builder and from Mu text', () => {
  test.each([X86_64, I386, CORTEX_M7])("link with GCC's main on $name", (platform) => {
    const objects = [program, TEXT].map((input, index) =>
      file(`${index}.o`, build(input, { ...platform, verify: true })),
    );
    expect(linkAndRun(platform, file('main.c', MAIN), ...objects)).toBe('15 7 5 125\n');
  });
});
