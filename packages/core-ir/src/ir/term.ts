import { Types } from '../types/type-table.js';
import type { Emitter } from './emitter.js';
import { alignFlags, Flag } from './flags.js';
import type { Type, Value } from './ids.js';
import { Op, type Opcode } from './opcodes.js';

/** A number stands for a constant of the other operand's type. */
type Operand = Term | number | bigint;

/**
 * A value with its emitter, so that a lowering reads like its formula. Operations are
 * `UNCHECKED`, and unsigned unless named so.
 */
export class Term {
  constructor(
    private readonly emit: Emitter,
    readonly value: Value,
  ) {}

  get type(): Type {
    return this.emit.body.type(this.value);
  }

  /** Of each lane, for a vector. */
  get bits(): number {
    const { body } = this.emit;
    return body.widthOf(body.types.lane(this.type));
  }

  /** An operand as a term of this one's type. */
  like(operand: Operand): Term {
    if (operand instanceof Term) return operand;
    return this.with(this.emit.body.bigConstant(this.type, BigInt(operand)));
  }

  operate(op: Opcode, right: Operand, flags = 0): Term {
    return this.with(this.emit.binary(op, this.value, this.like(right).value, flags));
  }

  plus(right: Operand): Term {
    return this.operate(Op.ADD, right);
  }

  minus(right: Operand): Term {
    return this.operate(Op.SUB, right);
  }

  negated(): Term {
    return this.like(0).minus(this);
  }

  times(right: Operand): Term {
    return this.operate(Op.MUL, right);
  }

  over(right: Operand): Term {
    return this.operate(Op.UDIV, right, Flag.UNCHECKED);
  }

  modulo(right: Operand): Term {
    return this.operate(Op.UREM, right, Flag.UNCHECKED);
  }

  and(right: Operand): Term {
    return this.operate(Op.AND, right);
  }

  or(right: Operand): Term {
    return this.operate(Op.OR, right);
  }

  xor(right: Operand): Term {
    return this.operate(Op.XOR, right);
  }

  /** A shift's count may have any integer type. */
  shl(count: Operand): Term {
    return this.operate(Op.SHL, this.like(count).to(this.type), Flag.UNCHECKED);
  }

  shr(count: Operand): Term {
    return this.operate(Op.LSHR, this.like(count).to(this.type), Flag.UNCHECKED);
  }

  signedShr(count: Operand): Term {
    return this.operate(Op.ASHR, this.like(count).to(this.type), Flag.UNCHECKED);
  }

  /** All ones if the top bit is set, else zero. */
  signMask(): Term {
    return this.signedShr(this.bits - 1);
  }

  /** Negated where `mask` is all ones. */
  negatedIf(mask: Term): Term {
    return this.xor(mask).minus(mask);
  }

  /** As an `int<32>`. */
  leadingZeros(): Term {
    return this.apply('muster.ctlz').to(Types.i32);
  }

  compare(op: Opcode, right: Operand): Term {
    return this.with(this.emit.compare(op, this.value, this.like(right).value));
  }

  equals(right: Operand): Term {
    return this.compare(Op.EQ, right);
  }

  differs(right: Operand): Term {
    return this.compare(Op.NE, right);
  }

  below(right: Operand): Term {
    return this.compare(Op.ULT, right);
  }

  above(right: Operand): Term {
    return this.compare(Op.UGT, right);
  }

  atLeast(right: Operand): Term {
    return this.compare(Op.UGE, right);
  }

  signedBelow(right: Operand): Term {
    return this.compare(Op.SLT, right);
  }

  /** Chooses by this condition. */
  pick(ifTrue: Term, ifFalse: Operand): Term {
    return this.with(this.emit.select(this.value, ifTrue.value, ifTrue.like(ifFalse).value));
  }

  /** Truncated or zero-extended. */
  to(type: Type): Term {
    return this.with(this.emit.resize(this.value, type));
  }

  cast(op: Opcode, type: Type): Term {
    return this.with(this.emit.convert(op, type, this.value));
  }

  /** Applies an intrinsic whose type argument is this term's type. */
  apply(name: string, ...others: Term[]): Term {
    return this.with(this.emit.intrinsic(name, this.value, ...others.map(({ value }) => value)));
  }

  /** This address plus a number of bytes. */
  advanced(bytes: Term | number): Term {
    return this.with(
      this.emit.ptrAdd(this.value, bytes instanceof Term ? bytes.value : this.emit.word(bytes)),
    );
  }

  /** Through this address, which need not be aligned. */
  load(type: Type): Term {
    return this.with(this.emit.load(type, this.value, alignFlags(1)));
  }

  store(term: Term): void {
    this.emit.store(this.value, term.value, alignFlags(1));
  }

  private with(value: Value): Term {
    return new Term(this.emit, value);
  }
}
