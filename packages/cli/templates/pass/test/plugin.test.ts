import { createCompiler } from '@muster/preset';
import { checkPasses, parseFileTest } from '@muster/testkit';
import { conformance } from '@muster/testkit/conformance';
import { expect, test } from 'vitest';
import plugin from '../src/index.js';

const PROGRAM = `
// run: @twice(21) == 42
// after placeholder: @twice has 1 SHL
.funcdef @twice <(int<32>) -> (int<32>)> {
  %entry(<int<32>> %x):
    %sum = ADD <int<32>> %x %x
    RET %sum
}`;

const twice = parseFileTest('twice.uir', PROGRAM);
const compiler = await createCompiler({ plugins: [plugin] });

test('a doubling becomes a shift', () => {
  expect(checkPasses(twice, compiler, compiler.machine('x86_64'))).toEqual([]);
});

conformance(plugin(), { programs: [twice], mustChange: true });
