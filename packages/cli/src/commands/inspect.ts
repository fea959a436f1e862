import { BACK_END_STEPS, MACHINE_PASS } from '@muster/codegen';
import {
  Compiler,
  FRONTEND,
  INTRINSICS,
  OUTPUT_FORMAT,
  PASS,
  STAGES,
  TARGET,
  type Token,
} from '@muster/core-ir';
import { loadDefaultPlugins } from '@muster/preset/lazy';
import { ENGINE } from '@muster/runtime';
import type { CommonOptions, PluginOptions } from '../options.js';
import { loadUserPlugins } from '../user-plugins.js';
import { listIntrinsics } from './list-intrinsics.js';

async function fullCompiler(options: PluginOptions): Promise<Compiler> {
  return new Compiler([...(await loadDefaultPlugins()), ...(await loadUserPlugins(options))]);
}

function printRow(label: string, items: readonly string[]): void {
  console.log(`${label.padEnd(18)} ${[...new Set(items)].join(', ')}`);
}

export async function plugins(options: CommonOptions & { intrinsics?: boolean }): Promise<number> {
  const compiler = await fullCompiler(options);
  if (options.intrinsics) return listIntrinsics(compiler, options);
  const { services } = compiler;
  const namesOf = (key: Token<{ readonly name: string }>): string[] =>
    services.all(key).map(({ name }) => name);
  printRow(
    'plugins',
    compiler.plugins.map(({ name }) => name),
  );
  printRow(
    'front ends',
    services.all(FRONTEND).map(({ name, extensions }) => `${name} (${extensions.join(' ')})`),
  );
  for (const stage of STAGES) {
    printRow(
      `passes: ${stage}`,
      services
        .all(PASS)
        .filter((pass) => pass.stage === stage)
        .map(({ name }) => name),
    );
  }
  printRow('passes: machine', namesOf(MACHINE_PASS));
  printRow('back-end steps', BACK_END_STEPS);
  for (const { name, cpus } of services.all(TARGET)) printRow(`target ${name}`, cpus);
  printRow('output formats', namesOf(OUTPUT_FORMAT));
  printRow('engines', namesOf(ENGINE));
  printRow(
    'intrinsics',
    services.all(INTRINSICS).flatMap((rows) => rows.map(({ name }) => `@${name}`)),
  );
  return 0;
}

export async function doctor(options: PluginOptions): Promise<number> {
  const compiler = await fullCompiler(options);
  console.log(
    `Node ${process.versions.node} on ${process.platform}-${process.arch}. Compiling needs nothing more.`,
  );
  for (const target of compiler.services.all(TARGET)) {
    console.log(`\n${target.name}`);
    for (const engine of compiler.services.all(ENGINE)) {
      const problem = engine.problem(compiler.machine(target.name, { cpu: target.cpuFor(engine.cpuKind) }));
      console.log(`  ${engine.name.padEnd(9)}${problem === undefined ? 'works' : `off: ${problem}`}`);
    }
  }
  return 0;
}
