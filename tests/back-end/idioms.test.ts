import { compile } from '@muster/preset';
import { expect, test } from 'vitest';

const loop = (attribute, value, name = 'f') => `.funcdef @${name} <(uptr<void> uptr<void> int<64>) -> ()> #C {
  %entry(<uptr<void>> ${attribute} %to <uptr<void>> %from <int<64>> %count):
    BRANCH %loop(0)
  %loop(<int<64>> %i):
    %source = PTRADD <uptr<void> uptr<void>> %from %i
    %byte = LOAD PTR <int<8>> %source
    %place = PTRADD <uptr<void> uptr<void>> %to %i
    STORE PTR <int<8>> %place ${value}
    %next = ADD <int<64>> %i 1
    %more = NE <int<64>> %next %count
    BRANCH2 %more %loop(%next) %done()
  %done():
    RET ()
}`;

function calleesOf(text) {
  const { functions, data } = compile(text, { verify: true });
  const symbols = functions.flatMap((each) => each.relocations.map(({ symbol }) => symbol));
  return symbols.filter((symbol) => !data.some(({ name }) => name === symbol));
}

test.each([
  ['a fill calls memset', loop('', '7'), ['memset']],
  ['a copy between distinct objects calls memcpy', loop('NOALIAS', '%byte'), ['memcpy']],
  ['a copy that may overlap stays a loop', loop('', '%byte'), []],
  ['memset does not call itself', loop('', '7', 'memset'), []],
])('%s', (_name, text, callees) => {
  expect(calleesOf(text)).toEqual(callees);
});
