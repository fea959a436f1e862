import { hasTools } from '@muster/testkit/tools';
import { describe, expect, test } from 'vitest';
import { workspace } from '../cli/muster.js';

describe.skipIf(!hasTools('clang-19'))('C programs mean what they do to a linker', () => {
  const { run, write, muster } = workspace();
  const llvm = (name, text) => {
    run(
      'clang-19',
      '--target=x86_64-linux-gnu',
      '-w',
      '-O1',
      '-fcommon',
      '-S',
      '-emit-llvm',
      write(name, text),
    );
    return name.replace(/\.\w+$/, '.ll');
  };

  test.each([
    ['return 3', 'interp', 'abcyz'],
    ['return 3', 'native', 'abcyz'],
    ['exit(3)', 'native', 'abcyz'],
    ['_exit(3)', 'native', 'abc'],
  ])('constructors and destructors, with %s on %s', (ending, engine, stdout) => {
    const program = llvm(
      'ends.c',
      `int putchar(int); void exit(int), _exit(int);
      __attribute__((constructor)) static void b(void) { putchar('b'); }
      __attribute__((constructor(200))) static void a(void) { putchar('a'); }
      __attribute__((destructor(200))) static void z(void) { putchar('z'); }
      __attribute__((destructor)) static void y(void) { putchar('y'); }
      int main(void) { putchar('c'); ${ending}; }`,
    );
    expect(muster('run', program, '--engine', engine)).toEqual({ status: 3, stdout, stderr: '' });
  });
});
