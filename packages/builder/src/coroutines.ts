import { Flag, type Instruction, Op, type Value } from '@muster/core-ir';
import { ControlBuilder } from './control.js';
import type { Computed, Declared, Operand } from './operands.js';
import { stackref, type ValueType } from './value-types.js';

/**
 * Each coroutine has a stack of its own, and an object through which it and whoever resumes it find each other.
 * Its function takes that object first.
 */
export class CoroutineBuilder extends ControlBuilder {
  private ownCoroutine: Computed | undefined;

  /** The coroutine that is being built. Functions that it calls can yield from it too. */
  get self(): Computed {
    if (!this.ownCoroutine) throw this.misuse('this is not a coroutine; pass one to f.yield');
    return this.ownCoroutine;
  }

  /** Makes a coroutine, which does nothing until it is resumed. */
  start(coroutine: Declared, ...args: Operand[]): Computed {
    const { body } = this;
    const signature = coroutine.type.element as ValueType;
    const [own, ...params] = signature.params ?? [];
    if (!own?.element?.fields?.resumer) throw this.misuse(`${coroutine.name} is not a coroutine`);
    const values = this.valuesOf(args, params, coroutine.name);
    const newStack = body.module.intrinsic('uvm.new_stack', { signatures: [this.irType(signature)] });
    const stack = this.computed(
      stackref,
      this.catchable(this.emit.callIntrinsic(newStack, [this.valueOf(coroutine, coroutine.type)])),
    );
    const object = this.new(own.element, { stack, resumer: this.currentStack() });
    this.swap(stack, [object.value, ...values]);
    return object;
  }

  /** Runs a coroutine to its next `yield`, or its end. What it throws is thrown here. */
  resume(coroutine: Computed): { readonly done: Computed; readonly value: Computed } {
    this.if(this.not(this.get(coroutine, 'done')), () => {
      this.set(coroutine, 'resumer', this.currentStack());
      this.catchable(this.swap(this.get(coroutine, 'stack'), []));
    });
    return { done: this.get(coroutine, 'done'), value: this.get(coroutine, 'value') };
  }

  yield(value: Operand, coroutine: Computed = this.self): void {
    this.set(coroutine, 'value', value);
    this.swap(this.get(coroutine, 'resumer'), []);
  }

  /** Loops over all that a coroutine yields. */
  forEach(coroutine: Computed, turn: (value: Computed) => unknown): void {
    this.loop(() => {
      const { done, value } = this.resume(coroutine);
      this.if(done, () => this.break());
      turn(value);
    });
  }

  override return(...values: Operand[]): void {
    if (!this.ownCoroutine) super.return(...values);
    else this.leave(this.valuesOf(values, [], 'return in a coroutine'), 0);
  }

  protected buildCoroutine(own: Computed, build: () => unknown): void {
    this.ownCoroutine = own;
    this.swap(this.get(own, 'resumer'), []);
    const passOn = (exception: Computed): void => this.leave([exception.value], Flag.THROW_EXC);
    this.buildTry(build, passOn, false);
    this.leave([], 0);
  }

  private leave(values: readonly Value[], flags: number): void {
    this.set(this.self, 'done', true);
    this.swap(this.get(this.self, 'resumer'), values, Flag.KILL_OLD | flags);
    this.flow.stop();
  }

  private currentStack(): Computed {
    return this.computed(
      stackref,
      this.emit.callIntrinsic(this.body.module.intrinsic('uvm.current_stack'), []),
    );
  }

  private swap(stack: Computed, values: readonly Value[], flags: number = 0): Instruction {
    return this.typed(Op.SWAPSTACK, [], [this.valueOf(stack, stackref), ...values], 0, flags);
  }
}
