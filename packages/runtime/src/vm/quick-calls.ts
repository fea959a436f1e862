import type { FunctionSymbol } from '@muster/core-ir';
import { StackState } from '@muster/core-ir/internal';
import type { GuestValue } from '../memory/values.js';
import type { QuickEntry } from './engine.js';
import type { Stack } from './stacks.js';
import type { Vm } from './vm.js';

/** With these, a call could leave something behind that the next one on its stack would see. */
const LASTING_INTRINSICS = ['uvm.current_stack', 'uvm.set_threadlocal'];

/**
 * Calls from the host that make no thread. They run on one spare stack, which stays set up for the function
 * that was called last until any other guest code runs.
 */
export class QuickCalls {
  /** It is no root, so a collection frees it. */
  private spare: Stack | undefined;
  private prepared: QuickEntry | undefined;

  constructor(
    private readonly vm: Vm,
    private readonly hasDeadline: boolean,
  ) {}

  /** Undefined for a function that always needs a thread. */
  entryOf(callee: FunctionSymbol): QuickEntry | undefined {
    const { scope, intrinsics } = this.vm.module;
    const lasts = intrinsics.some(({ definition }) => LASTING_INTRINSICS.includes(definition.name));
    return scope.isOpen || lasts || this.hasDeadline ? undefined : this.vm.program.quickEntry?.(callee);
  }

  /** Whether the entry can run now. If only a stack is lacking, it can the next time. */
  isReady(entry: QuickEntry): boolean {
    return this.prepared === entry || this.prepare(entry);
  }

  /** Gives a thread to a call that has come to need the host. Gives its results, or null if the thread exited. */
  finish(entry: QuickEntry): readonly GuestValue[] | null {
    const stack = this.spare as Stack;
    this.dropStack();
    return this.vm.runner.adoptCall(stack, () => entry.exit());
  }

  /** Other guest code is about to run. */
  unprepare(): void {
    this.prepared = undefined;
  }

  dropStack(): void {
    this.spare = undefined;
    this.unprepare();
  }

  private prepare(entry: QuickEntry): boolean {
    const { vm, spare } = this;
    if (!vm.runner.isIdle) return false;
    if (!spare) {
      this.spare = vm.runner.entryStack(entry.callee);
      vm.stacks.setState(this.spare, StackState.RUNNING);
      return false;
    }
    vm.runner.enterStack(spare, 0, 0);
    entry.prepare(spare.record, spare.start + spare.pool.size);
    this.prepared = entry;
    return true;
  }
}
