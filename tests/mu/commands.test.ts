import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { readSources } from '@muster/core-ir';
import { Compiler, defaultPlugins, jit } from '@muster/preset';
import { expect, test } from 'vitest';
import { MUSTER, ROOT, workspace } from '../cli/muster.js';

const { folder, write, muster } = workspace();
const isLinuxOnX86 = process.platform === 'linux' && process.arch === 'x64';

const ECHO = `fn main _args: (addr array addr array byte) -> _/ebx: int {
  var args/esi: (addr array addr array byte) <- copy _args
  var word/edi: (addr addr array byte) <- index args, 1
  var storage: (stream byte 0x20)
  var line/esi: (addr stream byte) <- address storage
  var key/eax: code-point-utf8 <- read-key-from-real-keyboard
  print-code-point-utf8 0, key
  var count/ebx: int <- copy 0
  {
    clear-stream line
    read-line-from-real-keyboard line
    var done?/eax: boolean <- stream-empty? line
    compare done?, 0/false
    break-if-!=
    print-string 0/screen, *word
    print-stream 0/screen, line
    count <- increment
    loop
  }
  var tenth/xmm0: float <- rational -1, 0xa
  print-float-hex 0, tenth
  return count
}
`;
const ECHOED = { stdout: '€> one\n> two-1.99999aP-04', stderr: '', status: 2 };

function echoing(program, ...args) {
  return spawnSync(program, args, { cwd: folder, input: '€one\ntwo', encoding: 'utf8' });
}

test('run gives main its arguments and standard input', () => {
  expect(echoing(process.execPath, MUSTER, 'run', write('echo.mu', ECHO), '--arg', '> ')).toMatchObject(
    ECHOED,
  );
});

test.skipIf(!isLinuxOnX86).each(['i386', 'x86_64'])('an executable for %s runs with no library', (target) => {
  expect(
    muster('build', write('echo.mu', ECHO), '--target', target, '--emit', 'exe', '-o', target).stderr,
  ).toBe('');
  expect(echoing(join(folder, target), '> ')).toMatchObject(ECHOED);
});

test('run --test reports each test, and goes on after one that stops the program', () => {
  const file = write(
    'tests.mu',
    `fn test-wrong {\n  check-strings-equal "a", "b", "letters"\n}
     fn test-stopping {\n  abort "enough"\n}
     fn test-right {\n  test-helper 1\n}
     fn test-helper n: int {\n  check-ints-equal n, 1, "one"\n}`,
  );
  expect(muster('run', '--test', file)).toEqual({
    stdout: 'FAIL test-wrong\nFAIL test-stopping\nok   test-right\n1 passed, 2 failed\n',
    stderr: 'letters: expected "b", but got "a"\nerror: enough\n',
    status: 1,
  });
  expect(muster('run', '--test', join(import.meta.dirname, 'library.mu')).status).toBe(0);
  expect(muster('run', '--test', write('echo.mu', ECHO)).stderr).toContain('the program has no tests');
});

test("the manual's first program prints what the manual says", () => {
  const manual = readFileSync(join(ROOT, 'docs/mu-language.md'), 'utf8');
  const file = write('squares.mu', /```\n([^`]*)```/.exec(manual)[1]);
  expect(muster('run', file).stdout).toBe(`${/# prints (.*)/.exec(manual)[1]}\n`);
});

test('a byte order mark, CRLF, tabs and no last newline change nothing', () => {
  const contents = '\ufefffn f -> _/eax: int {\r\n\treturn\t7 # "\r\n}';
  expect(jit([{ name: 'saved.mu', contents }]).f()).toBe(7);
});

test("a program's names hide the library's and C's only from the program", () => {
  const contents = `fn write -> _/eax: int {\n return 5\n}
    fn memset {\n}
    fn f -> _/eax: int {\n print-int32-hex 0, 1\n var n/eax: int <- write\n return n\n}`;
  const printed = [];
  const { f } = jit([{ name: 'names.mu', contents }], { write: (_descriptor, bytes) => printed.push(bytes) });
  expect([f(), Buffer.concat(printed).toString()]).toEqual([5, '0x00000001']);
});

test('every instruction has a position, and each statement has an instruction', () => {
  const compiler = new Compiler(defaultPlugins());
  const { module } = readSources(compiler, compiler.machine('i386'), [{ name: 'echo.mu', contents: ECHO }]);
  const places = [...module.bodies()].flatMap((body) =>
    body.instructionsIn(body.blocks()).map((inst) => module.sources.locate(body.position(inst))),
  );
  expect(places).not.toContain(undefined);
  const lines = new Set(places.filter(({ file }) => file === 'echo.mu').map(({ line }) => line));
  const statements = ECHO.split('\n').flatMap((text, index) => (/\w/.test(text) ? [index + 1] : []));
  expect(statements.filter((line) => !lines.has(line))).toEqual([]);
});

/** 800 arrays of 4 MiB each, one at a time. `stale` is a handle to the first. */
const RECYCLING = `fn main -> _/ebx: int {
  var h: (handle array int)
  var stale: (handle array int)
  var home/esi: (addr handle array int) <- address h
  var left/edi: int <- copy 0x320
  var sum/ebx: int <- copy 0
  {
    var count/ecx: int <- copy 0xffc00
    count <- add left
    populate home, count
    var numbers/eax: (addr array int) <- lookup h
    var last/eax: (addr int) <- index numbers, 0xffc00
    increment *last
    sum <- add *last
    compare left, 0x320
    {
      break-if-!=
      var copy-home/eax: (addr handle array int) <- address stale
      copy-handle h, copy-home
    }
    free-object home
    left <- decrement
    compare left, 0
    loop-if->
  }
  print-int32-decimal 0/screen, sum
  var gone/eax: (addr array int) <- lookup stale
  return 0
}
`;

test.skipIf(!isLinuxOnX86).each(['x86_64', 'i386'])(
  'freed memory is used again, cleared, on %s',
  (target) => {
    muster('build', write('recycling.mu', RECYCLING), '--target', target, '--emit', 'exe', '-o', 'recycling');
    expect(
      spawnSync('sh', ['-c', 'ulimit -v 100000; ./recycling'], { cwd: folder, encoding: 'utf8' }),
    ).toMatchObject({
      stdout: '800',
      stderr: 'recycling.mu:27: error: the handle is stale\n',
      status: 1,
    });
  },
);
