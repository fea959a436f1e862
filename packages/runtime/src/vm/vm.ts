import type { CellSymbol, Module, Type } from '@muster/core-ir';
import { FIRST_TYPE_TAG, holdsReferences, OBJECT_HEADER_BYTES, tagFits } from '@muster/core-ir/internal';
import { standardFault } from '../faults/fault.js';
import { Heap, type HeapClient, type HeapOptions } from '../heap/heap.js';
import type { Tracer } from '../heap/tracer.js';
import { Loans } from '../memory/loans.js';
import { ValueMemory } from '../memory/values.js';
import { Deadline } from './deadline.js';
import type { LoadedProgram } from './engine.js';
import { runHeapScript } from './heap-scripts.js';
import type { Host } from './host.js';
import { QuickCalls } from './quick-calls.js';
import { Runner } from './runner.js';
import { Scheduler } from './scheduler.js';
import { Stacks } from './stacks.js';
import { Threads } from './threads.js';

export interface VmOptions extends HeapOptions {
  /** The bytes of each stack. */
  readonly stack?: number | undefined;
  /** The seconds for which each call from the host may run. */
  readonly timeout?: number | undefined;
  /** Decides the order in which threads run. */
  readonly seed?: number | undefined;
}

/** The parts of a running program, and the roots of its heap. Nothing here depends on which engine it is. */
export class Vm implements HeapClient {
  readonly values: ValueMemory;
  readonly loans: Loans;
  readonly heap: Heap;
  readonly stacks: Stacks;
  readonly scheduler: Scheduler;
  readonly threads: Threads;
  readonly runner: Runner;
  readonly quickCalls: QuickCalls;
  /** Lists of objects that the host is still filling in. */
  readonly unfinished = new Set<readonly number[]>();
  private readonly cells: [Type, number][] = [];

  constructor(
    readonly module: Module,
    readonly program: LoadedProgram,
    readonly host: Host,
    options: VmOptions,
  ) {
    this.values = new ValueMemory(program.memory, module);
    this.loans = new Loans(program.memory);
    this.heap = new Heap(module, program.memory, program.state, this, options);
    this.stacks = new Stacks(program, module, this.heap, options.stack);
    this.scheduler = new Scheduler(options.seed ?? 0);
    this.threads = new Threads(this);
    this.runner = new Runner(this, new Deadline(program, options));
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

  traceRoots(tracer: Tracer): void {
    for (const [type, address] of this.cells) tracer.location(type, address);
    this.threads.traceRoots(tracer);
    this.runner.traceRoots(tracer);
    for (const objects of this.unfinished) for (const object of objects) tracer.address(object);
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

  private addCell(cell: CellSymbol): void {
    const address = this.program.addressOf(cell);
    if (address !== undefined && holdsReferences(this.module.types, cell.type))
      this.cells.push([cell.type, address]);
  }
}
