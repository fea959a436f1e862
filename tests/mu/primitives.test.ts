import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { PRIMITIVES } from '../../packages/frontend-mu/dist/primitives/table.js';
import { ENGINES } from '../runtime/engines.js';
import { CONDITIONS, compareFloats, FLOAT, FROM_FLOAT, INTEGER } from './oracle.js';

const unusedRows = new Set(PRIMITIVES);
for (const row of PRIMITIVES) {
  const { lower } = row;
  row.lower = (...operands) => {
    unusedRows.delete(row);
    lower(...operands);
  };
}

const INTS = [0, 1, -1, 0x35, 0x7fffffff, -0x80000000];
const FLOATS = [
  0,
  -0,
  0.5,
  1.5,
  -2.5,
  8388607.5,
  2147483520,
  2 ** 31,
  -3e9,
  Number.POSITIVE_INFINITY,
  Number.NaN,
];
const IN_MEMORY = {
  add: 'add-to',
  subtract: 'subtract-from',
  and: 'and-with',
  or: 'or-with',
  xor: 'xor-with',
};
const UNARY = ['not', 'negate', 'increment', 'decrement'];
const SHIFTS = ['shift-left', 'shift-right', 'shift-right-signed'];

/** Each case is a function of `a` and `b`, which are on the stack and also in `x` and `y`. */
const cases = [];

function add(from, to, lines, expected) {
  const registers = from === 'int' ? ['ecx', 'edx'] : ['xmm1', 'xmm2'];
  const name = `case-${cases.length}`;
  const text = [
    `fn ${name} a: ${from}, b: ${from} -> _/${to === 'int' ? 'eax' : 'xmm0'}: ${to} {`,
    `var x/${registers[0]}: ${from} <- copy a`,
    `var y/${registers[1]}: ${from} <- copy b`,
    `var p/esi: (addr ${from}) <- address a`,
    ...lines,
    '}',
  ].join('\n');
  cases.push({ name, text, values: from === 'int' ? INTS : FLOATS, expected });
}

function integer(name, statement, result, literal?) {
  add('int', 'int', [statement, `return ${result}`], (a, b) => INTEGER[name](a, literal ?? b).result);
}

for (const [name, inMemory] of Object.entries(IN_MEMORY)) {
  for (const source of ['y', 'b']) integer(name, `x <- ${name} ${source}`, 'x');
  integer(name, `x <- ${name} -0x77`, 'x', -0x77);
  integer(name, `${inMemory} *p, y`, 'a');
  integer(name, `${inMemory} a, 0xfffffff0`, '*p', -16);
}
integer('multiply', 'x <- multiply b', 'x');
for (const name of UNARY) {
  integer(name, `x <- ${name}`, 'x');
  integer(name, `${name} *p`, 'a');
}
for (const name of SHIFTS) {
  for (const count of [0, 31, 35]) integer(name, `x <- ${name} 0x${count.toString(16)}`, 'x', count);
  integer(name, `${name} a, 4`, 'a', 4);
}

for (const [name, compute] of Object.entries(FLOAT))
  add('float', 'float', [`x <- ${name} b`, 'copy-to *p, x', 'return a'], (a, b) =>
    Math.fround(compute(a, b)),
  );
for (const [name, compute] of Object.entries(FROM_FLOAT))
  add('float', 'int', [`var n/eax: int <- ${name} x`, 'return n'], compute);
add('int', 'float', ['var f/xmm0: float <- convert a', 'return f'], Math.fround);
add(
  'int',
  'float',
  ['var f/xmm0: float <- reinterpret a', 'return f'],
  (a) => new Float32Array(Int32Array.of(a).buffer)[0],
);

/** Ways to return 1 if a jump is taken, and otherwise 0. */
const JUMPS = [
  (suffix) => ['{', `break${suffix}`, 'return 0', '}', 'return 1'],
  (suffix) => ['$out: {', '{', `break${suffix} $out`, '}', 'return 0', '}', 'return 1'],
];
function looping(setter, jump) {
  const secondTurn = ['turns <- increment', 'compare turns, 2', 'break-if-='];
  const turn = [...secondTurn, setter, ...jump, 'return 0'];
  return ['var turns/ebx: int <- copy 0', '$again: {', ...turn, '}', 'return 1'];
}

