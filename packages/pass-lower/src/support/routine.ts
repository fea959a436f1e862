import {
  type Body,
  Emitter,
  ENTRY,
  type FunctionSymbol,
  type Module,
  Op,
  Term,
  type Type,
  Types,
  type Value,
} from '@muster/core-ir';

/** Writes a routine from its parameters, and gives its result. */
export type RoutineText = (routine: Routine, ...params: Term[]) => Term;

/** Structured control flow over terms, so that a routine reads like the algorithm. */
export class Routine {
  readonly module: Module;
  private readonly emit: Emitter;

  private constructor(private readonly body: Body) {
    this.module = body.module;
    this.emit = new Emitter(body);
  }

  static define(module: Module, symbol: FunctionSymbol, text: RoutineText): void {
    const routine = new Routine(module.define(symbol));
    const params = routine.body.params(ENTRY).map((param) => routine.term(param));
    routine.return(text(routine, ...params));
  }

  /** The module's routine of that name, which is written if it is not there yet. */
  static shared(
    module: Module,
    name: string,
    params: readonly Type[],
    result: Type,
    text: RoutineText,
  ): FunctionSymbol {
    const signature = module.types.signature(params, [result]);
    const fullName = `muster.support.${name}`;
    const known = module.find(fullName);
    if (known?.kind === 'function' && known.signature === signature) return known;
    const symbol = module.addFunction(module.unusedName(fullName), signature, 'c', {
      linkage: 'internal',
      local: true,
    });
    Routine.define(module, symbol, text);
    return symbol;
  }

  constant(type: Type, value: number | bigint): Term {
    return this.term(this.body.bigConstant(type, BigInt(value)));
  }

  /** Room on the stack. */
  slot(size: number): Term {
    return this.term(this.emit.slot(size, 1));
  }

  call(callee: FunctionSymbol, result: Type, ...args: Term[]): Term {
    const signature = this.body.types.signature(
      args.map(({ type }) => type),
      [result],
    );
    const values = args.map(({ value }) => value);
    return this.term(
      this.emit.callValue(Op.CCALL, signature, this.body.address(callee, 0, Types.ptr), values),
    );
  }

  /** Calls a shared routine. */
  callShared(name: string, result: Type, args: readonly Term[], text: RoutineText): Term {
    const params = args.map(({ type }) => type);
    return this.call(Routine.shared(this.module, name, params, result, text), result, ...args);
  }

  returnIf(condition: Term, result: () => Term): void {
    const [exit, rest] = [this.body.addBlock(), this.body.addBlock()];
    this.emit.branch(condition.value, exit, rest);
    this.emit.atEnd(exit);
    this.return(result());
    this.emit.atEnd(rest);
  }

  /** Gives what `change` computes if the condition holds, and else `unchanged`. */
  updateIf(condition: Term, unchanged: readonly Term[], change: () => Term[]): Term[] {
    const [changing, join] = [this.body.addBlock(), this.body.addBlock()];
    this.emit.branch(condition.value, changing, [join, ...unchanged.map(({ value }) => value)]);
    this.emit.atEnd(changing);
    this.emit.jump(join, ...change().map(({ value }) => value));
    this.emit.atEnd(join);
    return unchanged.map(({ type }) => this.term(this.body.addParam(join, type)));
  }

  /** Replaces the variables by `step` of them while `test` holds, and gives their last values. */
  loop(
    initial: readonly Term[],
    test: (...variables: Term[]) => Term,
    step: (...variables: Term[]) => Term[],
  ): Term[] {
    const { body, emit } = this;
    const [turn, exit] = [body.addBlock(), body.addBlock()];
    const [inside, outside] = [turn, exit].map((block) =>
      initial.map(({ type }) => this.term(body.addParam(block, type))),
    );
    const decide = (variables: readonly Term[]): void => {
      const values = variables.map(({ value }) => value);
      emit.branch(test(...variables).value, [turn, ...values], [exit, ...values]);
    };
    decide(initial);
    emit.atEnd(turn);
    decide(step(...inside));
    emit.atEnd(exit);
    return outside;
  }

  /** A float result may be given as its pattern. */
  private return(result: Term): void {
    const [type] = this.body.types.info(this.body.owner.signature).results;
    this.emit.ret(result.cast(Op.BITCAST, type).value);
  }

  private term(value: Value): Term {
    return new Term(this.emit, value);
  }
}
