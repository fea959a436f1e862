import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { readSources } from '@muster/core-ir';
import { build, Compiler, compile, defaultPlugins, i32, Program, ptr } from '@muster/preset';
import { hasTools } from '@muster/testkit';
import { describe, expect, test } from 'vitest';
import { CORTEX_M7, I386, llvmOf, X86_64 } from '../toolchain/toolchain.js';

const read = (name) => readFileSync(join(import.meta.dirname, name), 'utf8');
const CASES = [X86_64, I386, CORTEX_M7].flatMap((platform) =>
  ['0', '2', 's'].map((level) => ({ platform, level, target: platform.target })),
);

/** What an instruction does that its source line must show. The frame and the constant pools are the compiler's. */
function kindOf(text) {
  if (/^(call|blx?)\b/.test(text)) return 'call';
  if (/^[isu]?div/.test(text)) return 'division';
  const isAccess = /^(?!lea|nop|jmp|tb).*(\(%|\[)/.test(text) && !/%[re]sp|%rip|\[(sp|pc)|\.L/.test(text);
  return isAccess ? 'access' : undefined;
}

/** Each such instruction of the functions from `file`, with the line that the line table gives it. */
function eventsOf(input, options, file) {
  const { functions } = compile(input, { ...options, debug: true, listing: true });
  return functions
    .filter(({ lines }) => lines?.declared.file.endsWith(file))
    .flatMap(({ rowTexts, lines }) =>
      rowTexts.flatMap(({ start, text }) => {
        const { location, inlinedCalls } = lines.rows.findLast((row) => row.start <= start);
        const { line } = [...inlinedCalls.map((call) => call.location), location].findLast((each) =>
          each.file.endsWith(file),
        );
        return kindOf(text) ? [{ kind: kindOf(text), text, line }] : [];
      }),
    );
}

function expectOnTheirLines(events, source, patterns) {
  const lines = source.split('\n');
  const described = events.map((event) => ({ ...event, source: lines[event.line - 1] }));
  expect(described.filter(({ kind, source }) => !patterns[kind].test(source))).toEqual([]);
  expect(new Set(events.map(({ kind }) => kind))).toEqual(new Set(Object.keys(patterns)));
}

const UIR = `.funcdecl @report <(int<32>) -> ()>
.funcdef @half <(int<32> int<32>) -> (int<32>)> {
  %entry(<int<32>> %a <int<32>> %b):
    %sum = ADD <int<32>> %a %b
    %part = UDIV UNCHECKED <int<32>> %sum %b
    RET %part
}
.funcdef @walk <(uptr<int<32>> int<32>) -> ()> {
  %entry(<uptr<int<32>>> %p <int<32>> %n):
    BRANCH %loop(0)
  %loop(<int<32>> %i):
    %old = LOAD PTR <int<32>> %p
    %mixed = XOR <int<32>> %old %i
    %new = CALL <(int<32> int<32>) -> (int<32>)> @half (%mixed %n)
    STORE PTR <int<32>> %p %new
    CALL <(int<32>) -> ()> @report (%i)
    %next = ADD <int<32>> %i 1
    %more = SLT <int<32>> %next %n
    BRANCH2 %more %loop(%next) %done()
  %done():
    RET ()
}`;

const MU = `type pair {
  left: int
  right: int
}
fn mix _p: (addr pair), by: int {
  var p/esi: (addr pair) <- copy _p
  var left/edi: (addr int) <- get p, left
  {
    var n/ecx: int <- copy *left
    n <- xor by
    compare n, 0x100
    break-if->
    n <- multiply by
    copy-to *left, n
    print-int32-decimal 0/screen, n
    loop
  }
}`;

const STEPS = ['heading', 'load', 'add', 'divide', 'call', 'store', 'loop', 'return'];

function builtProgram() {
  const program = new Program();
  const report = program.external('report', [i32], []);
  const place = (step) => ({ file: 'steps.tiny', line: STEPS.indexOf(step) + 1 });
  const walk = (f, cells, count) => {
    const at = (step) => {
      f.at(place(step));
      return f;
    };
    at('loop').forRange(0, count, (i) => {
      const old = at('load').load(i32, cells, i);
      const sum = at('add').add(old, count);
      const part = at('divide').udiv(count, sum);
      at('call').call(report, part);
      at('store').store(i32, cells, i, part);
      at('loop');
    });
    at('return').return();
  };
  program.function('walk', [ptr, i32], [], walk, { convention: 'c', at: place('heading') });
  return program;
}

describe.each(CASES)(
  'calls, accesses and divisions keep their lines for $target at -O$level',
  ({ platform, level }) => {
    const options = { ...platform, level };

    test('from .uir', () => {
      const events = eventsOf([{ name: 'a.uir', contents: UIR }], options, 'a.uir');
      expectOnTheirLines(events, UIR, { call: /CALL/, division: /DIV/, access: /LOAD|STORE/ });
    });

    test('from .mu', () => {
      const events = eventsOf([{ name: 'a.mu', contents: MU }], options, 'a.mu');
      // A statement that goes through an address may call the routine that reports a null one.
      expectOnTheirLines(events, MU, { call: /print|\*|get/, access: /\*|print/ });
    });

    test('from the builder', () => {
      const events = eventsOf(builtProgram(), options, 'steps.tiny');
      expectOnTheirLines(events, STEPS.join('\n'), {
        call: /call/,
        division: /divide/,
        access: /load|store/,
      });
    });

    test.skipIf(!hasTools('clang-19'))('from C', () => {
      const events = eventsOf([{ name: 'a.ll', contents: loopsFor(platform) }], options, '<stdin>');
      const call = /(report|first|second|wide|get|gcd)\(|value \/ by|to\[i\] = 0/;
      expectOnTheirLines(events, read('loops.c'), {
        call,
        division: / [/%] /,
        access: /switch|\[|\*(from|to|total)\b(?!,|\))/,
      });
    });
  },
);

const compiledLoops = new Map();

/** Clang's own optimiser stays out of it. */
function loopsFor(platform) {
  if (!compiledLoops.has(platform))
    compiledLoops.set(platform, llvmOf(read('loops.c'), platform, '-g', '-Xclang', '-disable-llvm-passes'));
  return compiledLoops.get(platform);
}

test.skipIf(!hasTools('clang-19')).each([X86_64, I386, CORTEX_M7])(
  'debug locations change no code for $name',
  (platform) => {
    const codeOf = (flags, debug) => {
      const contents = llvmOf(read('loops.c'), platform, ...flags);
      return compile([{ name: 'a.ll', contents }], { ...platform, debug }).functions.map(
        ({ bytes }) => bytes,
      );
    };
    expect(codeOf(['-g'], true)).toEqual(codeOf([], false));
  },
);

describe('!dbg', () => {
  const FUNCTION = `define i32 @f(i32 %n) !dbg !2 {
  %a = add i32 %n, 1, !dbg !5
  %b = mul i32 %a, %n
  %c = xor i32 %b, %a, !dbg !7
  ret i32 %c, !dbg !6
}
!0 = !DIFile(filename: "f.c", directory: "/src")
!1 = !DIFile(filename: "/include/g.h", directory: "/src")
!2 = distinct !DISubprogram(name: "f", scope: !0, file: !0, line: 3, flags: DIFlagA | DIFlagB, retainedNodes: !{})
!3 = distinct !DISubprogram(name: "g", scope: null, file: !1, line: 20)
!4 = distinct !DILexicalBlock(scope: !3, file: !1, line: 21, column: 3)
!5 = !DILocation(line: 22, column: 7, scope: !4, inlinedAt: !6)
!6 = distinct !DILocation(line: 4, column: 10, scope: !2)
!7 = !DILocation(line: 0, scope: !2)`;

  function framesIn(contents) {
    const compiler = new Compiler(defaultPlugins());
    const { module } = readSources(compiler, compiler.machine('x86_64'), [{ name: 'f.ll', contents }]);
    const [body] = module.bodies();
    const positions = body.instructionsIn(body.blocks()).map((inst) => body.position(inst));
    return [body.owner.position, ...positions].map((position) => module.sources.frames(position));
  }

  test('gives the file of the scope, and the calls that were inlined', () => {
    const call = { location: { file: '/src/f.c', line: 4, column: 10 } };
    expect(framesIn(FUNCTION)).toEqual([
      [{ location: { file: '/src/f.c', line: 3, column: 0 } }],
      [{ callee: 'g', location: { file: '/include/g.h', line: 22, column: 7 } }, call],
      [{ location: undefined }],
      [{ location: undefined }],
      [call],
    ]);
  });

  test('may be circular or name nothing', () => {
    for (const damaged of [
      FUNCTION.replace('inlinedAt: !6', 'inlinedAt: !5'),
      FUNCTION.replace('scope: !3', 'scope: !4'),
      FUNCTION.replaceAll('scope: !2', 'scope: !99'),
    ])
      expect(build([{ name: 'f.ll', contents: damaged }], { debug: true }).length).toBeGreaterThan(0);
  });

  test('leaves errors in the .ll file', () => {
    expect(() => framesIn(FUNCTION.replace('line: 22', 'line: x'))).toThrow(
      'f.ll:12:24: error: expected an integer',
    );
    expect(() => framesIn(FUNCTION.replace('ret i32 %c', 'ret i64 1'))).toThrow('f.ll:5:');
  });
});
