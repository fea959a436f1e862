import { createCompiler } from '@muster/preset';
import { configurations, parseFileTest, runFileTest } from '@muster/testkit';
import { expect, test } from 'vitest';
import grayCode from '../src/index.js';

const PROGRAM = `
// run: @thereAndBack(5) == 7, 5
// run: @thereAndBack(-1) == -9223372036854775808, -1
// run: @lanes(@v) == ["3","2","6","7"]
.typedef @V = vector<int<8> 4>
.const @v <@V> = {2 3 4 5}
.funcdef @thereAndBack <(int<64>) -> (int<64> int<64>)> {
  %entry(<int<64>> %x):
    %code = COMMINST @gray.encode <int<64>> (%x)
    %again = COMMINST @gray.decode <int<64>> (%code)
    RET (%code %again)
}
.funcdef @lanes <(@V) -> (@V)> {
  %entry(<@V> %x):
    %codes = COMMINST @gray.encode <@V> (%x)
    RET %codes
}`;

test.each(configurations(await createCompiler({ plugins: [grayCode] })))(
  '$label',
  (configuration) => {
    expect(runFileTest(parseFileTest('gray.uir', PROGRAM), configuration)).toEqual([]);
  },
  60_000,
);
