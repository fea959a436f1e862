import { createCompiler } from '@muster/preset';
import { configurations, parseFileTest, runFileTest } from '@muster/testkit';
import { expect, test } from 'vitest';
import plugin from '../src/index.js';

const PROGRAM = `
// run: @mean(3, 8) == 5
// run: @mean(0x7fffffff, 0x7ffffffd) == 2147483646
.funcdef @mean <(int<32> int<32>) -> (int<32>)> {
  %entry(<int<32>> %a <int<32>> %b):
    %mean = COMMINST @placeholder.mean (%a %b)
    RET %mean
}`;

// The interpreter uses `evaluate`, and the other engines `lower`.
test.for(configurations(await createCompiler({ plugins: [plugin] })))(
  '$label',
  { timeout: 60_000 },
  (configuration) => {
    expect(runFileTest(parseFileTest('mean.uir', PROGRAM), configuration)).toEqual([]);
  },
);
