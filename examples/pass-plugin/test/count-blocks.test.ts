import { createCompiler, jit } from '@muster/preset';
import { expect, test } from 'vitest';
import countBlocks from '../src/index.js';

const COUNT_DOWN = `.funcdef @down <(int<32>) -> ()> {
  %entry(<int<32>> %n):
    BRANCH %loop(%n)
  %loop(<int<32>> %left):
    %next = SUB <int<32>> %left 1
    %more = SGT <int<32>> %next 0
    BRANCH2 %more %loop(%next) %done()
  %done():
    RET ()
}`;

test.for(['0', '2'] as const)('blocks are counted at -O%s', async (level) => {
  const passOptions = { 'count-blocks': { suffix: '_runs' } };
  const compiler = await createCompiler({ plugins: [countBlocks], passOptions });
  const { down, instance } = jit(COUNT_DOWN, { compiler, level });
  down(10);
  down(5);
  expect([...instance.arrayAt(BigUint64Array, instance.addressOf('down_runs'), 3)]).toEqual([2n, 15n, 2n]);
});
