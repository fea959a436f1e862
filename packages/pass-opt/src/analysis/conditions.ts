import {
  type Block,
  type Body,
  type Dominators,
  isIntComparison,
  NO_USE,
  OPCODES,
  Op,
  type Opcode,
  Outcome,
  swappedComparison,
  type Value,
} from '@muster/core-ir';

const MAX_USES = 24;
const ALL = Outcome.LESS | Outcome.EQUAL | Outcome.GREATER;

/** What the branches on the way to a block say about conditions. */
export class Conditions {
  constructor(
    private readonly body: Body,
    private readonly dominators: Dominators,
  ) {}

  /** The value that a condition must have in a block, if a branch on it decides that. */
  valueIn(block: Block, condition: Value): boolean | undefined {
    const { body } = this;
    let budget = MAX_USES;
    for (let use = body.firstUse(condition); use !== NO_USE && budget-- > 0; use = body.nextUse(use)) {
      const branch = body.user(use);
      for (let index = 0; body.op(branch) === Op.BRANCH2 && index < 2; index++) {
        const edge = body.edge(branch, index);
        if (
          body.onlyIncoming(body.target(edge)) === edge &&
          this.dominators.dominates(body.target(edge), block)
        )
          return index === 0;
      }
    }
    return undefined;
  }

  /** The value of `a op b` in a block, if earlier comparisons of the same two decide it. */
  comparisonIn(block: Block, op: Opcode, a: Value, b: Value): boolean | undefined {
    const { body } = this;
    const wanted = OPCODES[op];
    const variable = body.isConstant(a) ? b : a;
    let possible = ALL;
    let budget = MAX_USES;
    for (let use = body.firstUse(variable); use !== NO_USE && budget-- > 0; use = body.nextUse(use)) {
      const earlier = body.user(use);
      if (!isIntComparison(body.op(earlier))) continue;
      const isSwapped = body.arg(earlier, 0) !== a;
      if (body.arg(earlier, Number(isSwapped)) !== a || body.arg(earlier, Number(!isSwapped)) !== b) continue;
      const holds = this.valueIn(block, earlier);
      if (holds === undefined) continue;
      const known = OPCODES[isSwapped ? swappedComparison(body.op(earlier)) : body.op(earlier)];
      const outcomes = holds ? (known.outcomes as number) : ALL & ~(known.outcomes as number);
      // An order of the other signedness still tells whether the two can be equal.
      const isComparable = known.commutative || wanted.commutative || known.signed === wanted.signed;
      if (isComparable && !wanted.commutative) possible &= outcomes;
      else if (outcomes === Outcome.EQUAL) possible &= outcomes;
      else if (!(outcomes & Outcome.EQUAL)) possible &= ~Outcome.EQUAL;
    }
    if ((possible & (wanted.outcomes as number)) === 0) return false;
    return (possible & ~(wanted.outcomes as number)) === 0 ? true : undefined;
  }
}
