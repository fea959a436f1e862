import { Op, type Opcode, type Term, type Type, Types, type TypeTable } from '@muster/core-ir';

/** A finite number's magnitude, as `digits × 2 ** power`. */
export interface Scaled {
  readonly digits: Term;
  readonly power: Term;
}

/**
 * A float format, or a vector of it. Lowerings hold floats as their patterns, because the instructions say what
 * becomes of each bit of a NaN and the IR's float operations do not.
 */
export class Format {
  readonly bits: number;
  readonly pattern: Type;
  /** An integer twice as wide, which holds any product of two significands. */
  readonly wide: Type;
  readonly fractionBits: number;
  readonly bias: number;
  readonly signBit: bigint;
  readonly hiddenBit: bigint;
  readonly quietBit: bigint;
  readonly infinity: bigint;
  /** What an invalid operation gives on x86. */
  readonly indefinite: bigint;

  constructor(
    readonly types: TypeTable,
    readonly type: Type,
  ) {
    this.bits = types.bits(types.lane(type));
    this.pattern = types.shapedLike(type, types.int(this.bits));
    this.wide = types.int(2 * this.bits);
    this.fractionBits = this.bits === 32 ? 23 : 52;
    this.bias = this.bits === 32 ? 127 : 1023;
    this.signBit = 1n << BigInt(this.bits - 1);
    this.hiddenBit = 1n << BigInt(this.fractionBits);
    this.quietBit = this.hiddenBit >> 1n;
    this.infinity = this.signBit - this.hiddenBit;
    this.indefinite = this.signBit | this.infinity | this.quietBit;
  }

  /** The pattern of `2 ** power`. */
  twoTo(power: number): bigint {
    return BigInt(this.bias + power) * this.hiddenBit;
  }

  float(x: Term): Term {
    return x.cast(Op.BITCAST, this.type);
  }

  patternOf(float: Term): Term {
    return float.cast(Op.BITCAST, this.pattern);
  }

  operate(op: Opcode, a: Term, b: Term): Term {
    return this.patternOf(this.float(a).operate(op, this.float(b)));
  }

  apply(intrinsic: string, x: Term): Term {
    return this.patternOf(this.float(x).apply(`muster.${intrinsic}`));
  }

  sign(x: Term): Term {
    return x.and(this.signBit);
  }

  magnitude(x: Term): Term {
    return x.and(this.signBit - 1n);
  }

  isNegative(x: Term): Term {
    return x.signedBelow(0);
  }

  isZero(x: Term): Term {
    return this.magnitude(x).equals(0);
  }

  isFinite(x: Term): Term {
    return this.magnitude(x).below(this.infinity);
  }

  isInfinite(x: Term): Term {
    return this.magnitude(x).equals(this.infinity);
  }

  isNan(x: Term): Term {
    return this.magnitude(x).above(this.infinity);
  }

  /** The first NaN among the operands, made quiet; otherwise the result, or the indefinite if that is a NaN. */
  withNans(result: Term, ...operands: Term[]): Term {
    const valid = this.isNan(result).pick(result.like(this.indefinite), result);
    return operands.reduceRight((later, x) => this.isNan(x).pick(x.or(this.quietBit), later), valid);
  }

  scaled(x: Term): Scaled {
    const field = this.magnitude(x).shr(this.fractionBits).to(Types.i32);
    const fraction = x.and(this.hiddenBit - 1n);
    const isSubnormal = field.equals(0);
    return {
      digits: isSubnormal.pick(fraction, fraction.or(this.hiddenBit)).to(this.wide),
      power: isSubnormal.pick(field.like(1), field).minus(this.bias + this.fractionBits),
    };
  }
}
