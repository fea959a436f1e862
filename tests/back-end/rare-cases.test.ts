import { build } from '@muster/preset';
import { expect, test } from 'vitest';

const assemblyOf = (text: string, target: string) =>
  new TextDecoder().decode(build(text, { target, emit: 'asm', verify: true }));

test.each([
  ['x86_64', 'ud2'],
  ['thumb2', 'udf'],
])('on %s a switch keeps a default that only faults', (target, trap) => {
  const text = `.funcdef @f <(int<32>) -> (int<32>)> #C {
  %entry(<int<32>> %x):
    BRANCH %choose()
  %otherwise():
    COMMINST @muster.fault [#TRAP] ()
  %choose():
    SWITCH <int<32>> %x %otherwise() { 0 %zero() 1 %one() }
  %zero():
    RET 10
  %one():
    RET 20
}`;
  expect(assemblyOf(text, target)).toContain(trap);
});
