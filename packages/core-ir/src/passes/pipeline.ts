import { CompileError } from '../diagnostics/diagnostics.js';
import { didYouMean } from '../diagnostics/misspellings.js';
import { edited } from './edits.js';
import { LEVELS, type Pass, type PassOptions, type PassSchedule, STAGES } from './pass.js';

function described({ name, plugin }: PassSchedule<string>): string {
  return plugin === undefined ? name : `${name} (of the plugin ${plugin})`;
}

function mustPrecede(first: PassSchedule<string>, second: PassSchedule<string>): boolean {
  return Boolean(first.before?.includes(second.name) || second.after?.includes(first.name));
}

/** Keeps the given order, but that a pass is pulled forward when another must come after it. */
function sorted<Each extends PassSchedule<string>>(passes: readonly Each[]): Each[] {
  const stating = passes.filter(({ before }) => before !== undefined);
  const order: Each[] = [];
  const visit = (pass: Each, waiting: readonly Each[]): void => {
    if (order.includes(pass)) return;
    if (waiting.includes(pass)) {
      const names = waiting.slice(waiting.indexOf(pass)).map(described).join(', ');
      throw new CompileError(
        `no order satisfies the passes ${names}`,
        'each must run after the next, and the last after the first',
      );
    }
    for (const other of pass.after ? passes : stating)
      if (mustPrecede(other, pass)) visit(other, [...waiting, pass]);
    order.push(pass);
  };
  for (const pass of passes) visit(pass, []);
  return order;
}

export function checkLevels(pass: PassSchedule<string>): void {
  const { levels = [] } = pass;
  if (!Array.isArray(levels) || !levels.every((level) => LEVELS.includes(level)))
    throw new CompileError(
      `the pass ${described(pass)} has the levels ${JSON.stringify(levels)}`,
      "list some of '0', '1', '2' and 's', as strings",
    );
}

/** Stages run in their order, so an untrusted plugin is told if its pass asks for another. */
export function checkStages(passes: readonly PassSchedule<string>[], stages: readonly string[]): void {
  for (const pass of passes.filter(({ plugin }) => plugin !== undefined)) {
    checkLevels(pass);
    const place = stages.indexOf(pass.stage);
    if (place < 0)
      throw new CompileError(
        `the pass ${described(pass)} has the unknown stage "${pass.stage}"`,
        `choose from ${stages.join(', ')}`,
      );
    for (const [side, direction] of [
      ['after', 1],
      ['before', -1],
    ] as const) {
      for (const name of pass[side] ?? []) {
        const others = passes.filter((other) => other.name === name);
        if (
          others.length === 0 ||
          others.some(({ stage }) => (stages.indexOf(stage) - place) * direction <= 0)
        )
          continue;
        const reason = `it is of the stage ${pass.stage}, and ${name} of ${others[0].stage}`;
        throw new CompileError(`the pass ${described(pass)} cannot run ${side} ${name}: ${reason}`);
      }
    }
  }
}

/** One stage of a whole pipeline: sorted, edited, and without what the level and `disablePasses` leave out. */
export function pipelineOfStage<Each extends PassSchedule<string>>(
  passes: readonly Each[],
  stage: Each['stage'],
  options: PassOptions,
): Each[] {
  const runs = (pass: Each): boolean =>
    (pass.levels?.includes(options.level ?? '2') ?? true) &&
    (pass.required || !options.disablePasses?.includes(pass.name));
  return edited(sorted(passes.filter((pass) => pass.stage === stage)), options.pipeline ?? []).filter(runs);
}

/** The same for passes that another runs within itself, among which nothing is inserted. */
export function passesOfStage<Each extends PassSchedule<string>>(
  passes: readonly Each[],
  stage: Each['stage'],
  options: PassOptions,
): Each[] {
  const { level, disablePasses } = options;
  const pipeline = options.pipeline?.filter((edit) => !('insert' in edit));
  return pipelineOfStage(passes, stage, { level, disablePasses, pipeline });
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

/** The IR passes that a compilation runs, in order. */
export function buildPipeline(passes: readonly Pass[], options: PassOptions): Pass[] {
  checkStages(passes, STAGES);
  const chosen =
    options.passes &&
    named(passes, options.passes).filter(
      (pass) => !pass.required && !options.disablePasses?.includes(pass.name),
    );
  return STAGES.flatMap((stage) => {
    const usual = pipelineOfStage(passes, stage, options);
    if (!chosen) return usual;
    return [...chosen.filter((pass) => pass.stage === stage), ...usual.filter((pass) => pass.required)];
  });
}
