import type { Diagnostics } from '@muster/core-ir';
import type { Word } from './tree.js';

/** A fault in the program, which ends the work on one line or definition. */
export class Mistake extends Error {
  constructor(
    readonly at: Pick<Word, 'position'>,
    message: string,
    readonly hint?: string,
  ) {
    super(message);
  }
}

/** Reports a mistake instead of throwing it, so that one run finds several. */
export function reporting<Result>(
  diagnostics: Diagnostics,
  act: () => Result,
  suffix = '',
): Result | undefined {
  try {
    return act();
  } catch (error) {
    if (!(error instanceof Mistake)) throw error;
    diagnostics.error(error.at.position, error.message + suffix, { hint: error.hint });
    return undefined;
  }
}

export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? '' : 's'}`;
}
