import { type ServiceName, Types } from '@muster/core-ir';
import { GuestFault } from '../../../runtime/src/faults/fault.js';
import type { Tracer } from '../../../runtime/src/heap/tracer.js';
import { Bridge, type BridgeOptions } from '../../../runtime/src/host/bridge.js';
import type { GuestValue, TypedValues } from '../../../runtime/src/memory/values.js';
import { type CodeOptions, LoadedCode } from '../../../runtime/src/open/loaded-code.js';
import type { Engine, Exit, LoadedProgram, LoadRequest } from '../../../runtime/src/vm/engine.js';
import type { TrapRequest } from '../../../runtime/src/vm/host.js';
import { SERVICES, type Service } from '../../../runtime/src/vm/services.js';
import type { Stack } from '../../../runtime/src/vm/stacks.js';
import type { Thread } from '../../../runtime/src/vm/thread.js';
import type { MuIRBuilder } from '../builder/ir-builder.js';
import { Cursors } from './cursors.js';
import { clientService } from '../ir/instructions.js';
import { isAnonymous } from './names.js';

/** It must bind the thread to a stack again, or end it. Until then nothing else keeps `stack` alive. */
export type TrapHandler = (thread: Thread, stack: Stack, watchpoint: number) => void;

/** What a stack is resumed with. */
export type Resumption = TypedValues | { readonly exception: number };

type Manner = Pick<CodeOptions, 'linksForeignCode' | 'isLazy'>;

export interface RootSource {
  traceRoots(tracer: Tracer): void;
}

/** The host of an open program. The client API and the instructions that mirror it are both written over this. */
export class Client extends Bridge {
  readonly code: LoadedCode;
  readonly cursors: Cursors;
  readonly rootSources = new Set<RootSource>();
  /** The builders that IR has made, by the numbers that `irbuilderref`s hold. */
  readonly builders: (MuIRBuilder | undefined)[] = [undefined];
  /** Its one element becomes 1 whenever a method fails. */
  readonly errorFlag: Int32Array = new Int32Array(1);
  isClosed = false;
  private trapping: { readonly handler: TrapHandler; readonly userdata: number } | undefined;
  private readonly services = new Map<ServiceName, Service | undefined>([
    ['trap', (_vm, thread, exit) => this.serveTrap(thread, exit)],
    ['compile', (_vm, thread, exit) => this.serveCompile(thread, exit)],
  ]);
  /** Threads that start with an exception, which only a running VM can throw. */
  private readonly throwing: Thread[] = [];

  constructor(request: LoadRequest, program: LoadedProgram, options: BridgeOptions, manner: Manner) {
    const { compiler, machine, module, isBound } = request;
    super(module, machine, program, options);
    const isImport = (name: string): boolean => Object.hasOwn(options.imports ?? {}, name);
    this.code = new LoadedCode(this.vm, { compiler, machine, isBound, isImport, ...manner });
    this.cursors = new Cursors(this.vm, this.code);
  }

  /** `userdata` is an object that the handler needs. */
  setTrapHandler(handler: TrapHandler | undefined, userdata: number = 0): void {
    this.trapping = handler && { handler, userdata };
  }

  newStack(funcref: number): Stack {
    const stack = this.vm.stacks.create(this.code.stackFunction(funcref), 'guest');
    if (!stack) throw new GuestFault('out-of-memory', 'out of memory: there is no room for another stack');
    return stack;
  }

  /** The stack of that record, if it can be resumed so. */
  readyStack(record: number, resumption: Resumption, verb: string): Stack {
    return this.vm.stacks.idle(record, verb, 'types' in resumption ? resumption.types : undefined);
  }

  resume(thread: Thread, stack: Stack, resumption: Resumption): void {
    this.vm.threads.bind(thread, stack);
    if ('types' in resumption) {
      this.vm.threads.resumeWith(thread, resumption.types, resumption.values);
      return;
    }
    thread.exception = resumption.exception;
    this.throwing.push(thread);
  }

  override betweenTurns(): void {
    const { vm, throwing } = this;
    super.betweenTurns();
    while (vm.runner.isRunning && throwing.length > 0) {
      const thread = throwing.pop() as Thread;
      vm.threads.guarded(thread, () => vm.threads.raise(thread, thread.exception));
    }
  }

  override serviceFor(name: ServiceName): Service | undefined {
    if (!this.services.has(name)) this.services.set(name, clientService(this, name));
    return this.services.get(name);
  }

  override currentVersion(funcref: number): number {
    return this.code.versionAt(funcref) ? this.code.stackFunction(funcref).entry : funcref;
  }

  override functionName(codeName: string): string {
    return this.code.functionName(codeName);
  }

  override trap(request: TrapRequest): readonly GuestValue[] {
    return super.trap(isAnonymous(request.name ?? '') ? { ...request, name: undefined } : request);
  }

  override traceRoots(tracer: Tracer): void {
    super.traceRoots(tracer);
    tracer.address(this.trapping?.userdata ?? 0);
    for (const record of this.cursors.records()) tracer.address(record);
    for (const source of this.rootSources) source.traceRoots(tracer);
  }

  private serveCompile(thread: Thread, { args }: Exit): void {
    this.code.complete(Number(args[0]));
    this.vm.threads.resumeWith(thread, [], []);
  }

  private serveTrap(thread: Thread, exit: Exit): void {
    const { vm, code, trapping } = this;
    const stack = thread.stack as Stack;
    const [frame] = stack.guest.frames();
    if (!trapping) {
      const version = code.versionOf(frame);
      if (version && version.key === undefined)
        throw new GuestFault('trap', `@${version.of.name} has no definition, and there is no trap handler`);
      SERVICES.trap?.(vm, thread, exit);
      return;
    }
    if (thread.object === 0) vm.threads.giveObject(thread, vm.allocate(Types.void));
    vm.stacks.setState(stack, exit.call.readyState);
    thread.stack = undefined;
    vm.scheduler.yield();
    trapping.handler(thread, stack, code.placeOf(frame)?.watchpoint ?? 0);
  }
}

/** Starts an open program that holds nothing yet. `request.module` must be empty. */
export function openProgram(
  engine: Engine,
  request: LoadRequest,
  options: BridgeOptions,
  manner: Manner,
): Client {
  request.module.scope.isOpen = true;
  return new Client(request, engine.load(request), options, manner);
}
