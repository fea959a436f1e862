import { existsSync, linkSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { build, jit } from '@muster/preset';
import { describe, expect, test } from 'vitest';
import { MUSTER, workspace } from './muster.js';

const { folder, muster, run, write } = workspace();
const shell = (script) => run('sh', '-c', `muster() { "$0" '${MUSTER}' "$@"; }; ${script}`, process.execPath);
const ANSWER = '// the answer\n.funcdef @main <() -> (int<32>)> {\n  %e():\n    RET 42\n}\n';
write('answer.uir', ANSWER);

describe('an output that is also an input', () => {
  write('dependency.mjs', 'export default 1;');
  write(
    'plugin.mjs',
    `import './dependency.mjs'; export default { name: 'p', apiVersion: 1, register() {} };`,
  );
  write('part.ts', 'export default [];');
  write(
    'settings.ts',
    `import pipeline from './part.ts'; export default { plugins: ['./plugin.mjs'], pipeline };`,
  );
  symlinkSync('answer.uir', join(folder, 'answer.reduced.uir'));
  linkSync(join(folder, 'answer.uir'), join(folder, 'hard.o'));
  linkSync(join(folder, 'plugin.mjs'), join(folder, 'plugin.o'));

  test.each([
    ['build answer.uir -o answer.uir', 'answer.uir'],
    ['build ./answer.uir -o "$PWD/hard.o"', 'answer.uir'],
    ['build answer.uir --emit ir -o - >>answer.uir', 'answer.uir'],
    ['explore answer.uir -o answer.reduced.uir', 'answer.uir'],
    ['reduce answer.uir --test true', 'answer.uir'],
    ['--plugin ./plugin.mjs build answer.uir -o plugin.o', 'plugin.mjs'],
    ['--config settings.ts build answer.uir -o settings.ts', 'settings.ts'],
    ['--config settings.ts build answer.uir -o part.ts', 'part.ts'],
    ['--config settings.ts build answer.uir -o dependency.mjs', 'dependency.mjs'],
  ])('is refused: %s', (command, input) => {
    const before = readFileSync(join(folder, input));
    const { status, stderr } = shell(`muster ${command}`);
    expect([status, stderr]).toEqual([1, expect.stringMatching(`would overwrite the input .*${input}`)]);
    expect(readFileSync(join(folder, input))).toEqual(before);
  });
});

describe('output that is lost', () => {
  test
    .skipIf(!existsSync('/dev/full'))
    .each([
      'run answer.uir',
      'build answer.uir -o -',
      'host --header',
      'plugins',
      'fuzz --count 0',
      '--help',
    ])('to a full disk is an error: %s', (command) => {
    expect(shell(`muster ${command} >/dev/full`)).toMatchObject({
      status: 1,
      stderr: 'error: cannot write standard output: no space left on device\n',
    });
  });

  test('in the middle of a write is an error', () => {
    expect(shell('trap "" XFSZ; ulimit -f 1; muster host --header >cut.h')).toMatchObject({
      status: 1,
      stderr: 'error: cannot write standard output: file too large\n',
    });
  });

  test('to a closed pipe ends a program that traps for ever', () => {
    write(
      'traps.uir',
      '.funcdef @main <() -> ()> {\n%e():\nBRANCH %l()\n%l():\n[%t] TRAP <>\nBRANCH %l()\n}',
    );
    const { stderr } = shell('{ muster run traps.uir --trace-traps; echo $? >&2; } | head -1');
    expect(stderr).toBe('141\n');
  });
});

const SOURCES = {
  'a.uir': ['//', ANSWER],
  'a.ll': [';', '; the answer\ndefine i32 @main() {\n  ret i32 42\n}\n'],
  'a.mu': ['#', '# the answer\nfn main -> _/ebx: int {\n  # at once\n  return 0x2a\n}\n'],
};

describe.each(Object.entries(SOURCES))('%s', (name, [comment, text]) => {
  const built = (contents, as = name) => build([{ name: as, contents }], { target: 'i386' });

  test('is the same with any line ends, any encoding in comments, and its extension in upper case', () => {
    const clean = built(text);
    expect(built(text.replaceAll('\n', '\r'))).toEqual(clean);
    expect(built(text.replace('\n', '\r'))).toEqual(clean);
    expect(built(Buffer.from(`${comment} "caf\xe9\n${text}`, 'latin1'))).toEqual(clean);
    expect(built(text, name.toUpperCase())).toEqual(clean);
    expect(muster('check', write(name.toUpperCase(), text), '--target', 'i386').status).toBe(0);
  });

  test('counts lines that end in CR alone', () => {
    expect(() => built(`${text}\n?`.replaceAll('\n', '\r'))).toThrow(
      `${name}:${text.split('\n').length + 1}:1:`,
    );
  });

  const utf16 = Buffer.from(`\ufeff${text}`, 'utf16le');
  test.each([
    ['UTF-16', utf16],
    ['UTF-16', utf16.subarray(2)],
    ['UTF-16', Buffer.from(utf16).swap16()],
    ['UTF-16', utf16.toString()],
    ['UTF-32', new Uint8Array(Uint32Array.from(text, (character) => character.charCodeAt(0)).buffer)],
    ['LLVM bitcode', Buffer.from('BC\xc0\xde5\x14', 'latin1')],
    ['not UTF-8', Buffer.from(`"${comment} caf\xe9"\n${text}`, 'latin1')],
  ])('is refused as %s (%#)', (what, contents) => {
    expect(() => built(contents)).toThrow(new RegExp(`^${name}:1:\\d+: error: this file is ${what}`));
  });
});

test('a comment that ends in CR alone does not swallow a heap script', () => {
  const code = '.global @c <int<32>> .funcdef @f <() -> (int<32>)> { %e(): %v = LOAD <int<32>> @c RET %v }';
  const files = [
    { name: 'code.uir', contents: code },
    { name: 'heap.hail', contents: '// fills the cell\r.init @c = 42\r' },
  ];
  expect(jit(files, { engine: 'interp' }).f()).toBe(42);
});

test('a carriage return in a string stays one', () => {
  const holding = (text) => build([{ name: 'a.ll', contents: `@s = constant [3 x i8] c"a${text}b"\n` }]);
  expect(holding('\r')).toEqual(holding('\\0D'));
});

test('the command names bitcode, and a configuration in UTF-16', () => {
  expect(muster('run', write('a.bc', Buffer.from('BC\xc0\xde', 'latin1'))).stderr).toContain('LLVM bitcode');
  write('wide.mjs', Buffer.from('\ufeffexport default {}', 'utf16le'));
  expect(muster('--config', 'wide.mjs', 'check', 'answer.uir').stderr).toContain('UTF-16');
});

test.each([
  ['build answer.uir -o out --base 16', '--base does nothing with --emit obj'],
  ['build answer.uir -o out --emit exe --ram 0', '--ram does nothing with --emit exe'],
  ['build answer.uir -o out --emit bin -g', '-g does nothing with --emit bin'],
  ['build answer.uir -o out --emit mir --function-sections', '--function-sections does nothing'],
  ['build answer.uir -o out --emit ir --print-after select', '--print-after select does nothing'],
  ['run answer.uir --engine interp --time-passes', '--time-passes does nothing under the interpreter'],
  ['run answer.uir --engine interp --perf-map', '--perf-map needs the native engine'],
  ['run answer.uir --test --arg 1', 'cannot be used with'],
  ['reduce answer.uir --bisect -o out', '-o would do nothing'],
])('a flag that would do nothing is refused: %s', (command, message) => {
  expect(muster(...command.split(' '))).toMatchObject({
    status: 2,
    stderr: expect.stringContaining(message),
  });
});
