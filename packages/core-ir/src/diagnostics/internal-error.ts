import { isCompileError } from './diagnostics.js';

/** A fault in the compiler itself, with the place where it showed. */
class InternalError extends Error {
  override readonly name = 'InternalError';
}

/** Runs a pass. Unless it complains of the input, what it throws comes to name the pass and the function. */
export function reportingFaults<Result>(
  pass: string,
  functionName: string | undefined,
  run: () => Result,
): Result {
  try {
    return run();
  } catch (cause) {
    if (isCompileError(cause) || cause instanceof InternalError) throw cause;
    const subject = functionName === undefined ? '' : ` on @${functionName}`;
    throw new InternalError(`the pass ${pass} failed${subject}: ${(cause as Error)?.message ?? cause}`, {
      cause,
    });
  }
}
