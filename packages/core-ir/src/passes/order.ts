import { CompileError } from '../diagnostics/diagnostics.js';
import { LEVELS, type PassSchedule, STAGES } from './pass.js';

/** The steps of every back end, by the names that `printAfter` takes. */
export const BACK_END_STEPS = ['legalise', 'select', 'allocate', 'frame', 'order', 'encode'] as const;

/** The stages of machine passes, in order, each with the steps of a back end that it lies between. */
export const MACHINE_STAGES = {
  selected: { after: 'select', before: 'allocate' },
  allocated: { after: 'allocate', before: 'frame' },
  framed: { after: 'frame', before: 'order' },
  ordered: { after: 'order', before: 'encode' },
} as const;

/** The stage whose passes run right after, or right before, a step of a back end. */
export function stageBeside(side: 'after' | 'before', step: string): string | undefined {
  return Object.entries(MACHINE_STAGES).find(([, steps]) => steps[side] === step)?.[0];
}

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

/** Stage by stage, and within each as the passes ask. */
export function inOrder<Each extends PassSchedule<string>>(passes: readonly Each[]): Each[] {
  const stages = new Set([...STAGES, ...Object.keys(MACHINE_STAGES), ...passes.map(({ stage }) => stage)]);
  return [...stages].flatMap((stage) => sorted(passes.filter((pass) => pass.stage === stage)));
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
