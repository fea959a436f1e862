import {
  type Block,
  type Body,
  type Dominators,
  dominatorsOf,
  type Instruction,
  NO_USE,
  NONE,
  Op,
  ORDERED_FLAGS,
  removeUnreachableBlocks,
  type Type,
  Types,
  type Value,
} from '@muster/core-ir';

interface Variable {
  readonly slot: Value;
  readonly type: Type;
  readonly writtenIn: Block[];
  /** The blocks that read it before they write it. */
  readonly readIn: Block[];
  current: Value;
}

/** The type as which a slot is always loaded and stored, if it has no other use. `void` if it has none at all. */
export function promotableType(body: Body, slot: Value): Type | undefined {
  let type = Types.void;
  for (let use = body.firstUse(slot); use !== NO_USE; use = body.nextUse(use)) {
    const access = body.user(use);
    const op = body.op(access);
    if ((op !== Op.LOAD && op !== Op.STORE) || body.useIndex(use) !== 0) return undefined;
    if (body.hasFlag(access, ORDERED_FLAGS) || body.edgeCount(access) > 0) return undefined;
    if (type !== Types.void && type !== body.typeArgument(access)) return undefined;
    type = body.typeArgument(access);
  }
  return body.types.strong(type);
}

function dominanceFrontiers(dominators: Dominators): Block[][] {
  const { order } = dominators;
  const frontiers = Array.from(order.rank, (): Block[] => []);
  for (const block of order.blocks) {
    for (const from of order.predecessors(block)) {
      for (
        let runner = from;
        runner !== dominators.parent(block) && frontiers[runner].at(-1) !== block;
        runner = dominators.parent(runner)
      ) {
        frontiers[runner].push(block);
      }
    }
  }
  return frontiers;
}

/**
 * Turns slots into SSA values, after Cytron et al. ("Efficiently Computing Static Single Assignment Form"):
 * a variable gets a parameter in each block of its writes' iterated dominance frontier where it is live,
 * and one walk down the dominator tree then gives each load the value that reaches it.
 */
class Promotion {
  private readonly dominators: Dominators;
  /** By block: the variables that it has gained parameters for, in order. */
  private readonly merged: (Variable[] | undefined)[];
  private readonly undo: [Variable, Value][] = [];

  constructor(
    private readonly body: Body,
    private readonly variables: ReadonlyMap<Value, Variable>,
  ) {
    this.dominators = dominatorsOf(body);
    this.merged = new Array(body.blockCount).fill(undefined);
  }

  run(): void {
    const { body, dominators, undo } = this;
    for (const block of dominators.preorder) this.noteAccesses(block);
    this.placeParams();
    const open: [Block, number][] = [];
    for (const block of dominators.preorder) {
      while (open.length > 0 && !dominators.dominates(open[open.length - 1][0], block)) {
        for (const [, length] = open.pop() as [Block, number]; undo.length > length; ) {
          const [variable, value] = undo.pop() as [Variable, Value];
          variable.current = value;
        }
      }
      open.push([block, undo.length]);
      this.rename(block);
    }
    for (const slot of this.variables.keys()) body.remove(slot);
  }

  private variableOf(inst: Instruction): Variable | undefined {
    const { body } = this;
    const op = body.op(inst);
    const isAccess = (op === Op.LOAD || op === Op.STORE) && body.op(body.arg(inst, 0)) === Op.SLOT;
    return isAccess ? this.variables.get(body.arg(inst, 0)) : undefined;
  }

  private noteAccesses(block: Block): void {
    const { body } = this;
    for (let inst = body.first(block); inst !== NONE; inst = body.next(inst)) {
      const variable = this.variableOf(inst);
      if (!variable || variable.writtenIn.at(-1) === block) continue;
      const blocks = body.op(inst) === Op.STORE ? variable.writtenIn : variable.readIn;
      if (blocks.at(-1) !== block) blocks.push(block);
    }
  }

  /** Marks on blocks hold the slot, so that they need no clearing between variables. */
  private placeParams(): void {
    const { body, dominators } = this;
    const frontiers = dominanceFrontiers(dominators);
    const [written, live, visited] = [0, 1, 2].map(() => new Int32Array(body.blockCount));
    for (const variable of this.variables.values()) {
      const { slot, writtenIn, readIn } = variable;
      if (readIn.length === 0) continue;
      for (const block of writtenIn) written[block] = slot;
      const candidates: Block[] = [];
      for (const pending = writtenIn.slice(); pending.length > 0; ) {
        for (const block of frontiers[pending.pop() as Block]) {
          if (visited[block] === slot) continue;
          visited[block] = slot;
          candidates.push(block);
          pending.push(block);
        }
      }
      if (candidates.length > 0) this.markLive(variable, written, live);
      for (const block of candidates) if (live[block] === slot) this.addParam(block, variable);
    }
  }

  private markLive({ slot, readIn }: Variable, written: Int32Array, live: Int32Array): void {
    for (const block of readIn) live[block] = slot;
    for (const pending = readIn.slice(); pending.length > 0; ) {
      for (const from of this.dominators.order.predecessors(pending.pop() as Block)) {
        if (live[from] === slot || written[from] === slot) continue;
        live[from] = slot;
        pending.push(from);
      }
    }
  }

  private addParam(block: Block, variable: Variable): void {
    this.merged[block] ??= [];
    this.merged[block].push(variable);
    this.body.addParam(block, variable.type);
  }

  private set(variable: Variable, value: Value): void {
    this.undo.push([variable, variable.current]);
    variable.current = value;
  }

  private rename(block: Block): void {
    const { body } = this;
    const own = this.merged[block] ?? [];
    const params = body.params(block);
    for (const [index, variable] of own.entries())
      this.set(variable, params[params.length - own.length + index]);
    for (let inst = body.first(block); inst !== NONE; inst = body.next(inst)) {
      const variable = this.variableOf(inst);
      if (!variable) continue;
      if (body.op(inst) === Op.STORE) this.set(variable, body.arg(inst, 1));
      else body.replaceUses(inst, variable.current);
      body.remove(inst);
    }
    for (let index = 0; index < body.successorCount(block); index++) {
      const edge = body.edge(body.last(block), index);
      for (const variable of this.merged[body.target(edge)] ?? []) body.addArg(edge, variable.current);
    }
  }
}

export function promoteSlots(body: Body): boolean {
  const variables = new Map<Value, Variable>();
  for (let slot = 1 as Value; slot < body.nodeCount; slot++) {
    const type = body.op(slot) === Op.SLOT ? promotableType(body, slot) : undefined;
    if (type === undefined) continue;
    // The collector may see a reference that was never set, so that must be null.
    const isPlain = body.types.bits(type) > 0 || type === Types.ptr;
    variables.set(slot, {
      slot,
      type,
      writtenIn: [],
      readIn: [],
      current: isPlain ? body.undefined(type) : body.constant(type, 0),
    });
  }
  if (variables.size === 0) return false;
  removeUnreachableBlocks(body);
  new Promotion(body, variables).run();
  return true;
}
