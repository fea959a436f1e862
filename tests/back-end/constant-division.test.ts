import { Compiler, defaultPlugins, jit } from '@muster/preset';
import { configurations } from '@muster/testkit';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';

const compiler = new Compiler(defaultPlugins());
const { asIntN, asUintN } = BigInt;
const OPERATIONS = {
  SDIV: (bits, a, b) => asIntN(bits, a) / asIntN(bits, b),
  SREM: (bits, a, b) => asIntN(bits, a) % asIntN(bits, b),
  UDIV: (bits, a, b) => asUintN(bits, a) / asUintN(bits, b),
  UREM: (bits, a, b) => asUintN(bits, a) % asUintN(bits, b),
};

describe.each(configurations(compiler, ['2']).filter(({ engine }) => engine.name !== 'interp'))(
  '$label',
  ({ machine, engine }) => {
    test.each([8, 32, 64])('dividing %i bits by a constant is exact', (bits) => {
      const top = 1n << BigInt(bits - 1);
      const random = (numRuns) => fc.sample(fc.bigInt(1n, top * 2n - 1n), { seed: bits, numRuns });
      const divisors = [2n, 3n, 7n, 10n, 14n, 64n, -1n, -2n, -7n, top, top - 1n, top + 1n, ...random(6)];
      const cases = divisors.flatMap((divisor) =>
        Object.keys(OPERATIONS).map((op) => ({ op, divisor: asIntN(bits, divisor) })),
      );
      const type = `int<${bits}>`;
      const define = ({ op, divisor }, index) =>
        `.funcdef @f${index} <(${type}) -> (${type})> { %entry(<${type}> %x): %y = ${op} <${type}> %x ${divisor} RET %y }`;
      const functions = jit(cases.map(define).join('\n'), {
        compiler,
        target: machine.target,
        engine: engine.name,
        verify: true,
      });
      for (const [index, { op, divisor }] of cases.entries()) {
        const multiples = [top / divisor, (top * 2n) / asUintN(bits, divisor)].map(
          (times) => times * divisor,
        );
        for (const dividend of [0n, top, divisor, ...multiples, ...random(3)].flatMap((value) => [
          value - 1n,
          value,
        ])) {
          const given = asIntN(bits, dividend);
          const result = BigInt(functions[`f${index}`](bits > 32 ? given : Number(given)));
          expect(result, `${op} ${given} ${divisor}`).toBe(
            asIntN(bits, OPERATIONS[op](bits, given, divisor)),
          );
        }
      }
      functions.dispose();
    });
  },
);
