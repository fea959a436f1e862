import {
  type CompileOptions,
  Compiler,
  floatFromBits,
  readSources,
  type Scalar,
  type Source,
} from '@muster/core-ir';
import { loadDefaultPlugins } from '@muster/preset/lazy';
import { chooseEngine, Instance } from '@muster/runtime';
import { allPresent } from '@muster/testkit/internal';
import fc from 'fast-check';

export const compiler = new Compiler(await loadDefaultPlugins());

export interface Cpu {
  readonly target: string;
  readonly cpu: string;
}

export const X86_64: Cpu = { target: 'x86_64', cpu: 'x86-64' };
export const [CORTEX_M3, CORTEX_M4, CORTEX_M7, CORTEX_A8] = ['m3', 'm4', 'm7', 'a8'].map(
  (core): Cpu => ({ target: 'thumb2', cpu: `cortex-${core}` }),
);

const unicorn = chooseEngine(compiler, compiler.machine('thumb2'), 'unicorn');
export const canEmulate = allPresent(
  unicorn.problem(compiler.machine('thumb2')) === undefined ? [] : ['libunicorn'],
);

/** Compiles a file and loads it under Unicorn. */
export function load(source: Source, { target, cpu }: Cpu, options: CompileOptions) {
  const machine = compiler.machine(target, { cpu });
  const { module } = readSources(compiler, machine, [source]);
  return new Instance({ compiler, machine, engine: unicorn, module }, options);
}

/** Patterns made of a few runs of bits, which meet carries, ties and limits far more often than random ones. */
function patterns(bits: number) {
  const run = fc.nat(bits).map((length) => (1n << BigInt(length)) - 1n);
  const runs = fc.array(run, { maxLength: 4 }).map((list) => list.reduce((a, b) => a ^ b, 0n));
  const random = fc.bigInt(0n, (1n << BigInt(bits)) - 1n);
  return fc.oneof(
    runs,
    random,
    fc.tuple(random, run).map(([value, mask]) => value & mask),
  );
}

function floats(bits: number) {
  const [fractionBits, top] = bits === 32 ? [23, 255] : [52, 2047];
  const middle = top >> 1;
  const exponent = fc.oneof(
    fc.nat(top),
    fc.constantFrom(0, 1, top - 1, top),
    fc.integer({ min: middle - 3, max: middle + 66 }),
  );
  return fc
    .tuple(fc.boolean(), exponent, patterns(fractionBits))
    .map(([sign, power, fraction]) =>
      floatFromBits(
        (BigInt(sign) << BigInt(bits - 1)) | (BigInt(power) << BigInt(fractionBits)) | fraction,
        bits,
      ),
    );
}

export const widthOf = (type: string) => ({ float: 32, double: 64 })[type] ?? Number(/\d+/.exec(type));

/** Seeded operands for these types, with integers unsigned. */
export function operandsFor(types: string[], count: number): Scalar[][] {
  const each = types.map(
    (type): fc.Arbitrary<Scalar> => (type.startsWith('int') ? patterns : floats)(widthOf(type)),
  );
  return fc.sample(fc.noBias(fc.tuple(...each)), { seed: 5, numRuns: count });
}

/** One function to compare with its meaning. `expected` gives nothing where any result will do. */
export interface Case {
  readonly params: string[];
  readonly results: string[];
  /** An instruction on `%a0`, `%a1` and so on. */
  readonly instruction: string;
  expected(operands: Scalar[]): Scalar[] | undefined;
}

function definitionOf({ params, results, instruction }: Case, index: number) {
  const names = results.map((_, position) => `%r${position}`).join(' ');
  const entry = params.map((type, position) => `<${type}> %a${position}`).join(' ');
  return `.funcdef @f${index} <(${params.join(' ')}) -> (${results.join(' ')})> { %entry(${entry}): (${names}) = ${instruction} RET (${names}) }`;
}

/** Runs each case on seeded operands, and describes the first wrong result of each. */
export function mismatches(cases: Case[], cpu: Cpu, count: number) {
  const instance = load({ name: 'test.uir', contents: cases.map(definitionOf).join('\n') }, cpu, {
    level: '0',
  });
  const wrong = cases.flatMap(({ params, results, instruction, expected }, index) => {
    for (const operands of operandsFor(params, count)) {
      const wanted = expected(operands);
      if (wanted === undefined) continue;
      const args = operands.map((value, at) =>
        typeof value === 'bigint' && widthOf(params[at]) <= 32 ? Number(value) : value,
      );
      const actual = ([instance.call(`f${index}`, args)].flat() as Scalar[]).map((value, at) =>
        results[at].startsWith('int') ? BigInt.asUintN(widthOf(results[at]), BigInt(value)) : value,
      );
      if (!actual.every((value, at) => Object.is(value, wanted[at])))
        return [`${instruction} of ${operands}: ${actual}, not ${wanted}`];
    }
    return [];
  });
  instance.dispose();
  return wrong;
}
