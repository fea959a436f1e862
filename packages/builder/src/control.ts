import { type Body, type Instruction, Op, type Value } from '@muster/core-ir';
import type { Join } from './flow.js';
import { MemoryBuilder } from './memory.js';
import { type BuildContext, type Computed, type Declared, hasType, type Operand } from './operands.js';
import { anyRef, bool, codeOf, f64, i32, i64, ptr, type ValueType } from './value-types.js';

type Block = () => unknown;

interface Loop {
  /** None while the loop's `step` is built. */
  next: Join | undefined;
  readonly exit: Join;
}

/** The type that C gives one of a variadic function's unnamed arguments. */
function promotedType(operand: Operand): ValueType {
  if (hasType(operand)) {
    const { kind, bits = 0 } = operand.type;
    if (kind === 'float') return f64;
    return kind === 'int' && bits < 32 ? i32 : operand.type;
  }
  if (typeof operand === 'bigint') return i64;
  if (typeof operand === 'string' || operand === null) return ptr;
  return typeof operand === 'number' && !Number.isInteger(operand) ? f64 : i32;
}

/** Branches, loops, calls and exceptions. Each callback builds the code of one branch, once. */
export class ControlBuilder extends MemoryBuilder {
  private readonly loops: Loop[] = [];

  constructor(
    body: Body,
    context: BuildContext,
    private readonly results: readonly ValueType[],
  ) {
    super(body, context);
  }

  if(condition: Operand, then: Block, otherwise?: Block): void {
    const { flow } = this;
    const [yes, no, done] = [flow.newJoin(), flow.newJoin(), flow.newJoin()];
    flow.branch(this.valueOf(condition, bool), yes, no);
    this.buildBranch(yes, then, done);
    this.buildBranch(no, otherwise, done);
    flow.enter(done);
  }

  /** As `select`, but only the side that is chosen runs. The first side must have a type. */
  choose(condition: Operand, ifTrue: () => Computed, ifFalse: () => Operand): Computed {
    const result = this.flow.newVariable();
    let type = bool;
    const first = (): void => {
      const value = ifTrue();
      type = this.commonType(value);
      this.flow.write(result, this.valueOf(value, type));
    };
    this.if(condition, first, () => this.flow.write(result, this.valueOf(ifFalse(), type)));
    return this.computed(type, this.flow.read(result) || this.zero(type));
  }

  /** Repeats until `break` or `return`. `step` runs after each turn, and after `continue`. */
  loop(turn: Block, step?: Block): void {
    const { flow } = this;
    const header = flow.enterLoop();
    const next = flow.newJoin();
    const loop: Loop = { next, exit: flow.newJoin() };
    this.loops.push(loop);
    turn();
    flow.jump(next);
    flow.enter(next);
    loop.next = undefined;
    step?.();
    this.loops.pop();
    flow.repeat(header);
    flow.enter(loop.exit);
  }

  while(condition: () => Operand, turn: Block, step?: Block): void {
    this.loop(() => this.if(condition(), turn, () => this.break()), step);
  }

  /** From `start` up to but not including `end`. With literals alone, the counter is an `i32`. */
  forRange(start: Operand, end: Operand, turn: (index: Computed) => unknown): void {
    const counter = this.variable([start, end].find(hasType)?.type ?? i32, start);
    this.while(
      () => this.lt(counter.get(), end),
      () => turn(counter.get()),
      () => counter.set(this.add(counter.get(), 1)),
    );
  }

  break(): void {
    this.flow.jump(this.innermostLoop('break').exit);
  }

  continue(): void {
    const { next } = this.innermostLoop('continue');
    if (!next) throw this.misuse("continue is in a loop's step");
    this.flow.jump(next);
  }

  return(...values: Operand[]): void {
    this.emit.ret(...this.valuesOf(values, this.results, 'return'));
    this.flow.stop();
  }

  /** Calls a function of the program, a `funcref` or a closure, and gives its first result. */
  call(callee: Computed | Declared, ...args: Operand[]): Computed {
    return this.callForAll(callee, ...args)[0];
  }

  callForAll(callee: Computed | Declared, ...args: Operand[]): Computed[] {
    const call = this.catchable(
      this.buildCall(callee.type.kind === 'ufuncptr' ? Op.CCALL : Op.CALL, callee, args),
    );
    return this.resultsOf(call, (codeOf(callee.type) ?? callee.type).element?.results ?? []);
  }

