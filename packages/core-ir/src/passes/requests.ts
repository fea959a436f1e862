/**
 * What a configuration or an option asks of the passes must happen, or be refused. An edit has an effect if the
 * passes that run would be others without it, so every way of undoing or missing one is found alike.
 */
import { CompileError } from '../diagnostics/diagnostics.js';
import { unknownName } from '../diagnostics/misspellings.js';
import { codeOf } from './edits.js';
import { checkLevels, MACHINE_STAGES } from './order.js';
import { LEVELS, type Pass, type PassOptions, type PassSchedule, type PipelineEdit } from './pass.js';
import { buildPipeline, runsOfStage } from './pipeline.js';
import { hasAddress, type Run } from './runs.js';

type Schedule = PassSchedule<string>;

/** The passes that one compilation chooses from. */
export interface AvailablePasses {
  readonly ir: readonly Pass[];
  readonly machine: readonly Schedule[];
  /** With every other target's and those that edits add. */
  all(): readonly Schedule[];
}

const HINT =
  '`muster plugins --pipeline` lists the passes that do, and --config chooses another configuration';

function running({ ir, machine }: AvailablePasses, options: PassOptions): Run[] {
  const stages = new Set([...Object.keys(MACHINE_STAGES), ...machine.map(({ stage }) => stage)]);
  return [
    ...buildPipeline(ir, options).flatMap((run) => [run, ...run.inner]),
    ...[...stages].flatMap((stage) => runsOfStage(machine, stage, options)),
  ];
}

function describeChoice({ level = '2', passes, disablePasses }: PassOptions): string {
  const others = [
    passes && 'a list of passes',
    disablePasses?.length && `${disablePasses.join(', ')} disabled`,
  ];
  return [`on this target at -O${level}`, ...others.filter(Boolean)].join(' with ');
}

/** What an edit that changes nothing asks for in vain. Nothing, if that is so already. */
function unmetWish(
  edit: PipelineEdit,
  runs: (name: string) => boolean,
  options: PassOptions,
): string | undefined {
  if ('remove' in edit) return runs(edit.remove) ? `remove ${edit.remove}` : undefined;
  if ('replace' in edit) return `replace ${edit.replace}`;
  if ('repeat' in edit) return edit.times === 1 && runs(edit.repeat) ? undefined : `repeat ${edit.repeat}`;
  const { name, levels, plugin } = edit.insert as Schedule;
  checkLevels(edit.insert as Schedule);
  if (plugin === 'configuration' && levels && !levels.includes(options.level ?? '2')) return undefined;
  return `insert ${name} ${'after' in edit ? `after ${edit.after}` : `before ${edit.before}`}`;
}

function checkEdits(passes: AvailablePasses, run: readonly Run[], options: PassOptions): void {
  const { pipeline = [] } = options;
  const runs = (address: string): boolean => run.some((each) => hasAddress(each, address));
  pipeline.forEach((edit, index) => {
    const without = running(passes, { ...options, pipeline: pipeline.toSpliced(index, 1) });
    const isSame = ({ pass }: Run, at: number): boolean =>
      pass.name === run[at].pass.name && codeOf(pass) === codeOf(run[at].pass);
    if (without.length !== run.length || !without.every(isSame)) return;
    const wish = unmetWish(edit, runs, options);
    if (wish !== undefined)
      throw new CompileError(
        `the edit "${wish}" does not change which passes run ${describeChoice(options)}`,
        HINT,
      );
  });
}

function checkDisabled(passes: AvailablePasses, names: readonly string[]): void {
  const optional = (some: readonly Schedule[]): string[] =>
    some.filter(({ required }) => !required).map(({ name }) => name);
  const near = optional([...passes.ir, ...passes.machine]);
  for (const name of names.filter((each) => !near.includes(each))) {
    const known = optional(passes.all());
    if (!known.includes(name)) throw unknownName('optional pass', name, known);
  }
}

/** Refuses edits and options that would do nothing in one compilation. */
export function checkRequests(passes: AvailablePasses, options: PassOptions): void {
  const { level = '2', pipeline, passOptions = {}, printAfter = [], disablePasses } = options;
  if (!LEVELS.includes(level))
    throw new CompileError(`the level is one of '0', '1', '2' and 's', not ${JSON.stringify(level)}`);
  if (disablePasses) checkDisabled(passes, disablePasses);
  const configured = Object.keys(passOptions).filter((name) => Object.keys(passOptions[name]).length > 0);
  if (!pipeline && configured.length + printAfter.length === 0) return;
  // An empty list asks for no optional pass, whatever is configured. The runtime compiles its own code so.
  if (options.exploratory || options.passes?.length === 0) return;

  const run = running(passes, options);
  checkEdits(passes, run, options);
  const refuseIdle = (names: readonly string[], wish: string): void => {
    const idle = names.find((name) => !run.some(({ pass }) => pass.name === name));
    if (idle !== undefined)
      throw new CompileError(`the pass ${idle} ${wish}, but does not run ${describeChoice(options)}`, HINT);
  };
  refuseIdle(configured, 'is given options');
  // The other names are those of a back end's steps, which always run.
  const isPass = (name: string): boolean =>
    [...passes.ir, ...passes.machine].some((pass) => pass.name === name);
  refuseIdle(printAfter.filter(isPass), 'is to be printed after');
}
