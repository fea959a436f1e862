import {
  anyRef,
  arrayOf,
  bool,
  f64,
  GuestException,
  i8,
  i32,
  i64,
  int,
  Program,
  ptr,
  ref,
  string,
  struct,
} from '@muster/preset';
import { describe, expect, test } from 'vitest';
import { ENGINES, thrownBy } from './engines.js';

const Box = struct({ value: i32 });

function boxes(callback) {
  const program = new Program();
  const host = program.import('host', [i32], [i32], callback);
  program.function('box', [i32], [ref(Box)], (f, value) => f.return(f.new(Box, { value })));
  program.function('open', [ref(Box)], [i32], (f, box) => f.return(f.get(box, 'value')));
  program.function('raise', [i32], [], (f, value) => f.throw(f.new(Box, { value })));
  program.function('relay', [i32], [i32], (f, n) => {
    const kept = f.new(Box, { value: n });
    f.return(f.add(f.call(host, n), f.get(kept, 'value')));
  });
  program.function('guard', [i32], [anyRef], (f, n) => {
    f.try(
      () => f.call(host, n),
      (thrown) => f.return(thrown),
    );
    f.return(null);
  });
  program.function('numbers', [i32], [arrayOf(f64)], (f, length) => f.return(f.newArray(f64, length)));
  program.function('last', [arrayOf(f64)], [f64], (f, array) =>
    f.return(f.get(array, f.sub(f.length(array), 1))),
  );
  return program;
}

describe.each(ENGINES)('$label', ({ load }) => {
  test('numbers, strings and typed arrays cross', () => {
    const program = new Program();
    const kinds = [bool, i8, i64, int(100), f64, string, string];
    const echo = program.import('echo', kinds, kinds, (...values) => values);
    program.function('through', kinds, kinds, (f, ...values) => f.return(...f.callForAll(echo, ...values)));
    program.function('scale', [ptr, i32], [], (f, array, length) =>
      f.forRange(0, length, (i) => f.store(f64, array, i, f.mul(f.load(f64, array, i), 2))),
    );
    program.function('firstByte', [ptr], [i8], (f, text) => f.return(f.load(i8, text)));
    const { through, scale, firstByte, instance } = load(program, { gcStress: true });
    const values = [true, -128, -(2n ** 63n), 2n ** 98n, -0, 'żółć 🐢', ''];
    expect(through(...values)).toEqual(values);
    expect(() => through(true, 1.5, ...values.slice(2))).toThrow('expected int<8>, but got number 1.5');
    expect(() => through()).toThrow('through takes 7 argument(s), but got 0');
    expect(firstByte('A')).toBe(65);

    const array = instance.allocate(Float64Array, 3);
    array.set([1, 2, 3]);
    scale(array.subarray(1), 2);
    expect([...array]).toEqual([1, 4, 6]);
    expect(() => scale(new Float64Array(2), 2)).toThrow('only arrays in guest memory');
  });

  test('handles keep objects alive until they are released', () => {
    const { box, open, numbers, last, instance } = load(
      boxes(() => 0),
      { gcStress: true },
    );
    const [kept, dropped] = [box(1), box(2)];
    const deaths = [];
    instance.onDeath(kept, () => deaths.push('kept'));
    instance.onDeath(dropped, () => deaths.push(open(box(5))));
    dropped.release();
    instance.collect();
    expect([deaths, open(kept), kept.equals(box(1)), kept.equals(kept)]).toEqual([[5], 1, false, true]);
    expect(() => open(dropped)).toThrow('has been released');

    const array = numbers(4);
    instance.arrayOver(Float64Array, array)[3] = 2.5;
    expect(last(array)).toBe(2.5);
    expect(() => open(array)).toThrow('expected a handle to');
  });

  test('imports call back in, and exceptions cross both ways', () => {
    const failure = new RangeError('from JavaScript');
    const behaviours = {
      0: () => 0,
      '-1': () => {
        throw failure;
      },
      '-2': () => exports.raise(42),
      '-3': () => 'not a number',
    };
    const exports = load(
      boxes((n) => (n > 0 ? exports.relay(n - 1) : behaviours[n]())),
      { gcStress: true },
    );
    expect(exports.relay(4)).toBe(10);
    expect(thrownBy(() => exports.relay(-1))).toBe(failure);
    expect(exports.guard(-1)).not.toBeNull();
    expect(exports.open(exports.guard(-2))).toBe(42);
    const escaped = thrownBy(() => exports.relay(-2));
    expect(escaped).toBeInstanceOf(GuestException);
    expect([exports.open(escaped.object), escaped.backtrace]).toEqual([42, ['@relay']]);
    expect(() => exports.guard(-3)).toThrow('the import host gave the wrong result');
    exports.dispose();
    expect(() => exports.relay(0)).toThrow('disposed');
  });

  test('traps and watchpoints', () => {
    const text = `.funcdef @f VERSION %v1 <(int<32>) -> (int<32>)> {
      %entry(<int<32>> %x):
        %half = SITOFP <int<32> double> %x
        %y = [%watch] WATCHPOINT 7 <int<32>> %exit(%x) %exit(%y) WPEXC(%exit(-1)) KEEPALIVE(%x %half)
      %exit(<int<32>> %result):
        WPBRANCH 8 %plain() %doubled()
      %plain():
        RET %result
      %doubled():
        %twice = ADD <int<32>> %result %result
        RET %twice
    }`;
    const seen = [];
    const onTrap = (trap) => {
      seen.push([trap.name, trap.values()]);
      if (trap.values()[0] === 0) throw new Error('refused');
      return 100;
    };
    const { f, instance } = load(text, { onTrap });
    expect(f(3)).toBe(3);
    instance.setWatchpoint(7, true);
    expect([f(3), f(0)]).toEqual([100, -1]);
    instance.setWatchpoint(7, false);
    instance.setWatchpoint(8, true);
    expect(f(3)).toBe(6);
    expect(seen).toEqual([
      ['@f.v1.entry.watch', [3, 3]],
      ['@f.v1.entry.watch', [0, 0]],
    ]);
  });

  test('a timeout may be of any length', () => {
    const program = new Program();
    program.function('one', [], [i32], (f) => f.return(1));
    expect(load(program, { timeout: 1e19 }).one()).toBe(1);
  });

  test('a timeout stops an endless loop, and the program still works', () => {
    const program = new Program();
    program.function('spin', [bool], [i32], (f, forever) => {
      f.while(
        () => forever,
        () => {},
      );
      f.return(1);
    });
    const { spin } = load(program, { timeout: 1 });
    expect(thrownBy(() => spin(true))).toMatchObject({ kind: 'timeout', backtrace: ['@spin'] });
    expect(spin(false)).toBe(1);
  });
});

test("the native engine leaves WebAssembly's own faults to Node", ({ skip }) => {
  const native = ENGINES.find(({ label }) => label.includes('native')) ?? skip();
  expect(thrownBy(() => native.load(boxes(() => 0)).open(null)).kind).toBe('null-access');
  // (module (memory 0) (func (export "f") (result i32) (i32.load (i32.const 0))))
  const bytes = Buffer.from(
    '0061736d010000000105016000017f030201000503010000070501016600000a0901070041002802000b',
    'hex',
  );
  expect(() => new WebAssembly.Instance(new WebAssembly.Module(bytes)).exports.f()).toThrow('out of bounds');
});
