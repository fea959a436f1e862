import { readSources } from '@muster/core-ir';
import { Compiler, defaultPlugins } from '@muster/preset';
import { describe, expect, test } from 'vitest';
import { ENGINES, thrownBy } from '../runtime/engines.js';

const compiler = new Compiler(defaultPlugins());
const machine = compiler.machine('x86_64');

/** A semicolon stands for a new line, and `@` marks the place that the error must name. */
function sourceOf(marked) {
  const text = marked.replaceAll('; ', '\n');
  const before = text.slice(0, text.indexOf('@')).split('\n');
  const place = { line: before.length, column: before.at(-1).length + 1 };
  return { files: [{ name: 'test.mu', contents: text.replace('@', '') }], place };
}

const inMain = (body) => `fn main {; ${body}; }`;
const X = 'var x/eax: int <- copy 0';
const P = 'var n: int; var p/esi: (addr int) <- address n';
const PP = 'var s: (addr int); var pp/edi: (addr addr int) <- address s';
const ONE = 'fn one -> _/eax: int {; return 1; }';

const IN_BODIES = [
  // Operand types and places.
  [`${X}; add-to @x, 1`, 'add-to needs x to be in memory, but it is in a register'],
  ['var a: int; var b: int; copy-to a, @b', 'to be in a register or a literal, but it is in memory'],
  ['var a: int; var b: int; compare @a, b', 'needs a to be in a register'],
  ['var a: int; @a <- copy 1', 'needs a to be in a register'],
  [`${P}; @p <- add 4`, 'add needs integer here, but p is (addr int)'],
  [`${X}; var p/esi: (addr int) <- copy @x`, 'but x is int'],
  ['var p/esi: (addr int) <- copy @4', 'but 4 is a number'],
  [`${P}; var @q/edi: (addr float) <- copy p`, 'copy needs (addr int) here, but q is (addr float)'],
  [`${X}; var p/esi: (addr int) <- address @x`, 'to be in memory'],
  [`${X}; x <- copy @*x`, 'only an addr can follow *'],
  ['var p: (addr int); increment @*p', 'p must be in a register'],
  ['var f/xmm0: float <- copy @1', 'but 1 is a number'],
  ['var @f/eax: float <- convert 1', 'float cannot be in eax'],
  ['var @x/esp: int <- copy 1', 'int cannot be in esp'],
  ['var @c/esi: byte <- copy 1', 'byte cannot be in esi'],
  ['var @c: byte', 'a byte cannot be on the stack'],
  ['var @h/eax: (handle int) <- copy 0', 'does not fit in a register'],
  ['var @x/eax: int', 'needs a first value'],
  ['var @x: int <- copy 1', 'takes no first value'],
  ['var x/eax: int <- @add 1', 'add reads x, which has no value yet'],
  ['var a: (@array int)', 'needs a length on the stack'],
  ['var @a: (array int 0x40000000)', 'at most 4 MiB'],
  ['var a: (array int 2); var @p/eax: (addr float) <- index a, 0', 'index needs (addr int) here'],
  ['var a: (array int 2); var p/eax: (addr array int) <- address a; clear-object @p', 'has no fixed size'],
  [
    'var h: (handle array int); var p/eax: (addr handle array int) <- address h; allocate @p',
    'no fixed size',
  ],
  ['var s: (stream int 1); var p/eax: (addr int) <- get s, @write', '(stream int) has no field write'],
  ['var s/eax: (addr array byte) <- copy "a"; compare s, @"a"', 'compare cannot take a string'],
  [`${X}; x <- @copy 1, 2`, 'wrong number of operands'],
  ['print-string 0, @1', 'print-string needs (addr array byte) here'],
  ['@print-string "a"', 'needs 2 inouts, but has 1'],
  ['var @x/ecx: int <- abs 1', 'abs gives this output in eax'],
  ['@%exit 1', 'there is no function or primitive %exit'],
  ['@%put 1, "a"', 'there is no function or primitive %put'],
  // Registers that were taken.
  [`${X}; var y/eax: int <- copy 1; y <- add @x`, 'x was in eax, which y took on line 3'],
  [`${X}; {; var y/eax: int <- copy 1; @x <- increment; }`, 'x was in eax, which y took on line 4'],
  [`{; ${X}; }; @x <- increment`, 'there is no variable x'],
  // Addresses that escape.
  [`${P}; ${PP}; copy-to @*pp, p`, 'could escape'],
  [`${PP}; copy-object pp, @pp`, 'could escape'],
  ['var a: (@array addr int 2)', 'could escape'],
  ['var h: (@handle array addr int)', 'could escape'],
  ['var s: (@stream addr int 2)', 'could escape'],
  // Jumps.
  ['@break-if-=', 'tests flags that nothing has set'],
  [`${X}; compare x, 0; print-string 0, ""; @loop-if-=`, 'print-string on line 4 has overwritten'],
  [`${X}; compare x, 0; x <- multiply x; @break-if-<`, 'multiply on line 4 has overwritten'],
  [`${X}; compare x, 0; x <- increment; @break-if-carry`, 'increment on line 4'],
  [`${X}; compare x, 0; {; @break-if-=; x <- abs x; loop; }`, 'abs on line 6 has overwritten'],
  ['a: {; }; break @a', 'no block around this statement is named a'],
  // Text.
  ['var x/eax: int <- copy @10', 'numbers are hexadecimal'],
  ['var x/eax: int <- copy @0x100000000', 'does not fit in 32 bits'],
  ['print-string 0, @"a', 'does not end on its line'],
  ['print-string 0, "@\\q"', 'unknown escape'],
  ['@x: int', 'a statement cannot start so'],
  ['var x @int', 'expected ":"'],
  ['var x: @thing', 'there is no type thing'],
  [`var x: (${'addr '.repeat(199)}@addr ${'addr '.repeat(9999)}int)`, 'types nest at most 200 deep'],
  [`${'{; '.repeat(200)}@{${'; {'.repeat(9999)}`, 'blocks nest at most 200 deep'],
];

