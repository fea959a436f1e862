import type { FunctionAttributes } from '../ir/symbols.js';

/** The features that a function names: true for one that its processor has, false for one that it lacks. */
export type Features = ReadonlyMap<string, boolean>;

/** Of two entries for one feature, the later counts. */
export function featuresOf({ features = '' }: Pick<FunctionAttributes, 'features'>): Features {
  const entries = features.split(',').filter(Boolean);
  return new Map(entries.map((entry) => [entry.replace(/^[-+]/, ''), !entry.startsWith('-')]));
}
