import {
  type CellSymbol,
  FIRST_TYPE_TAG,
  type FunctionSymbol,
  holdsReferences,
  type Module,
  OBJECT_HEADER_BYTES,
  type ServiceName,
  StackState,
  type Type,
  tagFits,
} from '@muster/core-ir';
import { faultForReason, GuestFault, standardFault } from '../faults/fault.js';
import { Heap, type HeapClient, type HeapOptions } from '../heap/heap.js';
import type { Tracer } from '../heap/tracer.js';
import { Loans } from '../memory/loans.js';
import { type GuestValue, NO_VALUES, type TypedValues, ValueMemory } from '../memory/values.js';
import { type Exit, type HostCall, type LoadedProgram, TICK_MILLISECONDS } from './engine.js';
import { runHeapScript } from './heap-scripts.js';
import { QuickCalls } from './quick-calls.js';
import { Scheduler } from './scheduler.js';
import { SERVICES, type Service } from './services.js';
import { type Stack, Stacks } from './stacks.js';
import { Thread } from './thread.js';

export interface VmOptions extends HeapOptions {
  /** The bytes of each stack. */
  readonly stack?: number | undefined;
  /** The seconds for which each call from the host may run. */
  readonly timeout?: number | undefined;
  /** Decides the order in which threads run. */
  readonly seed?: number | undefined;
}

export interface TrapRequest {
  /** The whole name of the instruction. */
  readonly name: string | undefined;
  readonly keepAlives: TypedValues;
  readonly results: readonly Type[];
}

/** The program that embeds a VM. */
export interface Host {
  /** A service that it does in place of the VM, or that only it can do. */
  serviceFor(name: ServiceName): Service | undefined;
  /** The code that a call to a `funcref` would run now. */
  currentVersion(funcref: number): number;
  /** What a backtrace calls the function whose code has this name. */
  functionName(codeName: string): string;
  callImport(call: HostCall, args: readonly GuestValue[]): readonly GuestValue[];
  trap(request: TrapRequest): readonly GuestValue[];
  /** The object to throw in guest code for what an import or trap handler threw; undefined to end the run. */
  guestException(thrown: unknown): number | undefined;
  /** What to throw on the host for an exception that no frame catches. */
  hostException(exception: number): unknown;
  traceRoots(tracer: Tracer): void;
  dropStaleRoots(): boolean;
  forgetDead(survives: (address: number) => boolean): void;
  /** Called when no guest code is running and every reference is a root, so it may call in. */
  betweenTurns(): void;
}

/** Runs threads on an engine, and serves what they ask for. Nothing here depends on which engine it is. */
export class Vm implements HeapClient {
  readonly values: ValueMemory;
  readonly loans: Loans;
  readonly heap: Heap;
  readonly stacks: Stacks;
  readonly scheduler: Scheduler;
  readonly quickCalls: QuickCalls;
  /** Lists of objects that the host is still filling in. */
  readonly unfinished = new Set<readonly number[]>();
  private readonly threads = new Set<Thread>();
  private readonly threadsByObject = new Map<number, Thread>();
  /** The threads whose results the host has yet to take. One may end while a nested call runs. */
  private readonly awaited = new Set<Thread>();
  private readonly cells: [Type, number][] = [];
  private deadline = Number.POSITIVE_INFINITY;
  private depth = 0;
  /** The host can find this true only when foreign code, which guest code called, calls it. */
  private isInTurn = false;

  constructor(
    readonly module: Module,
    readonly program: LoadedProgram,
    readonly host: Host,
    private readonly options: VmOptions,
  ) {
    this.values = new ValueMemory(program.memory, module);
    this.loans = new Loans(program.memory);
    this.heap = new Heap(module, program.memory, program.state, this, options);
    this.stacks = new Stacks(program, module, this.heap, options.stack);
    this.scheduler = new Scheduler(options.seed ?? 0);
    this.quickCalls = new QuickCalls(this, options.timeout !== undefined);
  }

  /** Takes charge of the cells of a module that the program has loaded, and runs its heap scripts. */
  adopt(module: Module): void {
    for (const symbol of module.liveSymbols()) if (symbol.kind === 'cell') this.addCell(symbol);
    for (const script of module.heapScripts.splice(0)) runHeapScript(this, script);
  }

