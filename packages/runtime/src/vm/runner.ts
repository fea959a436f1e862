import type { FunctionSymbol } from '@muster/core-ir';
import { faultForReason, GuestFault, standardFault } from '../faults/fault.js';
import type { Tracer } from '../heap/tracer.js';
import { type GuestValue, NO_VALUES } from '../memory/values.js';
import type { Deadline } from './deadline.js';
import type { Exit } from './engine.js';
import { SERVICES } from './services.js';
import type { Stack } from './stacks.js';
import type { Thread } from './thread.js';
import type { Vm } from './vm.js';

/** Gives threads their turns. In a turn, guest code runs until it needs the host, and is then served. */
export class Runner {
  /** The threads whose results the host has yet to take. One may end while a nested call runs. */
  private readonly awaited = new Set<Thread>();
  /** How many calls from the host are under way, one within another. */
  private depth = 0;
  /** The host can find this true only when foreign code, which guest code called, calls it. */
  private isInTurn = false;

  constructor(
    private readonly vm: Vm,
    private readonly deadline: Deadline,
  ) {}

  get isRunning(): boolean {
    return this.depth > 0;
  }

  get isIdle(): boolean {
    return this.vm.threads.count === 0 && this.depth === 0;
  }

  /** Runs a function on a new thread until that ends. Gives its results, or null if the thread exited. */
  call(callee: FunctionSymbol, args: readonly GuestValue[]): readonly GuestValue[] | null {
    return this.onNewThread((thread) => {
      thread.pending = { types: this.vm.module.types.info(callee.signature).fields, values: args };
      this.vm.threads.bind(thread, this.entryStack(callee));
      this.vm.scheduler.add(thread);
    });
  }

  /** Goes on as `call` does with a stack that has run without a thread. `exit` says why it stopped. */
  adoptCall(stack: Stack, exit: () => Exit): readonly GuestValue[] | null {
    return this.onNewThread((thread) => {
      thread.stack = stack;
      this.depth++;
      try {
        this.vm.threads.guarded(thread, () => this.serve(thread, this.turn(thread, exit)));
      } finally {
        this.depth--;
      }
    });
  }

  /** Runs the threads that are left until all have ended. */
  finishThreads(): void {
    this.runUntil(() => this.vm.threads.count === 0);
  }

  entryStack(callee: FunctionSymbol): Stack {
    const { signature, convention } = callee;
    const entry = this.vm.program.addressOf(callee) as number;
    const stack = this.vm.stacks.create({ entry, signature, convention }, 'entry');
    if (!stack) throw new GuestFault('out-of-memory', 'out of memory: there is no room for a stack');
    return stack;
  }

  /** Sets the words that guest code reads, for a stack that is about to run. */
  enterStack(stack: Stack, threadLocal: number, exception: number): void {
    const { memory, state } = this.vm.program;
    this.vm.quickCalls.unprepare();
    memory.setWord(state.stack, stack.record);
    memory.setWord(state.stackLimit, this.vm.stacks.markedLimit(stack));
    memory.setWord(state.threadLocal, threadLocal);
    memory.setWord(state.exception, exception);
    memory.setUint32(state.fuel, this.vm.scheduler.fuel());
  }

  traceRoots(tracer: Tracer): void {
    const { memory, state } = this.vm.program;
    for (const { held } of this.awaited) tracer.values(held);
    for (const word of this.isInTurn ? [state.stack, state.threadLocal] : [])
      tracer.address(memory.word(word));
  }

  private onNewThread(start: (thread: Thread) => void): readonly GuestValue[] | null {
    const thread = this.vm.threads.create();
    this.awaited.add(thread);
    try {
      start(thread);
      this.runUntil(() => thread.outcome !== undefined, thread);
      return thread.outcome ?? null;
    } finally {
      this.awaited.delete(thread);
      this.vm.threads.abandon(thread);
    }
  }

  /** `awaited` is the thread to blame for a deadlock. */
  private runUntil(isDone: () => boolean, awaited?: Thread): void {
    if (this.isInTurn)
      throw new GuestFault('abort', 'threads cannot run while guest code waits for foreign code');
    if (this.depth++ === 0) this.deadline.start();
    try {
      while (!isDone()) {
        this.vm.host.betweenTurns();
        const thread = this.vm.scheduler.next(this.deadline.time);
        if (thread) this.vm.threads.guarded(thread, () => this.serve(thread, this.runTurn(thread)));
        else if (!isDone()) this.reportDeadlock(awaited ?? this.vm.threads.oldest());
      }
    } finally {
      this.depth--;
    }
  }

  private reportDeadlock(thread: Thread): void {
    this.vm.threads.guarded(thread, () => {
      throw standardFault('deadlock');
    });
  }

  private runTurn(thread: Thread): Exit {
    const stack = thread.stack as Stack;
    if (this.deadline.isOverdue()) throw standardFault('timeout');
    this.enterStack(stack, thread.local, thread.exception);
    return this.turn(thread, () => stack.guest.resume(thread.pending, this.deadline.time));
  }

  /** Notes where a thread has got to when guest code stops. */
  private turn(thread: Thread, run: () => Exit): Exit {
    const { memory, state } = this.vm.program;
    this.isInTurn = true;
    try {
      return run();
    } finally {
      this.isInTurn = false;
      thread.stack = this.vm.stacks.find(memory.word(state.stack));
      thread.local = memory.word(state.threadLocal);
      thread.pending = NO_VALUES;
      thread.exception = 0;
    }
  }

  private serve(thread: Thread, exit: Exit): void {
    const { call, args } = exit;
    thread.held = { types: call.params, values: args };
    const service = call.service && (this.vm.host.serviceFor(call.service) ?? SERVICES[call.service]);
    if (service) service(this.vm, thread, exit);
    else if (call.service) throw faultForReason(call.service.replace('fault.', ''));
    else this.vm.threads.askHost(thread, call, () => this.vm.host.callImport(call, args));
  }
}
