import type { Random } from './generate/random.js';

/** How the runtime is tried while a generated program runs. None of it may change a result. */
export interface Conditions {
  /** Collects at each allocation, which finds wrong stack maps but never takes the inline way of allocating. */
  readonly gcStress: boolean;
  /** How many objects of garbage go with each call of `@churn`, so that a small heap fills without stress. */
  readonly litter: number;
  /** After how many milliseconds each call of `@busy` is cut short. */
  readonly timeouts: readonly number[];
}

export const USUAL_CONDITIONS: Conditions = { gcStress: true, litter: 0, timeouts: [] };

const STATED = /^\/\/ (stress|litter (\d+)); timeouts((?: [\d.]+)*)$/m;

export function anyConditions(random: Random): Conditions {
  const gcStress = random.oneIn(2);
  return {
    gcStress,
    litter: gcStress ? 0 : random.pick([0, 30, 300, 1500]),
    timeouts: random.several(2, 5, () => (100 + random.below(2500)) / 1000),
  };
}

/** A comment for the top of a saved program. */
export function describeConditions({ gcStress, litter, timeouts }: Conditions): string {
  return `// ${gcStress ? 'stress' : `litter ${litter}`}; ${['timeouts', ...timeouts].join(' ')}`;
}

/** Those that a saved program states. */
export function conditionsIn(text: string): Conditions {
  const [, heap, litter = 0, timeouts] = STATED.exec(text) ?? [];
  if (heap === undefined) return USUAL_CONDITIONS;
  return {
    gcStress: heap === 'stress',
    litter: Number(litter),
    timeouts: timeouts.split(' ').slice(1).map(Number),
  };
}
