import { Types } from '../types/type-table.js';
import type { Body } from './body.js';
import { alignFlags, Flag } from './flags.js';
import { appendJump, moveTail } from './flow-edits.js';
import { foldOperation } from './fold.js';
import {
  type Block,
  type Edge,
  ENTRY,
  type Instruction,
  NONE,
  type Position,
  type Type,
  type Value,
} from './ids.js';
import type { Intrinsic } from './intrinsic.js';
import { isDivision, isShift, OPCODES, Op, type Opcode, swappedComparison } from './opcodes.js';
import type { FunctionSymbol } from './symbols.js';

/** A block, or a block with the arguments for it. */
export type Destination = Block | readonly [Block, ...Value[]];

/** Where an edge leads, and with which arguments. */
export function destinationOf(body: Body, edge: Edge): Destination {
  return [body.target(edge), ...body.args(edge)];
}

/**
 * Adds instructions at a place in a body: the tool of passes and front ends. The named operations fold
 * constants and plain identities, so what they give may be an old value; `instruction` never folds.
 */
export class Emitter {
  block: Block = ENTRY;
  /** New instructions go before this one, or at the end of the block if it is `NONE`. */
  before: Instruction = NONE;
  position: Position = 0;

  constructor(
    readonly body: Body,
    /** What a comparison gives, unless that is an `int<1>` or a vector of them. */
    private readonly conditionType?: Type,
  ) {}

  atEnd(block: Block): this {
    this.block = block;
    this.before = NONE;
    return this;
  }

  atStart(block: Block): this {
    this.block = block;
    this.before = this.body.first(block);
    return this;
  }

  /** New instructions take that one's source position. */
  at(inst: Instruction): this {
    this.block = this.body.block(inst);
    this.before = inst;
    this.position = this.body.position(inst);
    return this;
  }

  /** Moves what follows to a new block, which it gives. The emitter stays, and must end the old block. */
  split(): Block {
    const rest = this.body.addBlock();
    moveTail(this.body, this.before, rest);
    this.before = NONE;
    return rest;
  }

  /** Adds an instruction with at most one result and three operands. */
  instruction(op: Opcode, type: Type, a: Value = NONE, b: Value = NONE, c: Value = NONE): Instruction {
    const { body } = this;
    const inst = this.place(body.create(op, type));
    if (c !== NONE) {
      body.setArgs(inst, [a, b, c]);
    } else if (a !== NONE) {
      body.addArg(inst, a);
      if (b !== NONE) body.addArg(inst, b);
    }
    return inst;
  }

  /** Adds an instruction with any number of results and operands. */
  variadic(op: Opcode, results: readonly Type[], args: readonly Value[]): Instruction {
    const inst = this.place(this.body.createWithResults(op, results));
    this.body.setArgs(inst, args);
    return inst;
  }

  /** An integer constant of another value's type. */
  like(value: Value, number: number): Value {
    return this.body.constant(this.body.type(value), number);
  }

  word(number: number): Value {
    return this.body.constant(this.body.module.layout.word, number);
  }

  binary(op: Opcode, a: Value, b: Value, flags = 0): Value {
    const { body } = this;
    if (OPCODES[op].commutative && body.isConstant(a) && !body.isConstant(b)) {
      return this.operation(op, body.type(a), b, a, flags);
    }
    return this.operation(op, body.type(a), a, b, flags);
  }

  /** With a constant on the right. Shifts and divisions are `UNCHECKED`, so it must be a proper one. */
  withConstant(op: Opcode, a: Value, number: number, flags = 0): Value {
    const unchecked = isShift(op) || isDivision(op) ? Flag.UNCHECKED : 0;
    return this.binary(op, a, this.like(a, number), flags | unchecked);
  }

  add(a: Value, b: Value): Value {
    return this.binary(Op.ADD, a, b);
  }

  sub(a: Value, b: Value): Value {
    return this.binary(Op.SUB, a, b);
  }

  mul(a: Value, b: Value): Value {
    return this.binary(Op.MUL, a, b);
  }

  and(a: Value, b: Value): Value {
    return this.binary(Op.AND, a, b);
  }

  or(a: Value, b: Value): Value {
    return this.binary(Op.OR, a, b);
  }