const IN_FILES = [
  ['fn f -> _/eax: int {; @}', 'f has outputs, but can get here without a return'],
  [`fn f -> _/eax: int {; ${X}; compare x, 0; break-if-=; return 1; @}`, 'without a return'],
  ['fn f -> _/eax: int {; @return; }', 'return needs 1 value, but has 0'],
  [`fn f -> _/eax: int {; ${P}; return @p; }`, 'return needs int here, but p is (addr int)'],
  ['fn f -> @_/eax: (addr int) {; return 0; }', 'would escape'],
  [
    `fn same x: _T -> @_/eax: _T {; return x; }; ${inMain(`${P}; var q/eax: (addr int) <- same p`)}`,
    'would escape',
  ],
  ['type t {; @p: (addr int); }', 'could escape'],
  ['type t {; @a: (array int 3); }', 'a field cannot be (array int)'],
  ['type t {; @inner: t; }', 't contains itself'],
  [
    `type t {; n: int; }; ${inMain('var a: t; var @p/eax: (addr float) <- get a, n')}`,
    'get needs (addr int) here',
  ],
  ['fn f -> _/eax: int, @_/eax: int {; return 1, 2; }', 'already an output in eax'],
  ['fn f @x/eax: int {; }', 'has no register'],
  [`${ONE}; ${ONE.replace('one', '@one')}`, 'there is already a function one'],
  ['fn @get {; }', 'get is reserved'],
  ['fn @main n: int {; }', 'main takes nothing or (addr array addr array byte)'],
  ['fn f @{; {; }', 'never closed'],
  ['@var x: int', 'expected fn or type'],
  [
    `fn f p: (addr _T) {; var h: (handle _T); var q/eax: (addr handle _T) <- address h; @f q; }; ${inMain('f 0')}`,
    'f is called with ever more types',
  ],
];

test.each([
  ...IN_BODIES.map(([body, message]) => [message, inMain(body)]),
  ...IN_FILES.map((row) => row.toReversed()),
])('refuses: %s', (message, marked) => {
  const { files, place } = sourceOf(marked);
  const { diagnostics } = thrownBy(() => readSources(compiler, machine, files));
  expect(diagnostics).toMatchObject([{ message: expect.stringContaining(message), location: place }]);
});

const ARRAY = 'var a: (array int 3); var items/esi: (addr array int) <- address a';
const HANDLE = 'var h: (handle array int); var home/esi: (addr handle array int) <- address h';
const STREAM = `${P}; var storage: (stream int 0); var s/edi: (addr stream int) <- address storage`;

const AT_RUN_TIME = [
  [`${ARRAY}; @var p/eax: (addr int) <- index items, 3`, 'the index is out of bounds'],
  [`${ARRAY}; var i/ecx: int <- copy -1; @var p/eax: (addr int) <- index a, i`, 'the index is out of bounds'],
  [
    `${ARRAY}; var o/ecx: (offset int) <- compute-offset items, 0x40000000; @var p/eax: (addr int) <- index items, o`,
    'the index is out of bounds',
  ],
  [`${P}; {; @increment *p; p <- copy 0; loop; }`, 'the address is null'],
  [`${HANDLE}; var a/eax: (addr array int) <- lookup h; @var n/eax: int <- length a`, 'the address is null'],
  [
    `${HANDLE}; populate home, 1; free-object home; @var a/eax: (addr array int) <- lookup h`,
    'the handle is stale',
  ],
  [`${HANDLE}; @populate home, -1`, 'the length is negative, or needs more than 1 GiB'],
  [`${STREAM}; write-to-stream s, p`, 'the stream is full'],
  [`${STREAM}; read-from-stream s, p`, 'the stream is empty'],
];

describe.each(ENGINES.filter(({ label }) => /native|thumb2/.test(label)))('$label', ({ load }) => {
  test.each(AT_RUN_TIME.map((row) => row.toReversed()))('stops: %s', (message, body) => {
    const { files, place } = sourceOf(inMain(body));
    const printed = { 1: '', 2: '' };
    const write = (descriptor, bytes) => {
      printed[descriptor] += Buffer.from(bytes);
    };
    const program = load(files, { write });
    expect(thrownBy(() => program.main(0, 0)).status).toBe(1);
    expect(printed).toEqual({
      1: '',
      2: `${body.includes('@') ? `test.mu:${place.line}: ` : ''}error: ${message}\n`,
    });
    program.dispose();
  });
});
