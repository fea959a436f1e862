import { readSources } from '@muster/core-ir';
import { reportOn } from '../job/compile-options.js';
import { startJob } from '../job/job.js';
import type { CommonOptions } from '../job/options.js';

export interface CheckOptions extends CommonOptions {
  readonly syntaxOnly?: boolean;
}

export async function check(files: readonly string[], options: CheckOptions): Promise<number> {
  const { compiler, sources, machine } = await startJob(files, options, { compiles: false, runs: false });
  reportOn(readSources(compiler, machine(), sources, options).diagnostics);
  return 0;
}
