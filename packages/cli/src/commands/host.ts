import { resolve } from 'node:path';
import { MuVM } from '@muster/client-api';
import { clientHeader, hostClient } from '@muster/client-api/internal';
import { chooseEngine } from '@muster/runtime';
import { checkEngineFlags, compileOptions } from '../job/compile-options.js';
import { startJob } from '../job/job.js';
import type { EngineOptions } from '../job/options.js';
import { asUsage, UsageError } from '../terminal/errors.js';
import { printError, writeOut } from '../terminal/streams.js';

export interface HostOptions extends EngineOptions {
  readonly header?: boolean;
}

export async function host(library: string | undefined, options: HostOptions): Promise<number> {
  if (options.header) {
    if (library !== undefined)
      throw new UsageError(`--header runs no client, so ${library} would be ignored`);
    writeOut(clientHeader());
    return 0;
  }
  if (library === undefined)
    throw new UsageError('name a shared library that defines mu_main, or give --header');
  const job = await startJob([], options, { compiles: options.engine !== 'interp', runs: true });
  const { compiler } = job;
  const engine = asUsage(() => chooseEngine(compiler, job.machine(), options.engine));
  checkEngineFlags(engine, options);
  const machine = job.machine(job.target.cpuFor(engine.cpuKind));
  const vm = new MuVM(
    { compiler, machine, engine },
    { ...options, ...(await compileOptions(compiler, machine, options)) },
  );
  return hostClient(vm, resolve(library), (message) => printError(`error: ${message}`)) & 0xff;
}
