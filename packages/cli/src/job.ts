import { readFileSync, statSync } from 'node:fs';
import {
  CompileError,
  type CompileOptions,
  Compiler,
  type Diagnostics,
  fileError,
  formatDiagnostic,
  type Machine,
  PASS,
  type Source,
  TARGET,
  type Target,
} from '@muster/core-ir';
import { configuredPlugins } from '@muster/preset/config';
import { loadDefaultPlugins } from '@muster/preset/lazy';
import { asUsage, checkName } from './errors.js';
import type { CommonOptions } from './options.js';
import { progress } from './progress.js';
import { userConfig } from './user-plugins.js';

export const DEFAULT_TARGET = 'x86_64';
const MOST_FILE_BYTES = 2 ** 28;

export type SourceBytes = Source & { readonly contents: Uint8Array };

/** What every command that reads a program starts from. */
export interface Job {
  readonly compiler: Compiler;
  readonly sources: readonly Source[];
  readonly target: Target;
  machine(defaultCpu?: string): Machine;
}

export function readSource(name: string): SourceBytes {
  try {
    if (statSync(name).size <= MOST_FILE_BYTES) return { name, contents: readFileSync(name) };
  } catch (error) {
    throw fileError('read', name, error);
  }
  throw new CompileError(`${name} is larger than the limit of ${MOST_FILE_BYTES / 2 ** 20} MiB`);
}

export async function startJob(
  inputs: readonly (string | SourceBytes)[],
  options: CommonOptions,
  work: { compiles: boolean; runs: boolean },
): Promise<Job> {
  const sources = inputs.map((input) => (typeof input === 'string' ? readSource(input) : input));
  const config = await userConfig(options);
  const userPlugins = await configuredPlugins(config);
  // A configuration may name any pass of any target.
  const needsAll = Boolean(config.pipeline ?? config.passOptions);
  const namesPasses = Boolean(options.passes ?? options.disablePass ?? options.printAfter);
  const compiles = work.compiles || namesPasses;
  const needs = {
    files: sources.map(({ name }) => name),
    compiles,
    runs: work.runs,
    optimises: namesPasses || (compiles && options.O !== '0'),
  };
  const compilerFor = async (target: string): Promise<Compiler> =>
    new Compiler(
      [...(await loadDefaultPlugins(needsAll ? undefined : { ...needs, target })), ...userPlugins],
      config,
    );

  let compiler = await compilerFor(options.target ?? DEFAULT_TARGET);
  const triple = sources
    .map(({ name, contents }) => compiler.frontendFor(name, contents).tripleOf?.(contents))
    .find(Boolean);
  const ownTarget = (): Target | undefined =>
    options.target === undefined && triple !== undefined
      ? compiler.services.all(TARGET).findLast((each) => each.triple.test(triple))
      : undefined;
  if (options.target === undefined && triple !== undefined && !ownTarget())
    compiler = await compilerFor(triple);
  const target = ownTarget() ?? asUsage(() => compiler.target(options.target ?? DEFAULT_TARGET));
  const floatAbi = options.floatAbi ?? floatAbiOf(triple);
  const machine = (defaultCpu?: string): Machine =>
    asUsage(() => compiler.machine(target.name, { cpu: options.cpu ?? defaultCpu, floatAbi }));
  return { compiler, sources, target, machine };
}

function floatAbiOf(triple: string | undefined): CommonOptions['floatAbi'] {
  if (triple?.endsWith('eabihf')) return 'hard';
  return triple?.endsWith('eabi') ? 'soft' : undefined;
}

export async function checkPassNames(
  { services, addedPasses }: Compiler,
  machine: Machine,
  options: CommonOptions,
): Promise<void> {
  const { passes = [], disablePass = [], printAfter = [] } = options;
  if (passes.length + disablePass.length + printAfter.length === 0) return;
  const { BACK_END_STEPS, MACHINE_PASS } = await import('@muster/codegen');
  const all = [
    ...services.all(PASS),
    ...(machine.passes ?? []),
    ...services.all(MACHINE_PASS),
    ...addedPasses,
  ];
  const check = (names: readonly string[], known: readonly string[], what: string): void => {
    for (const name of names) checkName(what, name, known);
  };
  check(
    passes,
    services.all(PASS).map(({ name }) => name),
    'IR pass',
  );
  check(
    disablePass,
    all.filter((pass) => !pass.required).map(({ name }) => name),
    'optional pass',
  );
  check(printAfter, [...all.map(({ name }) => name), ...BACK_END_STEPS], 'pass');
}

export async function compileOptions(
  compiler: Compiler,
  machine: Machine,
  options: CommonOptions,
): Promise<CompileOptions> {
  await checkPassNames(compiler, machine, options);
  return {
    level: options.O,
    passes: options.passes,
    disablePasses: options.disablePass,
    printAfter: options.printAfter,
    print(text) {
      progress.clear();
      console.error(text);
    },
    verify: options.verifyEach,
    times: options.timePasses ? new Map() : undefined,
  };
}

/** Prints the warnings and pass times of a compilation that went well. */
export function reportOn(diagnostics: Diagnostics, { times }: CompileOptions = {}): void {
  progress.clear();
  for (const diagnostic of diagnostics.all) console.error(formatDiagnostic(diagnostic));
  if (!times) return;
  const total = [...times.values()].reduce((sum, time) => sum + time, 0);
  for (const [name, time] of [...times, ['total', total] as const])
    console.error(`${time.toFixed(1).padStart(9)} ms  ${name}`);
}
