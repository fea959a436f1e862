import { hasTools } from '@muster/testkit/internal';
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

  test.each([
    ['C++', () => llvm('set.cpp', 'struct S { int x, y; }; extern "C" void set(S *s) { s->y = 2; }')],
    [
      'Mu',
      () =>
        write(
          'set.mu',
          `type S {
            x: int
            y: int
          }
          fn set s: (addr S) {
            var p/eax: (addr S) <- copy s
            var y/eax: (addr int) <- get p, y
            copy-to *y, 2
          }`,
        ),
    ],
  ])('C sees what %s has stored, whatever each calls the type', (_, other) => {
    const program = llvm(
      'typed.c',
      `struct S { int x, y; } s, *volatile first = &s, *volatile second = &s;
      void set(struct S *);
      int main(void) { struct S *p = first, *q = second; p->y = 1; set(q); return p->y; }`,
    );
    expect(muster('run', program, other()).status).toBe(2);
  });

  test('a common variable has the largest of its sizes', () => {
    const small = write('small.ll', '@a = common global [2 x i32] zeroinitializer, align 32');
    const large = write('large.ll', '@a = common global [99 x i32] zeroinitializer, align 16');
    for (const files of [
      [small, large],
      [large, small],
    ])
      expect(muster('build', ...files, '--emit', 'asm', '-o', '-').stdout).toContain('.comm a,396,32');
  });

  test("an executable's library does not call the program's static functions", () => {
    const program = llvm(
      'namesakes.c',
      `int puts(const char *); volatile int seen;
      __attribute__((noinline)) static void write(int n) { seen += n; }
      __attribute__((noinline)) static void putchar(int n) { seen += n; }
      __attribute__((noinline)) static void exit(int n) { seen += n; }
      int main(void) { write(seen + 1); putchar(seen); exit(seen); puts("hello"); return seen; }`,
    );
    muster('build', program, '--emit', 'exe', '-o', 'namesakes');
    expect(run('./namesakes')).toEqual({ status: 4, stdout: 'hello\n', stderr: '' });
  });
});
