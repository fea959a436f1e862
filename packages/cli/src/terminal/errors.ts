import { CompileError } from '@muster/core-ir';
import { unknownName } from '@muster/core-ir/internal';

/** The command line itself is wrong. */
export class UsageError extends Error {}

/** Runs something whose only possible complaint is about an option. */
export function asUsage<Result>(choose: () => Result): Result {
  try {
    return choose();
  } catch (error) {
    throw error instanceof CompileError ? new UsageError(error.message.replace(/^error: /, '')) : error;
  }
}

/** Refuses an option's value that is none of the choices. */
export function checkName(what: string, name: string, choices: readonly string[]): void {
  asUsage(() => {
    if (!choices.includes(name)) throw unknownName(what, name, choices);
  });
}

/** Refuses the first of some flags that is given, since it would do nothing. `why` follows its name in the message. */
export function refuseIdle(flags: Readonly<Record<string, unknown>>, why: string): void {
  const given = Object.keys(flags).find((flag) => flags[flag] !== undefined);
  if (given !== undefined) throw new UsageError(`${given} ${why}`);
}
