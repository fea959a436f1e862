/**
 * Structured control flow, and the SSA form of variables under it. The builder always knows each variable's
 * current value. Where paths join, the new block gets a parameter for each variable on which they disagree.
 * A loop's header gets one for every variable, and those that the loop never changes go at the end.
 */
import {
  type Block,
  type Body,
  type Edge,
  Emitter,
  type Instruction,
  NONE,
  removeUnreachableBlocks,
  type Value,
} from '@muster/core-ir';

/** By variable; `NONE` where one does not exist on every path. */
type Values = Value[];

/** A place that has not been reached yet, and the jumps to it so far. */
export interface Join {
  readonly block: Block;
  readonly arrivals: { readonly edge: Edge; readonly values: Values }[];
}

export interface LoopHeader {
  readonly block: Block;
  readonly variables: readonly number[];
}

export class Flow {
  readonly emit: Emitter;
  /** False after a jump or a return. What is built then is dropped. */
  isReachable = true;
  private values: Values = [];
  private variableCount = 0;
  private readonly headers: Block[] = [];

  constructor(readonly body: Body) {
    this.emit = new Emitter(body);
  }

  newVariable(): number {
    return this.variableCount++;
  }

  read(variable: number): Value {
    return this.values[variable] ?? NONE;
  }

  write(variable: number, value: Value): void {
    this.values[variable] = value;
  }

  newJoin(): Join {
    return { block: this.body.addBlock(), arrivals: [] };
  }

  /** Gives the instruction that ends the current block its destinations. */
  lead(inst: Instruction, joins: readonly Join[]): void {
    this.body.setEdges(
      inst,
      joins.map(({ block }) => block),
    );
    const values = this.values.slice();
    if (this.isReachable)
      for (const [index, { arrivals }] of joins.entries())
        arrivals.push({ edge: this.body.edge(inst, index), values });
    this.stop();
  }

  jump(join: Join): void {
    this.lead(this.emit.jump(join.block), [join]);
  }

  branch(condition: Value, ifTrue: Join, ifFalse: Join): void {
    this.lead(this.emit.branch(condition, ifTrue.block, ifFalse.block), [ifTrue, ifFalse]);
  }

  /** Follows an instruction that never continues. */
  stop(): void {
    this.emit.atEnd(this.body.addBlock());
    this.isReachable = false;
  }

  /** Goes on at a join, once every jump to it has been made. */
  enter({ block, arrivals }: Join): void {
    this.emit.atEnd(block);
    this.isReachable = arrivals.length > 0;
    if (!this.isReachable) return;
    this.values = Array.from(arrivals[0].values, (first = NONE, variable) => {
      if (arrivals.some(({ values }) => !values[variable])) return NONE;
      if (arrivals.every(({ values }) => values[variable] === first)) return first;
      for (const { edge, values } of arrivals) this.body.addArg(edge, values[variable]);
      return this.body.addParam(block, this.body.type(first));
    });
  }

  enterLoop(): LoopHeader {
    const { body, values } = this;
    const header = {
      block: body.addBlock(),
      variables: [...values.keys()].filter((variable) => values[variable]),
    };
    this.emit.jump(header.block, ...header.variables.map((variable) => values[variable]));
    for (const variable of header.variables)
      values[variable] = body.addParam(header.block, body.type(values[variable]));
    this.emit.atEnd(header.block);
    this.headers.push(header.block);
    return header;
  }

  repeat({ block, variables }: LoopHeader): void {
    if (this.isReachable) this.emit.jump(block, ...variables.map((variable) => this.values[variable]));
    this.stop();
  }

  /** Inner loops first, since an outer loop's parameter is idle only once theirs are gone. */
  finish(): void {
    const { body } = this;
    removeUnreachableBlocks(body);
    for (const header of this.headers.reverse().filter((block) => body.hasBlock(block))) {
      const edges = body.incoming(header);
      body.filterParams(header, (param) => {
        const sources = new Set(
          edges.map((edge) => body.arg(edge, body.immediate(param))).filter((arg) => arg !== param),
        );
        if (sources.size === 1) body.replaceUses(param, [...sources][0]);
        return sources.size !== 1;
      });
    }
  }
}
