import { Compiler, defaultPlugins } from '@muster/preset';
import { configurations, parseFileTest, runFileTest } from '@muster/testkit';
import { expect, test } from 'vitest';

/** Unlike `PTRADD`, a sum of integers may lead from one object to another. */
const TEXT = `// run: @f(1) == 6
.typedef @i32 = int<32>
.typedef @ptr = uptr<void>
.data @first 4 ALIGN(4) = ""
.data @second 4 ALIGN(4) = ""

.funcdef @overwrite <(@i32 @i32) -> (@i32)> NOINLINE {
  %entry(<@i32> %x <@i32> %distance):
    %start = PTRCAST <@ptr @i32> @first
    %sum = ADD <@i32> %start %distance
    %place = PTRCAST <@i32 @ptr> %sum
    STORE PTR <@i32> @second %x
    STORE PTR <@i32> %place 6
    %seen = LOAD PTR <@i32> @second
    RET %seen
}

.funcdef @f <(@i32) -> (@i32)> {
  %entry(<@i32> %x):
    %from = PTRCAST <@ptr @i32> @first
    %to = PTRCAST <@ptr @i32> @second
    %distance = SUB <@i32> %to %from
    %seen = CALL <(@i32 @i32) -> (@i32)> @overwrite (%x %distance)
    RET %seen
}`;

const narrow = configurations(new Compiler(defaultPlugins())).filter(
  ({ label }) => !label.includes('x86_64'),
);

test.each(narrow)('a store through an integer reaches any object: $label', (configuration) => {
  expect(runFileTest(parseFileTest('integer-addresses.uir', TEXT), configuration)).toEqual([]);
});
