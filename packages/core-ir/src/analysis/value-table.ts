import type { Body } from '../ir/body.js';
import { PROMISE_FLAGS } from '../ir/flags.js';
import { type Instruction, NONE } from '../ir/ids.js';
import { OPCODES } from '../ir/opcodes.js';
import { nextPowerOfTwo } from '../types/data-layout.js';
import type { Dominators } from './dominators.js';

/**
 * Finds an earlier instruction that computes the same as a later one. Offer it instructions without
 * effects, block by block in the dominator tree's preorder. An entry that does not dominate the current
 * block will never do so again, so it is simply overwritten and no scopes are needed.
 */
export class ValueTable {
  private buckets: Int32Array;
  private count = 0;

  constructor(
    private readonly body: Body,
    private readonly dominators: Dominators,
  ) {
    this.buckets = new Int32Array(nextPowerOfTwo(body.nodeCount * 2));
  }

  /** Replaces an instruction by an equal one that dominates it and gives true, or else remembers it. */
  eliminate(inst: Instruction): boolean {
    const { body } = this;
    const bucket = this.bucketOf(inst);
    const known = this.buckets[bucket] as Instruction;
    if (known !== NONE && known !== inst && this.dominators.dominates(body.block(known), body.block(inst))) {
      body.setFlags(known, body.flags(known) & body.flags(inst));
      body.replace(inst, body.results(known));
      return true;
    }
    this.buckets[bucket] = inst;
    if (known === NONE && ++this.count * 2 > this.buckets.length) this.grow();
    return false;
  }

  private grow(): void {
    const old = this.buckets;
    this.buckets = new Int32Array(old.length * 4);
    for (const inst of old) if (inst !== NONE) this.buckets[this.bucketOf(inst as Instruction)] = inst;
  }

  private bucketOf(inst: Instruction): number {
    const { body, buckets } = this;
    let hash = body.op(inst) + Math.imul(body.type(inst), 131) + Math.imul(body.immediate(inst), 8191);
    // A sum, so that the order of a commutative operation's operands does not matter.
    for (let index = body.argCount(inst) - 1; index >= 0; index--) {
      const scattered = Math.imul(body.arg(inst, index), 0x9e3779b1);
      hash = (hash + (scattered ^ (scattered >>> 15))) | 0;
    }
    for (let probe = hash; ; probe = (probe + 1) | 0) {
      const bucket = probe & (buckets.length - 1);
      if (buckets[bucket] === NONE || this.isSame(buckets[bucket] as Instruction, inst)) return bucket;
    }
  }

  private isSame(a: Instruction, b: Instruction): boolean {
    const { body } = this;
    if (body.op(a) !== body.op(b) || body.type(a) !== body.type(b)) return false;
    if (body.immediate(a) !== body.immediate(b) || body.typeArgument(a) !== body.typeArgument(b))
      return false;
    const count = body.argCount(a);
    if (count !== body.argCount(b) || (body.flags(a) ^ body.flags(b)) & ~PROMISE_FLAGS) return false;
    const isCommutative = OPCODES[body.op(a)].commutative;
    if (isCommutative && body.arg(a, 0) === body.arg(b, 1) && body.arg(a, 1) === body.arg(b, 0)) return true;
    for (let index = 0; index < count; index++) if (body.arg(a, index) !== body.arg(b, index)) return false;
    return true;
  }
}
