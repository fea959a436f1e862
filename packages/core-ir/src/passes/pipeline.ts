import { CompileError } from '../diagnostics/diagnostics.js';
import { didYouMean } from '../diagnostics/misspellings.js';
import { checkStages } from './order.js';
import {
  type FunctionPass,
  type Pass,
  type PassOptions,
  type PassRun,
  type PassSchedule,
  STAGES,
} from './pass.js';
import { type Run, Runs } from './runs.js';

/** Those of some runs that the level and `disablePasses` leave in. */
function selected<Each>(some: readonly Run[], runs: Runs, options: PassOptions): PassRun<Each>[] {
  const isOn = ({ pass }: Run): boolean =>
    (pass.levels?.includes(options.level ?? '2') ?? true) &&
    (pass.required || !options.disablePasses?.includes(pass.name));
  return some.filter(isOn).map((run) => completed(run, runs, options));
}

function completed<Each>(run: Run, runs: Runs, options: PassOptions): PassRun<Each> {
  const inner = selected<FunctionPass>(runs.within(run.pass), runs, options);
  return { pass: run.pass as Each, number: run.number, label: runs.labelOf(run), inner };
}

/** One stage of a back end's passes: sorted, edited, and without what the level and `disablePasses` leave out. */
export function runsOfStage<Each extends PassSchedule<string>>(
  passes: readonly Each[],
  stage: Each['stage'],
  options: PassOptions,
): PassRun<Each>[] {
  const runs = new Runs(passes, options.pipeline ?? []);
  return selected(
    runs.outer.filter(({ pass }) => pass.stage === stage),
    runs,
    options,
  );
}

/** The passes of `runsOfStage`. */
export function pipelineOfStage<Each extends PassSchedule<string>>(
  passes: readonly Each[],
  stage: Each['stage'],
  options: PassOptions,
): Each[] {
  return runsOfStage(passes, stage, options).map(({ pass }) => pass);
}

/** A name may stand for passes of several stages. Each is taken from the earliest stage that keeps the order. */
function named(passes: readonly Pass[], names: readonly string[]): Pass[] {
  let stage = 0;
  return names.map((name) => {
    const candidates = passes.filter((each) => each.name === name);
    if (candidates.length === 0) {
      const known = passes.map((each) => each.name);
      throw new CompileError(
        `there is no pass "${name}"${didYouMean(name, known)}`,
        '`muster plugins` lists the passes',
      );
    }
    const pass = candidates.find((each) => STAGES.indexOf(each.stage) >= stage) ?? candidates[0];
    stage = Math.max(stage, STAGES.indexOf(pass.stage));
    return pass;
  });
}

/** The runs of IR passes in a compilation, in order. */
export function buildPipeline(passes: readonly Pass[], options: PassOptions): PassRun[] {
  checkStages(passes, STAGES);
  const runs = new Runs(passes, options.pipeline ?? []);
  const usual = selected<Pass>(runs.outer, runs, options);
  const chosen = named(passes, options.passes ?? [])
    .filter((pass) => !pass.required && !options.disablePasses?.includes(pass.name))
    .map((pass) => completed<Pass>({ pass, number: 0 }, runs, options));
  const all = options.passes ? [...chosen, ...usual.filter(({ pass }) => pass.required)] : usual;
  return STAGES.flatMap((stage) => all.filter(({ pass }) => pass.stage === stage));
}
