import { OPCODES, Op, type OpcodeName } from '@muster/core-ir';
import { describe, expect, test } from 'vitest';
import {
  type Case,
  CORTEX_A8,
  CORTEX_M3,
  CORTEX_M4,
  CORTEX_M7,
  canEmulate,
  mismatches,
  widthOf,
  X86_64,
} from './machines.js';

const FLOATS = ['float', 'double'];
const ints = (...widths: number[]) => widths.map((bits) => `int<${bits}>`);

/** The opcode table evaluates with BigInts and JavaScript's own floats. */
function operation(name: OpcodeName, from: string, to = from): Case {
  const { form, evaluate } = OPCODES[Op[name]];
  const isConversion = form === 'convert';
  return {
    params: isConversion ? [from] : [from, from],
    results: [to],
    instruction: isConversion ? `${name} <${from} ${to}> %a0` : `${name} <${from}> %a0 %a1`,
    expected([a, b = a]) {
      const result = evaluate?.(a, b, widthOf(from), widthOf(to));
      return result === undefined ? undefined : [result];
    },
  };
}

const each = (names: OpcodeName[], types: string[], to?: string) =>
  names.flatMap((name) => types.map((type) => operation(name, type, to)));

const DIVISIONS = each(['UDIV', 'UREM', 'SDIV', 'SREM'], ints(1, 8, 32, 40, 64, 128, 200));
const SHIFTS = each(['SHL', 'LSHR', 'ASHR'], ints(1, 5, 8, 24, 32, 64, 100));
const ARITHMETIC = each(['FADD', 'FSUB', 'FMUL', 'FDIV', 'FREM'], FLOATS);
const COMPARISONS = each(
  OPCODES.filter(({ form, operand }) => form === 'compare' && operand === 'float').map(({ name }) => name),
  FLOATS,
  'int<1>',
);
const CONVERSIONS = [
  operation('FPEXT', 'float', 'double'),
  operation('FPTRUNC', 'double', 'float'),
  ...FLOATS.flatMap((float) => each(['UITOFP', 'SITOFP'], ints(1, 16, 32, 64, 128, 200), float)),
  ...ints(1, 16, 32, 64, 128, 200).flatMap((integer) => each(['FPTOUI', 'FPTOSI'], FLOATS, integer)),
];

describe.skipIf(!canEmulate)('lowered operations give what the opcode table says', () => {
  test.each([X86_64, CORTEX_M3, CORTEX_A8])('division and shifts at any width on $cpu', (cpu) => {
    expect(mismatches([...DIVISIONS, ...SHIFTS], cpu, 150)).toEqual([]);
  });

  test('soft float is correctly rounded', () => {
    expect(mismatches(ARITHMETIC, CORTEX_M3, 2500)).toEqual([]);
  });

  test.each([X86_64, CORTEX_M3, CORTEX_M4, CORTEX_M7, CORTEX_A8])('floats and conversions on $cpu', (cpu) => {
    expect(mismatches([...ARITHMETIC, ...COMPARISONS, ...CONVERSIONS], cpu, 100)).toEqual([]);
  });
});
