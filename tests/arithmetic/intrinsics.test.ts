import { INTRINSICS, type IntrinsicDefinition, Types } from '@muster/core-ir';
import { describe, expect, test } from 'vitest';
import {
  type Case,
  CORTEX_M3,
  CORTEX_M7,
  canEmulate,
  compiler,
  mismatches,
  widthOf,
  X86_64,
} from './machines.js';

const module = compiler.createModule(compiler.machine('thumb2'));
const DEFINITIONS = compiler.services
  .all(INTRINSICS)
  .flat()
  .filter(({ lanewise, evaluate }) => lanewise && evaluate);

/** No text keeps the sign of a NaN, and a saturating shift's count must be in range. */
function isSpecified(name: string, [, second]: unknown[], bits: number) {
  if (name.endsWith('shl.sat')) return (second as bigint) < bits;
  return name !== 'muster.copysign' || !Number.isNaN(second);
}

function casesOf({ name, evaluate }: IntrinsicDefinition, types: string[]): Case[] {
  return types.flatMap((type) => {
    const bits = widthOf(type);
    const argument = { float: Types.f32, double: Types.f64 }[type] ?? module.types.int(bits);
    const intrinsic = module.tryIntrinsic(name, { types: [argument] });
    if (typeof intrinsic === 'string') return [];
    const instruction = `COMMINST @${name} <${type}> (${intrinsic.params.map((_, index) => `%a${index}`).join(' ')})`;
    const results = intrinsic.results.map((result) => (result === argument ? type : 'int<1>'));
    const expected: Case['expected'] = (operands) =>
      isSpecified(name, operands, bits) ? evaluate?.(operands, bits) : undefined;
    return [{ params: intrinsic.params.map(() => type), results, instruction, expected }];
  });
}

const INTEGERS = [1, 7, 16, 24, 32, 40, 64, 128].map((bits) => `int<${bits}>`);

describe.skipIf(!canEmulate)('compiled intrinsics give what they evaluate to', () => {
  test.each([X86_64, CORTEX_M3])('on integers of any width on $cpu', (cpu) => {
    expect(
      mismatches(
        DEFINITIONS.flatMap((definition) => casesOf(definition, INTEGERS)),
        cpu,
        40,
      ),
    ).toEqual([]);
  });

  test.each([X86_64, CORTEX_M3, CORTEX_M7])('on floats on $cpu', (cpu) => {
    expect(
      mismatches(
        DEFINITIONS.flatMap((definition) => casesOf(definition, ['float', 'double'])),
        cpu,
        400,
      ),
    ).toEqual([]);
  });
});