  /** Returns what the callee returns, without keeping this frame. */
  tailCall(callee: Computed | Declared, ...args: Operand[]): void {
    if (this.handlers.length > 0) throw this.misuse('a tail call would leave the enclosing try');
    this.buildCall(Op.TAILCALL, callee, args);
    this.flow.stop();
  }

  throw(exception: Operand): void {
    const value = this.valueOf(exception, anyRef);
    if (this.handlers.length > 0) {
      this.jumpToHandler(value);
      return;
    }
    this.typed(Op.THROW, [], [value]);
    this.flow.stop();
  }

  /** The handler gets what was thrown; or null if an operation in the block itself failed. */
  try(block: Block, handler: (exception: Computed) => unknown): void {
    this.buildTry(block, handler, true);
  }

  protected buildTry(block: Block, handler: (exception: Computed) => unknown, takesFailures: boolean): void {
    const { flow } = this;
    const [join, done] = [flow.newJoin(), flow.newJoin()];
    const exception = flow.newVariable();
    this.handlers.push({ join, exception, takesFailures });
    block();
    this.handlers.pop();
    flow.jump(done);
    this.buildBranch(
      join,
      () => handler(this.computed(anyRef, flow.read(exception) || this.zero(anyRef))),
      done,
    );
    flow.enter(done);
  }

  /** Stops at the host's `onTrap`, which sees these values and gives the results. */
  trap(name: string, results: readonly ValueType[], ...keepAlives: Computed[]): Computed[] {
    const trap = this.typed(Op.TRAP, this.context.types.all(results), []);
    for (const each of keepAlives) this.body.keepAlive(trap, this.valueOf(each, each.type));
    this.body.instructionNames.set(trap, name);
    return this.resultsOf(this.catchable(trap), results);
  }

  /** Completes the function. One without results may simply run off its end. */
  protected finish(): void {
    if (this.flow.isReachable && this.results.length > 0)
      throw this.misuse('some path ends without a return');
    if (this.flow.isReachable) this.emit.ret();
    this.flow.finish();
  }

  protected resultsOf(inst: Instruction, types: readonly ValueType[]): Computed[] {
    return types.map((type, index) => this.computed(type, this.body.result(inst, index)));
  }

  private buildBranch(start: Join, build: Block | undefined, done: Join): void {
    this.flow.enter(start);
    build?.();
    this.flow.jump(done);
  }

  private innermostLoop(what: string): Loop {
    const loop = this.loops.at(-1);
    if (!loop) throw this.misuse(`${what} is outside any loop`);
    return loop;
  }

  private buildCall(op: typeof Op.CALL, callee: Computed | Declared, args: readonly Operand[]): Instruction {
    const { types } = this.body;
    const closureParams = codeOf(callee.type)?.element?.params?.slice(1);
    if (closureParams && 'value' in callee) {
      // Checked here, where the count leaves out the closure itself.
      const values = this.valuesOf(args, closureParams, 'the closure');
      const typed = values.map((value, index) => this.computed(closureParams[index], value));
      return this.buildCall(op, this.get(callee, 'code'), [callee, ...typed]);
    }
    const { params, results = [] } = callee.type.element ?? {};
    if (!params) throw this.misuse(`cannot call ${this.describe(callee.type)}`);
    const target: Value = this.valueOf(callee, callee.type.kind === 'ufuncptr' ? ptr : callee.type);
    const { fixedCount } = types.info(types.info(this.body.type(target)).element);
    const passed = fixedCount < 0 ? params : [...params, ...args.slice(params.length).map(promotedType)];
    const signature = types.signature(this.context.types.all(passed), this.context.types.all(results), {
      fixedCount,
    });
    const promoted = args.map((arg, index) => {
      const isUnnamed = fixedCount >= 0 && index >= params.length;
      const widens = isUnnamed && hasType(arg) && 'value' in arg && arg.type !== passed[index];
      return widens ? this.convert(arg, passed[index]) : arg;
    });
    const values = this.valuesOf(promoted, passed, 'name' in callee ? callee.name : 'the callee');
    this.catchNull(target);
    return this.emit.callValue(op, signature, target, values);
  }
}
