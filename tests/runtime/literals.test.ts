import { jit } from '@muster/preset';
import { expect, test } from 'vitest';

// The right values are those of glibc's strtof.
test.each([
  ['7.038531e-26f', 0x15ae43fd],
  ['1.000000059604644775390625f', 0x3f800000],
  ['1.000000059604644775390626f', 0x3f800001],
  ['-1.000000178813934326171874f', 0xbf800001],
  ['1.000000178813934326171875f', 0x3f800002],
  ['3.4028235677973366e38f', 0x7f7fffff],
  ['7.0064923216240854e-46f', 1],
  ['9007199791611905', 0x5a000001],
])('the float %s is rounded once', (literal, bits) => {
  const text = `.funcdef @bits <() -> (int<32>)> { %entry(): %b = BITCAST <float int<32>> ${literal} RET %b }`;
  expect(jit(text, { engine: 'interp' }).bits() >>> 0).toBe(bits);
});