  xor(a: Value, b: Value): Value {
    return this.binary(Op.XOR, a, b);
  }

  not(a: Value): Value {
    return this.withConstant(Op.XOR, a, -1);
  }

  negate(a: Value): Value {
    return this.sub(this.like(a, 0), a);
  }

  compare(op: Opcode, a: Value, b: Value): Value {
    const { body } = this;
    const type = this.conditionType ?? body.types.shapedLike(body.type(a), Types.i1);
    if (body.isConstant(a) && !body.isConstant(b))
      return this.operation(swappedComparison(op), type, b, a, 0);
    return this.operation(op, type, a, b, 0);
  }

  /** A conversion or other operation with one operand. */
  convert(op: Opcode, type: Type, value: Value, flags = 0): Value {
    const { body } = this;
    if (type === body.type(value) && OPCODES[op].form === 'convert') return value;
    const folded = foldOperation(body, op, type, value, value);
    return folded === NONE ? this.flagged(this.instruction(op, type, value), flags) : folded;
  }

  /** Truncates or extends an integer to a type. */
  resize(value: Value, type: Type, isSigned = false): Value {
    const { types } = this.body;
    const narrows = types.bits(types.lane(type)) < types.bits(types.lane(this.body.type(value)));
    const extension = isSigned ? Op.SEXT : Op.ZEXT;
    return this.convert(narrows ? Op.TRUNC : extension, type, value);
  }

  select(condition: Value, ifTrue: Value, ifFalse: Value): Value {
    const { body } = this;
    if (ifTrue === ifFalse) return ifTrue;
    if (body.isSmallConstant(condition)) return body.lowHalf(condition) === 0 ? ifFalse : ifTrue;
    return this.instruction(Op.SELECT, body.type(ifTrue), condition, ifTrue, ifFalse);
  }

  /** A vector with a scalar in every lane. */
  splat(type: Type, scalar: Value): Value {
    const { body } = this;
    if (body.isConstant(scalar)) return body.splat(type, scalar);
    const first = this.instruction(
      Op.INSERTELEMENT,
      type,
      body.undefined(type),
      body.constant(Types.i32, 0),
      scalar,
    );
    const zeros = body.constant(body.types.shapedLike(type, Types.i32), 0);
    return this.instruction(Op.SHUFFLEVECTOR, type, first, body.undefined(type), zeros);
  }

  /** Lanes of two vectors, which the indices count through one after the other. */
  shuffle(first: Value, second: Value, indices: readonly number[]): Value {
    const { body } = this;
    const shaped = (lane: Type): Type => body.types.vector(lane, indices.length);
    const mask = body.aggregate(
      shaped(Types.i32),
      indices.map((index) => body.constant(Types.i32, index)),
    );
    return this.instruction(Op.SHUFFLEVECTOR, shaped(body.types.lane(body.type(first))), first, second, mask);
  }

  lane(vector: Value, index: number): Value {
    const { body } = this;
    return this.instruction(
      Op.EXTRACTELEMENT,
      body.types.lane(body.type(vector)),
      vector,
      body.constant(Types.i32, index),
    );
  }

  /** `base` plus a word-sized number of bytes. The result is a `uptr<void>`, or an `iref<void>` from a reference. */
  ptrAdd(base: Value, offset: Value, flags = 0): Value {
    const { body } = this;
    const baseType = body.type(base);
    if (body.types.isInt(baseType)) return this.add(base, offset);
    const type = this.accessFlags(base) === Flag.PTR ? Types.ptr : Types.iref;
    if (body.isConstantEqual(offset, 0) && body.types.kind(baseType) === body.types.kind(type)) return base;
    if (body.op(base) === Op.SYMBOL && body.isSmallConstant(offset)) {
      const total = body.symbolOffset(base) + body.lowHalf(offset);
      if (total === (total | 0)) return body.address(body.symbol(base), total, type);
    }
    return this.flagged(this.instruction(Op.PTRADD, type, base, offset), flags);
  }

  /** `base` plus a constant that stays inside the object. */
  offset(base: Value, bytes: number): Value {
    return this.ptrAdd(base, this.word(bytes), Flag.INBOUNDS);
  }

