import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { build, i32, Program } from '@muster/preset';
import { hasTools } from '@muster/testkit';
import { describe, expect, test } from 'vitest';
import { workspace } from '../cli/muster.js';
import { CORTEX_M7, I386, X86_64 } from '../toolchain/toolchain.js';

const { folder, run, write, muster } = workspace();
const copy = (name) => write(name, readFileSync(join(import.meta.dirname, name)));
const isLinuxOnX86 = process.platform === 'linux' && process.arch === 'x64';

function succeed(...command) {
  const { status, stdout, stderr } = run(...command);
  expect({ status, stderr }).toEqual({ status: 0, stderr: '' });
  return stdout;
}

/** Runs gdb's commands, and gives the lines at which it stopped and the frames that it printed. */
function debug(program, ...commands) {
  const script = commands.flatMap((command) => ['-ex', command]);
  const { stdout } = run(
    'gdb',
    '-nx',
    '-batch',
    '-iex',
    'set debuginfod enabled off',
    '-ex',
    'tty /dev/null',
    ...script,
    program,
  );
  const frames = stdout.matchAll(/^#\d+ +(?:0x\w+ in )?(\S+) \(\) at (?:.*\/)?(.*)$/gm);
  return {
    stops: [...stdout.matchAll(/^(\d+)\t/gm)].map(([, line]) => Number(line)),
    frames: [...frames].map(([, name, place]) => `${name} ${place}`),
  };
}

/** `main` calls `outer`, which calls `inner`, which calls C. */
function tinyProgram(file) {
  const program = new Program();
  const putchar = program.external('putchar', [i32], [i32]);
  const define = (name, line, callee, options) => {
    const body = (f, n) => {
      f.at({ file, line: line + 1, column: 3 });
      const next = f.add(n, 1);
      f.at({ file, line: line + 2 });
      const result = f.call(callee, next);
      f.at({ file, line: line + 3 });
      f.return(f.xor(result, n));
    };
    return program.function(name, [i32], [i32], body, { at: { file, line }, ...options });
  };
  const outer = define('outer', 500, define('inner', 1, putchar, { exported: false }), { exported: false });
  define('main', 10, outer, { convention: 'c' });
  return program;
}

describe.skipIf(!isLinuxOnX86 || !hasTools('gdb', 'gcc', 'clang-19'))('gdb', () => {
  test.each(['x86_64', 'i386'])('steps through a .mu executable for %s', (target) => {
    expect(
      muster('build', copy('sums.mu'), '-g', '-O0', '--target', target, '--emit', 'exe', '-o', 'sums').stderr,
    ).toBe('');
    const steps = [
      'break sum-squares',
      'run',
      'next',
      'next',
      'break sums.mu:3',
      'continue',
      'bt',
      'step',
      'next',
    ];
    expect(debug('./sums', ...steps)).toEqual({
      stops: [9, 10, 12, 3, 4, 5],
      frames: ['square sums.mu:3', 'sum-squares sums.mu:14', 'main sums.mu:23'],
    });
  });

  test('stops at the line of a call that was inlined', () => {
    succeed('gcc', write('tiny.o', build(tinyProgram('a.tiny'), { debug: true })), '-o', 'tiny');
    const { frames } = debug('./tiny', 'break a.tiny:502', 'run', 'bt');
    expect(frames.slice(-2)).toEqual(['outer a.tiny:502', 'main a.tiny:12']);
  });

  test('follows the places that a builder gave', () => {
    write('a.tiny', 'line\n'.repeat(600));
    succeed('gcc', write('tiny.o', build(tinyProgram('a.tiny'), { debug: true, level: '0' })), '-o', 'tiny');
    expect(debug('./tiny', 'break inner', 'run', 'next', 'bt', 'next')).toEqual({
      stops: [2, 3, 4],
      frames: ['inner a.tiny:3', 'outer a.tiny:502', 'main a.tiny:12'],
    });
  });

  test.each([
    ['obj', 'tally.o', '0', 16],
    ['obj', 'tally.o', '2', 17],
    ['asm', 'tally.s', '2', 17],
  ])('shows the C source of --emit %s as %s at -O%s', (emit, name, level, firstLine) => {
    succeed('clang-19', '-g', `-O${level}`, '-S', '-emit-llvm', copy('tally.c'));
    const input = [{ name: 'tally.ll', contents: readFileSync(join(folder, 'tally.ll')) }];
    write(name, build(input, { debug: true, emit, level, functionSections: true }));
    // Another unit comes first, so that every offset between the tables must be relocated.
    succeed(
      'gcc',
      '-g',
      write('other.c', 'int other(void) { return 1; }'),
      name,
      '-Wl,--gc-sections',
      '-o',
      'tally',
    );
    expect(debug('./tally', 'break tally', 'run', 'break tally.c:6', 'continue', 'bt', 'next')).toEqual({
      stops: [firstLine, 6, 7],
      frames: ['scale tally.c:6', 'twice tally.c:11', 'tally tally.c:18', 'main tally.c:23'],
    });
  });
});

const ODD_NAME = '/a "b"\\c;\t#é.tiny';
const FORMS = [X86_64, I386, CORTEX_M7].flatMap((platform) =>
  [{ emit: 'obj' }, { emit: 'obj', functionSections: true }, { emit: 'asm' }].map((form) => ({
    ...platform,
    ...form,
  })),
);

describe.skipIf(!hasTools('llvm-dwarfdump-19', 'ld.lld-19', 'addr2line', 'arm-none-eabi-as'))(
  'the tables',
  () => {
    test.each(FORMS)('are valid for $target as $emit, with sections: $functionSections', (options) => {
      const addr2line = options.target === 'thumb2' ? 'arm-none-eabi-addr2line' : 'addr2line';
      const program = tinyProgram(ODD_NAME);
      program.function('elsewhere', [], [], (f) => f.return(), { at: { file: 'other', line: 7 } });
      write(options.emit === 'asm' ? 'a.s' : 'a.o', build(program, { ...options, debug: true }));
      if (options.emit === 'asm') succeed(...options.assembler, 'a.s', '-o', 'a.o');
      succeed('llvm-dwarfdump-19', '--verify', 'a.o');
      succeed('readelf', '--debug-dump', 'a.o');
      succeed('ld.lld-19', '-e', 'main', '--defsym=putchar=main', 'a.o', '-o', 'linked');
      const [, call] = /^ *(\w+):\s+(?:call|bl)/m.exec(
        succeed('llvm-objdump-19', '-d', '--no-show-raw-insn', 'linked'),
      );
      expect(succeed(addr2line, '--inlines', '--functions', '-e', 'linked', call).split('\n')).toEqual([
        'inner',
        `${ODD_NAME}:3`,
        'outer',
        `${ODD_NAME}:502`,
        '',
      ]);
    });

    test.each(['obj', 'asm'])('are left out of %s where nothing has a place', (emit) => {
      const program = new Program();
      program.function('f', [], [], (f) => f.return());
      expect(build(program, { emit, debug: true })).toEqual(build(program, { emit }));
    });
  },
);