  setWatchpoint(id: number, isEnabled: boolean): void {
    const address = this.program.stateAddress(`watchpoint.${id}`);
    if (address !== undefined) this.program.memory.setUint32(address, Number(isEnabled));
  }

  /** A zeroed object, for the host. */
  allocate(type: Type, length: number = 0): number {
    const object = this.heap.allocate(FIRST_TYPE_TAG + type, length);
    if (object === undefined) throw standardFault('out-of-memory');
    return object;
  }

  /** Whether an object, or null, may be used as one of this type. */
  fits(object: number, wanted: Type): boolean {
    return (
      object === 0 ||
      tagFits(this.module.types, this.program.memory.uint32(object - OBJECT_HEADER_BYTES), wanted)
    );
  }

  dispose(): void {
    this.program.dispose?.();
    this.loans.endAll();
  }

  get isRunning(): boolean {
    return this.depth > 0;
  }

  get isIdle(): boolean {
    return this.threads.size === 0 && this.depth === 0;
  }

  /** Runs a function on a new thread until that ends. Gives its results, or null if the thread exited. */
  call(callee: FunctionSymbol, args: readonly GuestValue[]): readonly GuestValue[] | null {
    return this.onNewThread((thread) => {
      thread.pending = { types: this.module.types.info(callee.signature).fields, values: args };
      this.bind(thread, this.entryStack(callee));
      this.scheduler.add(thread);
    });
  }

  /** Goes on as `call` does with a stack that has run without a thread. `exit` says why it stopped. */
  adoptCall(stack: Stack, exit: () => Exit): readonly GuestValue[] | null {
    return this.onNewThread((thread) => {
      thread.stack = stack;
      this.depth++;
      try {
        this.guarded(thread, () => this.serve(thread, this.turn(thread, exit)));
      } finally {
        this.depth--;
      }
    });
  }

  /** Runs the threads that are left until all have ended. */
  finishThreads(): void {
    this.runUntil(() => this.threads.size === 0);
  }

  newThread(): Thread {
    const thread = new Thread();
    this.threads.add(thread);
    return thread;
  }

  /** Makes an object what `threadref`s to the thread refer to. */
  giveObject(thread: Thread, object: number): void {
    thread.object = object;
    this.threadsByObject.set(object, thread);
  }

  /** Undefined if the thread has ended. */
  threadOf(object: number): Thread | undefined {
    return this.threadsByObject.get(object);
  }

  bind(thread: Thread, stack: Stack): void {
    thread.stack = stack;
    this.stacks.setState(stack, StackState.RUNNING);
  }

  resumeWith(thread: Thread, types: readonly Type[], values: readonly GuestValue[]): void {
    thread.pending = { types, values };
    this.scheduler.add(thread);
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
    throw this.host.hostException(exception);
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
      const exception = this.host.guestException(thrown);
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
    this.threads.delete(thread);
    this.threadsByObject.delete(thread.object);
    if (thread.stack) this.stacks.kill(thread.stack);
  }

  traceRoots(tracer: Tracer): void {
    for (const [type, address] of this.cells) tracer.location(type, address);
    for (const thread of this.threads) thread.traceRoots(tracer);
    for (const { held } of this.awaited) tracer.values(held);
    for (const objects of this.unfinished) for (const object of objects) tracer.address(object);
    const { memory, state } = this.program;
    for (const word of this.isInTurn ? [state.stack, state.threadLocal] : [])
      tracer.address(memory.word(word));
    this.scheduler.traceRoots(tracer);
    this.host.traceRoots(tracer);
  }

  dropStaleRoots(): boolean {
    return this.host.dropStaleRoots();
  }

  traceStack(record: number, tracer: Tracer): void {
    for (const frame of this.stacks.find(record)?.guest.frames() ?? []) frame.traceRoots(tracer);
  }

  forgetDead(survives: (address: number) => boolean): void {
    this.quickCalls.dropStack();
    this.stacks.killUnreachable(survives);
    this.host.forgetDead(survives);
  }

  entryStack(callee: FunctionSymbol): Stack {
    const { signature, convention } = callee;
    const entry = this.program.addressOf(callee) as number;
    const stack = this.stacks.create({ entry, signature, convention }, 'entry');
    if (!stack) throw new GuestFault('out-of-memory', 'out of memory: there is no room for a stack');
    return stack;
  }

