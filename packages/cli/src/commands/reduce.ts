import { spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { MACHINE_PASS } from '@muster/codegen';
import { CompileError, isCompileError, readSources, writeWhole } from '@muster/core-ir';
import {
  bisect,
  GENERATED_CALLS,
  interpreted,
  outcomeOf,
  reduce as shrink,
  type Trial,
  type Variant,
} from '@muster/fuzz';
import { chooseEngine } from '@muster/runtime';
import { checkPassNames } from '../compile-options.js';
import { asUsage } from '../errors.js';
import { type Job, startJob } from '../job.js';
import type { CommonOptions } from '../options.js';
import { progress } from '../progress.js';

export interface ReduceOptions extends CommonOptions {
  readonly test?: string;
  readonly bisect?: boolean;
  readonly output?: string;
  readonly engine?: string;
  readonly entry: string;
  readonly arg?: readonly string[];
}

type Test = (text: string) => boolean;

/** A smaller program may loop for ever, so a test that takes this much longer than the first has failed. */
const SLOWDOWN_LIMIT = 5;
const LEAST_TIMEOUT_MILLISECONDS = 2000;

/** The path goes to the shell as a parameter, so that no character of it means anything there. */
function commandTest(command: string, path: string): Test {
  const script = command.includes('{}') ? command.replaceAll('{}', '"$1"') : `${command} "$1"`;
  let timeout: number | undefined;
  return (text) => {
    writeFileSync(path, text);
    const start = performance.now();
    const { status } = spawnSync('sh', ['-c', script, 'sh', path], {
      stdio: 'ignore',
      timeout,
      killSignal: 'SIGKILL',
    });
    timeout ??= Math.ceil(Math.max(LEAST_TIMEOUT_MILLISECONDS, SLOWDOWN_LIMIT * (performance.now() - start)));
    return status === 0;
  };
}

/** A program that the compiler reads stays one, which saves running the command on most candidates. */
function whileValid({ compiler, machine, sources: [source] }: Job, test: Test): Test {
  const isValid = (contents: string | Uint8Array): boolean => {
    try {
      return Boolean(readSources(compiler, machine(), [{ name: source.name, contents }]));
    } catch (error) {
      return !isCompileError(error);
    }
  };
  return isValid(source.contents) ? (text) => isValid(text) && test(text) : test;
}

function trialOf(name: string, contents: string, { entry, arg }: ReduceOptions): Trial {
  const isGenerated = arg === undefined && /^seed-\d+/.test(basename(name));
  return {
    sources: [{ name, contents }],
    entry: entry.replace(/^@/, ''),
    calls: isGenerated ? GENERATED_CALLS : [arg ?? []],
  };
}

/** The interpreter must still run it without a fault, and the compiled program go wrong in the same way. */
function differenceTest(
  { compiler, sources: [{ name }] }: Job,
  variant: Variant,
  options: ReduceOptions,
): Test {
  const kindOf = (outcome: string): string => outcome.replace(/[-\d;\s]+/g, '');
  let firstKind: string | undefined;
  return (text) => {
    const trial = { ...trialOf(name, text, options), seconds: firstKind === undefined ? undefined : 2 };
    const expected = outcomeOf(compiler, trial, interpreted(compiler, variant));
    if (/fault|refused|crashed/.test(expected)) return false;
    const outcome = outcomeOf(compiler, trial, variant);
    firstKind ??= kindOf(outcome);
    return outcome !== expected && kindOf(outcome) === firstKind;
  };
}

function reduceWith(test: Test, original: string, output: string, why: string): string {
  if (!test(original)) throw new CompileError(`there is nothing to reduce: ${why}`);
  const lineCount = (text: string): number => text.trimEnd().split('\n').length;
  const reduced = shrink(original, test, (text) => {
    writeWhole(output, text);
    progress.show(() => `${lineCount(text)} lines`);
  });
  progress.clear();
  writeWhole(output, reduced);
  console.log(`${output} has ${lineCount(reduced)} of the ${lineCount(original)} lines`);
  return reduced;
}

export async function reduce(file: string, options: ReduceOptions): Promise<number> {
  const job = await startJob([file], options, { compiles: true, runs: true });
  const { compiler } = job;
  await checkPassNames(compiler, job.machine(), options);
  const engine = asUsage(() => chooseEngine(compiler, job.machine(), options.engine));
  const variant = {
    machine: job.machine(job.target.cpuFor(engine.cpuKind)),
    engine,
    level: options.O,
    passes: options.passes,
    disablePasses: options.disablePass,
    verify: options.verifyEach,
  };
  const output = options.output ?? file.replace(/(\.\w+)?$/, '.reduced$1');
  const folder = mkdtempSync(join(tmpdir(), 'muster-reduce-'));
  let text = Buffer.from(job.sources[0].contents).toString();
  try {
    if (options.test !== undefined) {
      const test = whileValid(job, commandTest(options.test, join(folder, basename(file))));
      text = reduceWith(test, text, output, 'the test must exit with 0 on the original');
    } else if (!options.bisect) {
      text = reduceWith(differenceTest(job, variant, options), text, output, 'it runs as it is interpreted');
    }
  } finally {
    rmSync(folder, { recursive: true });
  }
  if (!options.bisect) return 0;
  const optional = [...(variant.machine.passes ?? []), ...compiler.services.all(MACHINE_PASS)].filter(
    (pass) => !pass.required,
  );
  console.log(
    bisect(compiler, trialOf(file, text, options), variant, [...new Set(optional.map(({ name }) => name))]),
  );
  return 0;
}
