import { explorerPage } from '@muster/explorer';
import { compileOptions, reportOn } from '../job/compile-options.js';
import { startJob } from '../job/job.js';
import type { CommonOptions } from '../job/options.js';
import { refuseToOverwrite, writeOutput } from '../job/output.js';
import { showPass } from '../terminal/progress.js';

export interface ExploreOptions extends CommonOptions {
  readonly output: string;
}

export async function explore(files: readonly string[], options: ExploreOptions): Promise<number> {
  const job = await startJob(files, options, { compiles: true, runs: false });
  await refuseToOverwrite(options.output, files);
  const machine = job.machine();
  const settings = { ...(await compileOptions(job.compiler, machine, options)), progress: showPass };
  const { html, diagnostics } = explorerPage(job.compiler, machine, job.sources, settings);
  reportOn(diagnostics, settings);
  writeOutput(options.output, html);
  return 0;
}