  /** Sets the words that guest code reads, for a stack that is about to run. */
  enterStack(stack: Stack, threadLocal: number, exception: number): void {
    const { memory, state } = this.program;
    this.quickCalls.unprepare();
    memory.setWord(state.stack, stack.record);
    memory.setWord(state.stackLimit, this.stacks.markedLimit(stack));
    memory.setWord(state.threadLocal, threadLocal);
    memory.setWord(state.exception, exception);
    memory.setUint32(state.fuel, this.scheduler.fuel());
  }

  private onNewThread(start: (thread: Thread) => void): readonly GuestValue[] | null {
    const thread = this.newThread();
    this.awaited.add(thread);
    try {
      start(thread);
      this.runUntil(() => thread.outcome !== undefined, thread);
      return thread.outcome ?? null;
    } finally {
      this.awaited.delete(thread);
      this.abandon(thread);
    }
  }

  private addCell(cell: CellSymbol): void {
    const address = this.program.addressOf(cell);
    if (address !== undefined && holdsReferences(this.module.types, cell.type))
      this.cells.push([cell.type, address]);
  }

  private abandon(thread: Thread): void {
    if (thread.outcome !== undefined) return;
    this.scheduler.remove(thread);
    this.end(thread, null);
  }

  private addBacktrace(fault: GuestFault, thread: Thread): void {
    try {
      for (const { functionName, position } of thread.stack?.guest.frames() ?? []) {
        if (functionName === undefined) continue;
        for (const { callee = functionName, location } of this.module.sources.frames(position))
          fault.frames.push({ name: `@${this.host.functionName(callee)}`, location });
      }
    } catch {
      // Code that has faulted may have left its stack in any state, so the walk can fault too.
    }
  }

  /** `awaited` is the thread to blame for a deadlock. */
  private runUntil(isDone: () => boolean, awaited?: Thread): void {
    const { timeout } = this.options;
    if (this.isInTurn)
      throw new GuestFault('abort', 'threads cannot run while guest code waits for foreign code');
    if (this.depth++ === 0 && timeout !== undefined) this.startClock(timeout);
    try {
      while (!isDone()) {
        this.host.betweenTurns();
        const thread = this.scheduler.next(this.deadline);
        if (thread) this.guarded(thread, () => this.serve(thread, this.runTurn(thread)));
        else if (!isDone()) this.reportDeadlock(awaited ?? [...this.threads][0]);
      }
    } finally {
      this.depth--;
    }
  }

  private startClock(seconds: number): void {
    const { memory, state } = this.program;
    this.deadline = performance.now() + 1000 * seconds;
    for (const word of [state.overdue, state.patience]) memory.setUint32(word, 0);
  }

  private isOverdue(): boolean {
    const { memory, state } = this.program;
    return performance.now() > this.deadline + TICK_MILLISECONDS * memory.uint32(state.patience);
  }

  private reportDeadlock(thread: Thread): void {
    this.guarded(thread, () => {
      throw standardFault('deadlock');
    });
  }

  private runTurn(thread: Thread): Exit {
    const stack = thread.stack as Stack;
    if (this.deadline !== Number.POSITIVE_INFINITY && this.isOverdue()) throw standardFault('timeout');
    this.enterStack(stack, thread.local, thread.exception);
    return this.turn(thread, () => stack.guest.resume(thread.pending, this.deadline));
  }

  /** Notes where a thread has got to when guest code stops. */
  private turn(thread: Thread, run: () => Exit): Exit {
    const { memory, state } = this.program;
    this.isInTurn = true;
    try {
      return run();
    } finally {
      this.isInTurn = false;
      thread.stack = this.stacks.find(memory.word(state.stack));
      thread.local = memory.word(state.threadLocal);
      thread.pending = NO_VALUES;
      thread.exception = 0;
    }
  }

  private serve(thread: Thread, exit: Exit): void {
    const { call, args } = exit;
    thread.held = { types: call.params, values: args };
    const service = call.service && (this.host.serviceFor(call.service) ?? SERVICES[call.service]);
    if (service) service(this, thread, exit);
    else if (call.service) throw faultForReason(call.service.replace('fault.', ''));
    else this.askHost(thread, call, () => this.host.callImport(call, args));
  }
}
