import type { Type } from '@muster/core-ir';
import { StackState } from '@muster/core-ir/internal';
import { GuestFault } from '../faults/fault.js';
import type { Tracer } from '../heap/tracer.js';
import { type GuestValue, NO_VALUES } from '../memory/values.js';
import type { HostCall } from './engine.js';
import type { Stack } from './stacks.js';
import { Thread } from './thread.js';
import type { Vm } from './vm.js';

/** The threads that have not ended, and the ways in which one goes on: with values, with an exception, or not at all. */
export class Threads {
  private readonly living = new Set<Thread>();
  private readonly byObject = new Map<number, Thread>();

  constructor(private readonly vm: Pick<Vm, 'module' | 'host' | 'stacks' | 'scheduler'>) {}

  get count(): number {
    return this.living.size;
  }

  oldest(): Thread {
    const [thread] = this.living;
    return thread;
  }

  traceRoots(tracer: Tracer): void {
    for (const thread of this.living) thread.traceRoots(tracer);
  }

  create(): Thread {
    const thread = new Thread();
    this.living.add(thread);
    return thread;
  }

  /** Makes an object what `threadref`s to the thread refer to. */
  giveObject(thread: Thread, object: number): void {
    thread.object = object;
    this.byObject.set(object, thread);
  }

  /** Undefined if the thread has ended. */
  withObject(object: number): Thread | undefined {
    return this.byObject.get(object);
  }

  bind(thread: Thread, stack: Stack): void {
    thread.stack = stack;
    this.vm.stacks.setState(stack, StackState.RUNNING);
  }

  resumeWith(thread: Thread, types: readonly Type[], values: readonly GuestValue[]): void {
    thread.pending = { types, values };
    this.vm.scheduler.add(thread);
  }

  /** Unwinds a thread to its nearest handler. */
  raise(thread: Thread, exception: number): void {
    for (const frame of (thread.stack as Stack).guest.frames()) {
      if (!frame.hasHandler) continue;
      frame.unwindHere();
      thread.exception = exception;
      this.resumeWith(thread, NO_VALUES.types, NO_VALUES.values);
      return;
    }
    throw this.vm.host.hostException(exception);
  }

  /** Continues exceptionally at the instruction that a thread waits on, or faults if that has no `EXC` clause. */
  fail(thread: Thread, fault: GuestFault): void {
    const [frame] = (thread.stack as Stack).guest.frames();
    if (!frame?.hasHandler) throw fault;
    this.raise(thread, 0);
  }

  /** Resumes a thread with what the host's code gives, or throws. */
  askHost(thread: Thread, call: HostCall, ask: () => readonly GuestValue[]): void {
    let results: readonly GuestValue[];
    try {
      results = ask();
    } catch (thrown) {
      const exception = this.vm.host.guestException(thrown);
      if (exception === undefined) throw thrown;
      this.raise(thread, exception);
      return;
    }
    this.resumeWith(thread, call.results, results);
  }

  /** Ends the thread if `act` throws, and adds its frames to the backtrace of a fault. */
  guarded(thread: Thread, act: () => void): void {
    try {
      act();
    } catch (thrown) {
      if (thrown instanceof GuestFault) this.addBacktrace(thrown, thread);
      this.abandon(thread);
      throw thrown;
    }
  }

  end(thread: Thread, outcome: readonly GuestValue[] | null): void {
    thread.outcome = outcome;
    this.living.delete(thread);
    this.byObject.delete(thread.object);
    if (thread.stack) this.vm.stacks.kill(thread.stack);
  }

  /** Ends a thread, unless it has ended, wherever it has got to. */
  abandon(thread: Thread): void {
    if (thread.outcome !== undefined) return;
    this.vm.scheduler.remove(thread);
    this.end(thread, null);
  }

  private addBacktrace(fault: GuestFault, thread: Thread): void {
    try {
      for (const { functionName, position } of thread.stack?.guest.frames() ?? []) {
        if (functionName === undefined) continue;
        for (const { callee = functionName, location } of this.vm.module.sources.frames(position))
          fault.frames.push({ name: `@${this.vm.host.functionName(callee)}`, location });
      }
    } catch {
      // Code that has faulted may have left its stack in any state, so the walk can fault too.
    }
  }
}
