import { CompileError } from '../diagnostics/diagnostics.js';
import { type CompileOptions, type Pass, type PassSchedule, STAGES } from './pass.js';

function mustPrecede(first: PassSchedule<string>, second: PassSchedule<string>): boolean {
  return Boolean(first.before?.includes(second.name) || second.after?.includes(first.name));
}

/** Keeps the given order, but that a pass is pulled forward when another must come after it. */
function sorted<Each extends PassSchedule<string>>(passes: readonly Each[]): Each[] {
  const order: Each[] = [];
  const visit = (pass: Each, waiting: readonly Each[]): void => {
    if (order.includes(pass)) return;
    if (waiting.includes(pass)) {
      const names = waiting.map((each) => each.name).join(', ');
      throw new CompileError(`no order satisfies the passes ${names}`);
    }
    for (const other of passes) if (mustPrecede(other, pass)) visit(other, [...waiting, pass]);
    order.push(pass);
  };
  for (const pass of passes) visit(pass, []);
  return order;
}

/** The passes of one stage that the level and `disablePasses` leave, in order. */
export function passesOfStage<Each extends PassSchedule<string>>(
  passes: readonly Each[],
  stage: Each['stage'],
  options: CompileOptions,
): Each[] {
  const runs = (pass: Each): boolean =>
    (pass.levels?.includes(options.level ?? '2') ?? true) &&
    (pass.required || !options.disablePasses?.includes(pass.name));
  return sorted(passes.filter((pass) => pass.stage === stage)).filter(runs);
}

/** A name may stand for passes of several stages. Each is taken from the earliest stage that keeps the order. */
function named(passes: readonly Pass[], names: readonly string[]): Pass[] {
  let stage = 0;
  return names.map((name) => {
    const candidates = passes.filter((each) => each.name === name);
    if (candidates.length === 0)
      throw new CompileError(`there is no pass "${name}"`, '`muster plugins` lists the passes');
    const pass = candidates.find((each) => STAGES.indexOf(each.stage) >= stage) ?? candidates[0];
    stage = Math.max(stage, STAGES.indexOf(pass.stage));
    return pass;
  });
}

/** The IR passes that a compilation runs, in order. */
export function buildPipeline(passes: readonly Pass[], options: CompileOptions): Pass[] {
  const chosen = options.passes && named(passes, options.passes).filter((pass) => !pass.required);
  return STAGES.flatMap((stage) => {
    const usual = passesOfStage(passes, stage, options);
    if (!chosen) return usual;
    return [...chosen.filter((pass) => pass.stage === stage), ...usual.filter((pass) => pass.required)];
  });
}