for (const [word, holds] of [...Object.entries(CONDITIONS), ['', () => true]]) {
  const suffix = word && `-if-${word}`;
  const expected = (a, b) => Number(holds(INTEGER.subtract(a, b)));
  for (const jump of JUMPS) add('int', 'int', ['compare x, b', ...jump(suffix)], expected);
  add('int', 'int', looping('compare a, y', [`loop${suffix}`]), expected);
  add('int', 'int', looping('compare x, y', ['{', `loop${suffix} $again`, '}']), expected);
  add('float', 'int', ['compare x, b', ...JUMPS[0](suffix)], (a, b) => Number(holds(compareFloats(a, b))));
}

const WITHOUT_CARRY = ['=', '<', '<=', 'overflow'];
const ALL = [...WITHOUT_CARRY, 'carry', 'addr<='];
const DEFINED = [
  ['add', ' y', ALL],
  ['subtract', ' y', ALL],
  ['and', ' y', ALL],
  ['negate', '', ALL],
  ['increment', '', WITHOUT_CARRY],
  ['decrement', '', WITHOUT_CARRY],
  ['multiply', ' y', ['carry', 'overflow']],
  ['shift-left', ' 1', ['=']],
];
for (const [name, operand, words] of DEFINED) {
  for (const word of words) {
    const expected = (a, b) => Number(CONDITIONS[word](INTEGER[name](a, operand === ' 1' ? 1 : b)));
    add('int', 'int', [`x <- ${name}${operand}`, 'x <- not', ...JUMPS[0](`-if-${word}`)], expected);
  }
}

// Flags that come by two paths: from either side of a block, and round a loop.
add('int', 'int', ['compare x, 0', '{', 'break-if-<', 'compare x, y', '}', ...JUMPS[0]('-if-<')], (a, b) =>
  Number(a < 0 || a < b),
);
add(
  'int',
  'int',
  ['x <- and 7', 'y <- copy 0', '{', 'break-if-=', 'y <- add 2', 'x <- decrement', 'loop', '}', 'return y'],
  (a) => (a & 7) * 2,
);

const source = (name) => ({ name, contents: readFileSync(join(import.meta.dirname, name)) });

describe.each(ENGINES)('$label', ({ load }) => {
  test('arithmetic and jumps do what x86 does', () => {
    const program = load([{ name: 'cases.mu', contents: cases.map(({ text }) => text).join('\n') }]);
    for (const { name, text, values, expected } of cases) {
      const pairs = values.flatMap((a) => values.map((b) => [a, b]));
      expect(
        pairs.map((pair) => program[name](...pair)),
        text,
      ).toEqual(pairs.map((pair) => expected(...pair)));
    }
    program.dispose();
  });

  test.each(['0', '2'])('the tests in memory.mu and library.mu pass at -O%s', (level) => {
    let printed = '';
    const write = (_descriptor, bytes) => {
      printed += Buffer.from(bytes);
    };
    const main = `fn main {
      run-tests
      check-ints-equal 1, 2, "only this"
      var line-storage: (stream byte 8)
      var line/esi: (addr stream byte) <- address line-storage
      read-line-from-real-keyboard line
      check-stream-equal line, "", "no input"
      var status/ebx: int <- num-failures
      syscall_exit
    }
    fn num-failures -> _/ebx: int {
      var count/eax: int <- num-test-failures
      return count
    }`;
    const files = [{ name: 'main.mu', contents: main }, source('memory.mu'), source('library.mu')];
    const program = load(files, { level, write, imports: { read: () => 0 } });
    expect(() => program.main(0, 0)).toThrow(expect.objectContaining({ status: 1 }));
    expect(printed).toBe('only this: expected 2, but got 1\n');
    program.dispose();
  });
});

test('those programs use every row of the table', () => {
  expect([...unusedRows].map(({ form }) => form)).toEqual([]);
});
