import { BACK_END_STEPS, backEndPipeline, MACHINE_PASS } from '@muster/codegen';
import { type Compiler, FRONTEND, OUTPUT_FORMAT, PASS, STAGES, TARGET } from '@muster/core-ir';
import { createCompiler } from '@muster/preset/config';
import { ENGINE } from '@muster/runtime';
import { checkPassNames, compileOptions } from '../job/compile-options.js';
import { DEFAULT_TARGET, startJob } from '../job/job.js';
import type { CommonOptions } from '../job/options.js';
import { userConfig } from '../job/user-plugins.js';
import { asUsage } from '../terminal/errors.js';
import { print } from '../terminal/streams.js';
import { addedIntrinsics, listIntrinsics } from './list-intrinsics.js';

function printRow(label: string, items: readonly string[]): void {
  print(`${label.padEnd(18)} ${[...new Set(items)].join(', ')}`);
}

async function printPipeline(options: CommonOptions): Promise<number> {
  const job = await startJob([], options, { compiles: true, runs: false });
  const [compiler, machine] = [job.compiler, job.machine()];
  const settings = await compileOptions(compiler, machine, options);
  compiler.checkRequests(machine, settings);
  for (const { stage, name, plugin } of compiler.pipeline(settings))
    print(`${stage.padEnd(10)}${name}${plugin === undefined ? '' : ` (${plugin})`}`);
  const machinePasses = [...(machine.passes ?? []), ...compiler.services.all(MACHINE_PASS)];
  for (const name of backEndPipeline(machinePasses, compiler.passOptions(settings)))
    print(`${machine.target.padEnd(9)} ${name}`);
  return 0;
}

function namesOf(items: readonly { readonly name: string }[]): string[] {
  return items.map(({ name }) => name);
}

function printOverview({ plugins, services }: Compiler): void {
  const frontends = services.all(FRONTEND).map(({ name, extensions }) => `${name} (${extensions.join(' ')})`);
  const intrinsics = namesOf(addedIntrinsics({ services })).map((name) => `@${name}`);
  printRow('plugins', namesOf(plugins));
  printRow('front ends', frontends);
  for (const stage of STAGES)
    printRow(`passes: ${stage}`, namesOf(services.all(PASS).filter((pass) => pass.stage === stage)));
  printRow('passes: machine', namesOf(services.all(MACHINE_PASS)));
  printRow('back-end steps', BACK_END_STEPS);
  for (const { name, cpus } of services.all(TARGET)) printRow(`target ${name}`, cpus);
  printRow('output formats', namesOf(services.all(OUTPUT_FORMAT)));
  printRow('engines', namesOf(services.all(ENGINE)));
  printRow('intrinsics', intrinsics);
}

export async function plugins(
  options: CommonOptions & { intrinsics?: boolean; pipeline?: boolean },
): Promise<number> {
  if (options.pipeline) return printPipeline(options);
  const { target = DEFAULT_TARGET, cpu, floatAbi } = options;
  const compiler = await createCompiler(await userConfig(options));
  const machine = asUsage(() => compiler.machine(target, { cpu, floatAbi }));
  await checkPassNames(compiler, machine, options);
  if (options.intrinsics) listIntrinsics(compiler, machine);
  else printOverview(compiler);
  return 0;
}
