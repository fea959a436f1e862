import {
  type Block,
  type Body,
  type Instruction,
  isArithmetic,
  NONE,
  Op,
  type Position,
  type Value,
} from '@muster/core-ir';

/** Copies code within a function, or from one function to another. What is not mapped stands for itself. */
export class Cloner {
  readonly values = new Map<Value, Value>();
  readonly blocks = new Map<Block, Block>();

  constructor(
    private readonly from: Body,
    private readonly to: Body,
    private readonly positionOf: (position: Position) => Position = (position) => position,
  ) {}

  value(value: Value): Value {
    const known = this.values.get(value);
    if (known !== undefined || this.from === this.to) return known ?? value;
    const copy = this.constant(value);
    this.values.set(value, copy);
    return copy;
  }

  /** Copies blocks, which must come in an order where definitions precede their uses. */
  copyBlocks(blocks: readonly Block[]): void {
    const { from, to } = this;
    for (const block of blocks) {
      const copy = to.addBlock();
      this.blocks.set(block, copy);
      for (const param of from.params(block)) this.values.set(param, to.addParam(copy, from.type(param)));
      if (from.exceptionParam(block) !== NONE)
        this.values.set(from.exceptionParam(block), to.addExceptionParam(copy));
    }
    for (const block of blocks) this.copyInstructions(block, this.blocks.get(block) as Block);
  }

  /** Appends a block's instructions to another block. */
  copyInstructions(block: Block, into: Block): void {
    const { from } = this;
    for (let inst = from.first(block); inst !== NONE; inst = from.next(inst))
      this.copyEdges(inst, this.copyInstruction(inst, into));
  }

  private copyInstruction(inst: Instruction, into: Block): Instruction {
    const { from, to } = this;
    const count = from.resultCount(inst);
    const copy =
      count < 2
        ? to.create(from.op(inst), from.type(inst))
        : to.createWithResults(
            from.op(inst),
            from.results(inst).map((result) => from.type(result)),
          );
    for (let index = 0; index < count; index++)
      this.values.set(from.result(inst, index), to.result(copy, index));
    for (let index = 0; index < from.argCount(inst); index++)
      to.addArg(copy, this.value(from.arg(inst, index)));
    to.setFlags(copy, from.flags(inst));
    to.setImmediate(copy, from.immediate(inst));
    to.setTypeArgument(copy, from.typeArgument(inst));
    to.setKeptCount(copy, from.keptCount(inst));
    to.setPosition(copy, this.positionOf(from.position(inst)));
    to.insert(copy, into, NONE);
    if (isArithmetic(from.op(inst))) return copy;
    const name = from.instructionNames.get(inst);
    const site = from.sites.get(inst);
    if (name !== undefined) to.instructionNames.set(copy, name);
    if (site !== undefined) to.sites.set(copy, site);
    return copy;
  }

  private copyEdges(inst: Instruction, copy: Instruction): void {
    const { from, to } = this;
    if (from.edgeCount(inst) === 0) return;
    const edges = from.edges(inst);
    to.setEdges(
      copy,
      edges.map((edge) => this.blocks.get(from.target(edge)) ?? from.target(edge)),
    );
    for (const [index, edge] of edges.entries()) {
      to.setArgs(
        to.edge(copy, index),
        from.args(edge).map((arg) => this.value(arg)),
      );
      to.setWeight(to.edge(copy, index), from.weight(edge));
    }
  }

  private constant(value: Value): Value {
    const { from, to } = this;
    const op = from.op(value);
    const type = from.type(value);
    if (op === Op.SYMBOL) return to.address(from.symbol(value), from.symbolOffset(value), type);
    if (op === Op.UNDEF) return to.undefined(type);
    if (op === Op.AGGREGATE)
      return to.aggregate(
        type,
        from.args(value).map((member) => this.value(member)),
      );
    if (op !== Op.CONST) throw new Error(`a value of @${from.owner.name} was used before it was copied`);
    return from.fitsHalves(value)
      ? to.constantFromHalves(type, from.lowHalf(value), from.highHalf(value))
      : to.bigConstant(type, from.signedValue(value));
  }
}
