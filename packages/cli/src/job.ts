import { readFileSync, statSync } from 'node:fs';
import {
  CompileError,
  Compiler,
  fileError,
  type Machine,
  type Source,
  TARGET,
  type Target,
} from '@muster/core-ir';
import { configuredPlugins } from '@muster/preset/config';
import { loadDefaultPlugins } from '@muster/preset/lazy';
import { asUsage } from './errors.js';
import type { CommonOptions } from './options.js';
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
