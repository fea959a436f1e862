import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { CORTEX_A8, CORTEX_M4, CORTEX_M7, canEmulate, load } from './machines.js';

const MEMORY_BYTES = 96;
const SIZES = [8, 16, 32, 32, 64];
const OPERATIONS = ['add', 'sub', 'mul', 'xor', 'and', 'or'];

/** A step's numbers choose its operands among the values so far. */
type Step = [kind: number, a: number, b: number, c: number];

/** `%p` and `%q` point into one buffer, and `%slot` into the frame. */
function address(name: string, [, a, b]: Step, last: string) {
  const base = ['%p', '%q', '%slot'][a % 3];
  if (b % 4 > 0) return `${name}.at = getelementptr i8, ptr ${base}, i32 ${4 * (b % 7)}`;
  return `${name}.index = and i32 ${last}, 28\n${name}.at = getelementptr i8, ptr ${base}, i32 ${name}.index`;
}

const resize = (name: string, value: string, from: number, to: number) =>
  `${name} = ${from === to ? 'bitcast' : from < to ? 'sext' : 'trunc'} i${from} ${value} to i${to}`;

function instructionsOf(step: Step, index: number) {
  const [kind, a, b, c] = step;
  const value = (choice: number) => `%v${Math.max(0, index - (choice % 9))}`;
  const [name, x, y, bits] = [`%v${index + 1}`, value(a), value(b), SIZES[c % SIZES.length]];
  const load = `${address(name, step, value(c))}\n${name}.n = load i${bits}, ptr ${name}.at, align 4\n${resize(name, `${name}.n`, bits, 32)}`;
  const store = `${address(name, step, x)}\n${resize(`${name}.n`, y, 32, bits)}\nstore i${bits} ${name}.n, ptr ${name}.at, align 4\n${name} = add i32 ${x}, ${c % 300}`;
  const arithmetic = `${name} = ${OPERATIONS[c % OPERATIONS.length]} i32 ${x}, ${y}`;
  const choices = [
    load,
    load,
    store,
    arithmetic,
    `${name}.n = lshr i32 ${y}, ${1 + (c % 31)}\n${name} = add i32 ${x}, ${name}.n`,
    `${name}.n = icmp slt i32 ${x}, ${y}\n${name} = select i1 ${name}.n, i32 ${value(c)}, i32 ${c % 200}`,
    `${name}.x = zext i32 ${x} to i64\n${name}.n = add i64 ${name}.x, ${c}\n${name}.h = lshr i64 ${name}.n, 7\n${name} = trunc i64 ${name}.h to i32`,
    `${name}.x = sitofp i32 ${x} to double\n${name}.n = fmul double ${name}.x, 0.25\n${name} = fptosi double ${name}.n to i32`,
  ];
  return choices[kind % choices.length];
}

/** The steps are one block, in a loop so that both scheduling passes take it. */
function functionOf(steps: Step[], index: number) {
  return `define i32 @f${index}(ptr %p, i32 %distance, i32 %seed) {
    entry:
      %q = getelementptr i8, ptr %p, i32 %distance
      %slot = alloca [40 x i8], align 8
      call void @llvm.memcpy.p0.p0.i32(ptr align 4 %slot, ptr align 4 %p, i32 40, i1 false)
      br label %loop
    loop:
      %v0 = phi i32 [ %seed, %entry ], [ %v${steps.length}, %loop ]
      %turn = phi i32 [ 0, %entry ], [ %next, %loop ]
      ${steps.map(instructionsOf).join('\n')}
      %next = add i32 %turn, 1
      %again = icmp ult i32 %next, 3
      br i1 %again, label %loop, label %done
    done:
      ret i32 %v${steps.length}
    }`;
}

const steps = fc.array(fc.tuple(fc.nat(), fc.nat(), fc.nat(), fc.nat()), {
  minLength: 10,
  maxLength: 70,
  size: 'max',
});
const PROGRAMS = fc.sample(fc.noBias(steps), { seed: 11, numRuns: 40 });
const TEXT = PROGRAMS.map(functionOf).join('\n');

describe.skipIf(!canEmulate)('scheduling', () => {
  test.each([CORTEX_M7, CORTEX_M4, CORTEX_A8])(
    'changes the order but not the results or the memory on $cpu',
    (cpu) => {
      const [scheduled, plain] = [[], ['schedule']].map((disablePasses) => {
        const printed: string[] = [];
        const instance = load({ name: 'test.ll', contents: TEXT }, cpu, {
          passes: [],
          disablePasses,
          printAfter: ['order'],
          print: (text) => printed.push(text),
        });
        const memory = instance.allocate(Uint8Array, MEMORY_BYTES);
        const outcomes = PROGRAMS.flatMap((_, index) =>
          [0, 4, 12, 40].map((distance) => {
            memory.set(memory.map((_byte, at) => 37 * at + index));
            return [
              instance.call(`f${index}`, [memory, distance, 1234567 * index]),
              Buffer.from(memory).toString('hex'),
            ];
          }),
        );
        instance.dispose();
        return { code: printed.join(''), outcomes };
      });
      expect(scheduled.code === plain.code).toBe(false);
      expect(scheduled.outcomes).toEqual(plain.outcomes);
    },
  );
});
