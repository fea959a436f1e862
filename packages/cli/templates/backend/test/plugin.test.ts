import { compile, createCompiler } from '@muster/preset';
import { conformance } from '@muster/testkit/conformance';
import { expect, test } from 'vitest';
import plugin from '../src/index.js';

const SUM = `.funcdef @sum <(int<32> int<32>) -> (int<32>)> {
  %entry(<int<32>> %a <int<32>> %b):
    %sum = ADD <int<32>> %a %b
    RET %sum
}`;

const compiler = await createCompiler({ plugins: [plugin] });

test('a sum is one instruction', () => {
  const [sum] = compile(SUM, { compiler, target: 'placeholder', listing: true }).functions;
  expect(sum.listing?.slice(1)).toEqual(['\tadd r0, r0, r1', '\tret']);
});

// Raise this a tier at a time: integers, memory, calls, numbers, faults, managed.
conformance(plugin(), { upTo: 'selection' });
