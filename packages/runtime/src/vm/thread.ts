import type { Tracer } from '../heap/tracer.js';
import { type GuestValue, NO_VALUES, type TypedValues } from '../memory/values.js';
import type { Stack } from './stacks.js';

/** A thread's state while the host runs. All of it is roots. */
export class Thread {
  /** Undefined only until it is given its first. */
  stack: Stack | undefined;
  /** The object that its `threadref` refers to, if it has one. */
  object = 0;
  local = 0;
  /** The arguments of the host call that it waits on. */
  held: TypedValues = NO_VALUES;
  /** What it resumes with: values, or at a handler an exception. */
  pending: TypedValues = NO_VALUES;
  exception = 0;
  readonly pins: number[] = [];
  /** Set when it ends: what its bottom frame returned, or null if it exited. */
  outcome: readonly GuestValue[] | null | undefined;

  traceRoots(tracer: Tracer): void {
    for (const address of [this.stack?.record ?? 0, this.object, this.local, this.exception, ...this.pins])
      tracer.address(address);
    tracer.values(this.held);
    tracer.values(this.pending);
  }
}
