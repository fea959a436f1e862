import type { Diagnostic } from '@muster/core-ir';

/** The way in which a method was misused. */
export type MuErrorCode =
  /** The VM, context, builder or cursor is closed. */
  | 'closed'
  /** The handle has been deleted, or belongs to another context. */
  | 'bad-handle'
  | 'wrong-type'
  | 'unknown-name'
  | 'bad-argument'
  /** A bundle or script has errors, which `diagnostics` lists. */
  | 'bad-bundle'
  /** A stack, thread or cursor is not in the state that the method needs. */
  | 'bad-state'
  | 'out-of-memory'
  | 'cannot-write';

/** A request that cannot be met. Whichever method or instruction made it turns this into its own error. */
export class Misuse extends Error {
  constructor(
    readonly code: MuErrorCode,
    message: string,
  ) {
    super(message);
  }
}

/** A method of the client API was misused. Nothing has changed, and the VM can go on. */
export class MuError extends Error {
  override readonly name: string = 'MuError';

  constructor(
    /** Such as `MuCtx.load`. */
    readonly method: string,
    readonly code: MuErrorCode,
    readonly reason: string,
    readonly diagnostics: readonly Diagnostic[] = [],
  ) {
    super(`${method}:${diagnostics.length > 0 ? '\n' : ' '}${reason}`);
  }
}
