import {
  type Block,
  type Body,
  type Edge,
  ENTRY,
  foldOperation,
  type Instruction,
  NO_USE,
  NONE,
  OPCODES,
  Op,
  type Value,
} from '@muster/core-ir';
import { edgeTaken } from './clean-flow.js';

/** No executed path has given the value yet. */
const UNSEEN = NONE;
const VARIES = -1 as Value;

/**
 * Sparse conditional constant propagation (Wegman and Zadeck): values are taken to be constant, and edges
 * never taken, until something shows otherwise. So it finds what stays constant around a loop. Each value
 * changes at most twice.
 */
class Propagation {
  /** By value: `UNSEEN`, a constant or `VARIES`. */
  private readonly states: Int32Array;
  private readonly isTaken: Uint8Array;
  private readonly isReached: Uint8Array;
  private readonly blocks: Block[] = [ENTRY];
  private readonly changed: Value[] = [];

  constructor(private readonly body: Body) {
    this.states = new Int32Array(body.nodeCount);
    this.isTaken = new Uint8Array(body.nodeCount);
    this.isReached = new Uint8Array(body.blockCount);
  }

  run(): boolean {
    const { body, blocks, changed, states } = this;
    this.isReached[ENTRY] = 1;
    for (const param of body.params(ENTRY)) states[param] = VARIES;
    while (blocks.length > 0 || changed.length > 0) {
      if (changed.length > 0) this.visitUsers(changed.pop() as Value);
      else this.visitBlock(blocks.pop() as Block);
    }
    let found = false;
    for (let value = 1 as Value; value < states.length; value++) {
      if (states[value] <= UNSEEN || !body.hasUses(value)) continue;
      body.replaceUses(value, states[value] as Value);
      found = true;
    }
    return found;
  }

  private stateOf(value: Value): Value {
    if (this.body.op(value) === Op.UNDEF) return VARIES;
    return this.body.isConstant(value) ? value : (this.states[value] as Value);
  }

  private meet(value: Value, state: Value): void {
    const old = this.states[value];
    if (state === UNSEEN || state === old || old === VARIES) return;
    this.states[value] = old === UNSEEN ? state : VARIES;
    this.changed.push(value);
  }

  private visitBlock(block: Block): void {
    const { body } = this;
    if (body.exceptionParam(block) !== NONE) this.meet(body.exceptionParam(block), VARIES);
    for (let inst = body.first(block); inst !== NONE; inst = body.next(inst)) this.visit(inst);
  }

  private visitUsers(value: Value): void {
    const { body } = this;
    for (let use = body.firstUse(value); use !== NO_USE; use = body.nextUse(use)) {
      const user = body.user(use);
      if (body.op(user) !== Op.EDGE) {
        if (this.isReached[body.block(user)]) this.visit(user);
      } else if (this.isTaken[user]) {
        this.meet(body.params(body.target(user as number as Edge))[body.useIndex(use)], this.stateOf(value));
      }
    }
  }

  private take(edge: Edge): void {
    const { body } = this;
    if (this.isTaken[edge]) return;
    const target = body.target(edge);
    this.isTaken[edge] = 1;
    for (const [index, param] of body.params(target).entries())
      this.meet(param, this.stateOf(body.arg(edge, index)));
    if (!this.isReached[target]) this.blocks.push(target);
    this.isReached[target] = 1;
  }

  private visit(inst: Instruction): void {
    const { body } = this;
    const op = body.op(inst);
    if (OPCODES[op].evaluate && body.edgeCount(inst) === 0) this.meet(inst, this.evaluate(inst));
    else
      for (let index = body.resultCount(inst) - 1; index >= 0; index--)
        this.meet(body.result(inst, index), VARIES);
    if (body.edgeCount(inst) === 0) return;
    const tested = op === Op.BRANCH2 || op === Op.SWITCH ? this.stateOf(body.arg(inst, 0)) : VARIES;
    if (tested === UNSEEN) return;
    if (tested !== VARIES && body.op(tested) === Op.CONST) this.take(edgeTaken(body, inst, tested));
    else for (let index = 0; index < body.edgeCount(inst); index++) this.take(body.edge(inst, index));
  }

  private evaluate(inst: Instruction): Value {
    const { body } = this;
    const a = this.stateOf(body.arg(inst, 0));
    const b = this.stateOf(body.arg(inst, body.argCount(inst) - 1));
    if (a === VARIES || b === VARIES) return VARIES;
    if (a === UNSEEN || b === UNSEEN) return UNSEEN;
    return foldOperation(body, body.op(inst), body.type(inst), a, b) || VARIES;
  }
}

export function propagateConstants(body: Body): boolean {
  return new Propagation(body).run();
}