  /** Loads through a pointer, or through a reference that is known not to be null. */
  load(type: Type, address: Value, flags = 0): Instruction {
    const inst = this.instruction(Op.LOAD, this.body.types.strong(type), address);
    this.body.setTypeArgument(inst, type);
    return this.flagged(inst, flags | this.accessFlags(address));
  }

  store(address: Value, value: Value, flags = 0): Instruction {
    const inst = this.instruction(Op.STORE, Types.void, address, value);
    this.body.setTypeArgument(inst, this.body.type(value));
    return this.flagged(inst, flags | this.accessFlags(address));
  }

  /** Adds a `SLOT` at the start of the function. */
  slot(size: number, align: number): Value {
    const { body } = this;
    const slot = this.flagged(body.create(Op.SLOT, Types.ptr), alignFlags(align));
    body.setImmediate(slot, size);
    body.insert(slot, ENTRY, body.first(ENTRY));
    return slot;
  }

  /** Calls a function by its own convention. `Body.results` gives what it returns. */
  call(callee: FunctionSymbol, args: readonly Value[]): Instruction {
    const op = callee.convention === 'c' ? Op.CCALL : Op.CALL;
    return this.callValue(op, callee.signature, this.body.address(callee), args);
  }

  callValue(op: Opcode, signature: Type, callee: Value, args: readonly Value[]): Instruction {
    const results = op === Op.TAILCALL ? [] : this.body.types.info(signature).results;
    const call = this.variadic(op, results, [callee, ...args]);
    this.body.setTypeArgument(call, signature);
    return call;
  }

  callIntrinsic(intrinsic: Intrinsic, args: readonly Value[]): Instruction {
    const inst = this.variadic(Op.COMMINST, intrinsic.results, args);
    this.body.setImmediate(inst, intrinsic.id);
    return inst;
  }

  /** Calls an intrinsic whose one type argument is the type of its first operand. */
  intrinsic(name: string, ...args: Value[]): Instruction {
    return this.callIntrinsic(this.body.module.intrinsic(name, { types: [this.body.type(args[0])] }), args);
  }

  /** Ends the block by stopping the program. */
  fault(reason: string): Instruction {
    return this.callIntrinsic(this.body.module.intrinsic('muster.fault', { flags: [reason] }), []);
  }

  jump(target: Block, ...args: Value[]): Instruction {
    return appendJump(this.body, this.block, target, args, this.position);
  }

  branch(condition: Value, ifTrue: Destination, ifFalse: Destination): Instruction {
    return this.leadTo(this.instruction(Op.BRANCH2, Types.void, condition), [ifTrue, ifFalse]);
  }

  /** A branch whose first destination is hardly ever taken. */
  branchRarely(condition: Value, rare: Destination, usual: Destination): Instruction {
    const branch = this.branch(condition, rare, usual);
    this.body.setWeight(this.body.edge(branch, 0), 1);
    this.body.setWeight(this.body.edge(branch, 1), 2000);
    return branch;
  }

  /** Gives an instruction its edges. */
  leadTo(inst: Instruction, destinations: readonly Destination[]): Instruction {
    const { body } = this;
    const targets = destinations.map((each) => (typeof each === 'number' ? each : each[0]));
    body.setEdges(inst, targets);
    for (const [index, each] of destinations.entries()) {
      if (typeof each !== 'number') body.setArgs(body.edge(inst, index), each.slice(1) as Value[]);
    }
    return inst;
  }

  ret(...values: Value[]): Instruction {
    return this.variadic(Op.RET, [], values);
  }

  unreachable(): Instruction {
    return this.instruction(Op.UNREACHABLE, Types.void);
  }

  private operation(op: Opcode, type: Type, a: Value, b: Value, flags: number): Value {
    const folded = foldOperation(this.body, op, type, a, b);
    return folded === NONE ? this.flagged(this.instruction(op, type, a, b), flags) : folded;
  }

  private accessFlags(address: Value): number {
    const kind = this.body.types.kind(this.body.type(address));
    return kind === 'iref' || kind === 'ref' ? Flag.UNCHECKED : Flag.PTR;
  }

  private flagged(inst: Instruction, flags: number): Instruction {
    this.body.setFlags(inst, flags);
    return inst;
  }

  private place(inst: Instruction): Instruction {
    this.body.insert(inst, this.block, this.before);
    this.body.setPosition(inst, this.position);
    return inst;
  }
}
