import { Compiler, INTRINSICS, type Scalar, Types } from '@muster/core-ir';
import { expect, test } from 'vitest';
import { intrinsicsStd } from '../src/index.js';

const compiler = new Compiler([intrinsicsStd()]);
const module = compiler.createModule({ layout: { pointerBytes: 4, maxScalarAlign: 8, maxVectorAlign: 8 } });
const definitions = compiler.services.all(INTRINSICS).flat();

test.each<[string, number, Scalar[], Scalar[]]>([
  ['ctlz', 24, [0n], [24n]],
  ['ctlz', 8, [0x10n], [3n]],
  ['cttz', 7, [0n], [7n]],
  ['cttz', 64, [1n << 40n], [40n]],
  ['ctpop', 16, [0xf00fn], [8n]],
  ['bswap', 24, [0x010203n], [0x030201n]],
  ['bitreverse', 5, [0b11010n], [0b01011n]],
  ['fshl', 8, [0x12n, 0xf0n, 11n], [0x97n]],
  ['fshr', 8, [0x12n, 0xf0n, 8n], [0xf0n]],
  ['rotr', 8, [0x01n, 1n], [0x80n]],
  ['smin', 8, [0xffn, 1n], [0xffn]],
  ['umax', 8, [0xffn, 1n], [0xffn]],
  ['abs', 8, [0x80n], [0x80n]],
  ['sadd.with.overflow', 8, [127n, 1n], [0x80n, 1n]],
  ['umul.with.overflow', 8, [15n, 17n], [255n, 0n]],
  ['ssub.sat', 8, [0x80n, 1n], [0x80n]],
  ['usub.sat', 8, [3n, 4n], [0n]],
  ['ushl.sat', 8, [3n, 7n], [255n]],
  ['rint', 64, [2.5], [2]],
  ['round', 64, [-2.5], [-3]],
  ['ceil', 64, [-0.5], [-0]],
  ['copysign', 32, [3, -0], [-3]],
  ['minnum', 64, [Number.NaN, 1], [1]],
  ['fma', 64, [0.1, 10, -1], [2 ** -54]],
  ['fma', 32, [2 ** -100, 2 ** -50, 2 ** -149], [2 ** -148]],
])('%s at %i bits of %s', (name, bits, operands, results) => {
  expect(definitions.find((each) => each.name === `muster.${name}`)?.evaluate?.(operands, bits)).toEqual(
    results,
  );
});

test('every intrinsic has a portable lowering', () => {
  expect(definitions.filter(({ lower }) => lower === undefined)).toEqual([]);
});

test('wrong arguments are refused with the reason', () => {
  expect(module.tryIntrinsic('muster.ctlz', { types: [Types.f32] })).toContain(
    'a scalar or vector of integers',
  );
  expect(module.tryIntrinsic('muster.bswap', { types: [Types.i1] })).toContain('a multiple of 8');
  expect(module.tryIntrinsic('muster.memcpy', { flags: ['ALIGN3'] })).toContain('takes only the flags');
});
