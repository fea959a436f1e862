import { describe, expect, test } from 'vitest';
import { ENGINES, thrownBy } from './engines.js';

// From the second call on, functions of plain numbers take a quicker way in. It must not show.
const PROGRAM = `
.typedef @i32 = int<32>
.typedef @i64 = int<64>
.global @kept <ref<@i32>>
.funcdecl @outside <(@i32) -> (@i32)>
.funcdef @mix <(@i32 @i64 float double) -> (double)> {
  %entry(<@i32> %a <@i64> %b <float> %c <double> %d):
    %x = SITOFP <@i32 double> %a  %y = SITOFP <@i64 double> %b  %z = FPEXT <float double> %c
    %xy = FADD <double> %x %y  %zd = FMUL <double> %z %d  %all = FADD <double> %xy %zd
    RET %all
}
.funcdef @negate <(@i64) -> (@i64)> { %entry(<@i64> %x): %y = SUB <@i64> 0 %x RET %y }
.funcdef @divide <(@i32) -> (@i32)> { %entry(<@i32> %x): %y = SDIV <@i32> -100 %x RET %y }
.funcdef @askIfOdd <(@i32) -> (@i32)> {
  %entry(<@i32> %x): %isOdd = TRUNC <@i32 int<1>> %x BRANCH2 %isOdd %ask() %done()
  %ask(): %y = CALL <(@i32) -> (@i32)> @outside (%x) RET %y
  %done(): RET %x
}
.funcdef @exchange <(@i32) -> (@i32)> {
  %entry(<@i32> %x):
    %old = LOAD <ref<@i32>> @kept  %box = NEW <@i32>  %place = GETIREF <@i32> %box
    STORE <@i32> %place %x  STORE <ref<@i32>> @kept %box
    %isFirst = EQ <ref<@i32>> %old NULL  %either = SELECT <int<1> ref<@i32>> %isFirst %box %old
    %from = GETIREF <@i32> %either  %y = LOAD <@i32> %from
    RET %y
}
.funcdef @hadLocal <() -> (@i32)> {
  %entry():
    %old = COMMINST @uvm.get_threadlocal ()  %box = NEW <@i32>  %any = REFCAST <ref<@i32> ref<void>> %box
    COMMINST @uvm.set_threadlocal (%any)
    %had = NE <ref<void>> %old NULL  %y = ZEXT <int<1> @i32> %had
    RET %y
}`;

describe.each(ENGINES)('repeated calls with $label', ({ load }) => {
  const outside = (x) => program.divide(x) + 1;
  const program = load(PROGRAM, { imports: { outside } });
  const { mix, negate, divide, askIfOdd, exchange, hadLocal, instance } = program;
  const thrice = (act) => [act(), act(), act()];

  test('convert and refuse values alike', () => {
    expect(thrice(() => mix(2 ** 32 - 1, 5, 0.1, 2))).toEqual(thrice(() => 4 + Math.fround(0.1) * 2));
    expect(thrice(() => negate(2n ** 64n + 7n))).toEqual([-7n, -7n, -7n]);
    expect([divide(true), divide(4n), divide(5)]).toEqual([-100, -25, -20]);
    for (const args of [[1.5], ['1'], [], [1, 2]]) expect(() => divide(...args)).toThrow(TypeError);
  });

  test('go on after a fault', () => {
    const { kind, backtrace } = thrownBy(() => [4, 4, 0].map((x) => divide(x)));
    expect([kind, backtrace]).toEqual(['division-by-zero', ['@divide']]);
    expect(thrice(() => divide(50))).toEqual([-2, -2, -2]);
  });

  test('may call the host, which may call back in', () => {
    expect([2, 4, 5, 6, 8, 25, 10].map((x) => askIfOdd(x))).toEqual([2, 4, -19, 6, 8, -3, 10]);
  });

  test('allocate across collections, each as a new thread', () => {
    exchange(0);
    for (let count = 1; count < 40; count++) {
      if (count % 7 === 0) instance.collect();
      expect([exchange(count), hadLocal()]).toEqual([count - 1, 0]);
    }
  });
});
