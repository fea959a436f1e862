import { type Body, type Emitter, NONE, Op, type Type, Types, type Value } from '@muster/core-ir';
import { range } from '@muster/core-ir/internal';
import type { Feature } from '../hardware/extension.js';
import type { Mode } from '../hardware/mode.js';
import type { VectorInstructions } from '../instructions/vector.js';

/** The immediate of a `NATIVE` that only gives its operand a wider register. */
export const WIDEN = -1;
/** Any other is a form's id above the instruction's own immediate byte. */
export const ID_SHIFT = 8;

const LETTERS: Readonly<Record<number, string>> = { 8: 'b', 16: 'w', 32: 'd', 64: 'q' };

/** What mnemonics call a lane of so many bits. */
export function letter(bits: number): string {
  return LETTERS[bits];
}

export function floatSuffix(lane: Type): 'ps' | 'pd' {
  return lane === Types.f32 ? 'ps' : 'pd';
}

/** Writes x86 instructions as IR, in which they have no tied operands and can still be merged and moved. */
export class Natives {
  readonly body: Body;

  constructor(
    readonly emit: Emitter,
    readonly mode: Mode,
    private readonly table: VectorInstructions,
  ) {
    this.body = emit.body;
  }

  has(feature: Feature): boolean {
    return this.mode.features.has(feature);
  }

  bitsOf(value: Value): number {
    return this.body.types.bits(this.body.type(value));
  }

  /** An instruction of any width and result. */
  make(name: string, bits: number, type: Type, operands: readonly Value[], control = 0): Value {
    const inst = this.emit.variadic(Op.NATIVE, [type], operands);
    this.body.setImmediate(inst, (this.table.idOf(name, bits) << ID_SHIFT) | (control & 0xff));
    return inst;
  }

  /** An instruction whose result is like its first operand. */
  op(name: string, ...operands: Value[]): Value {
    return this.controlled(name, 0, ...operands);
  }

  controlled(name: string, control: number, ...operands: Value[]): Value {
    return this.make(name, this.bitsOf(operands[0]), this.body.type(operands[0]), operands, control);
  }

  /** The name of the instruction that gives a value, if one does. */
  nameOf(value: Value): string | undefined {
    const { body } = this;
    const isNamed = body.op(value) === Op.NATIVE && body.immediate(value) !== WIDEN;
    return isNamed ? this.table.nameOf(body.immediate(value) >> ID_SHIFT) : undefined;
  }

  /** A constant of another value's type, lane by lane. */
  lanes(like: Value, bits: number, lane: (index: number) => number | bigint): Value {
    const pattern = range(this.bitsOf(like) / bits).reduceRight(
      (all, index) => (all << BigInt(bits)) | BigInt.asUintN(bits, BigInt(lane(index))),
      0n,
    );
    return this.body.bigConstant(this.body.type(like), pattern);
  }

  each(like: Value, bits: number, lane: number | bigint): Value {
    return this.lanes(like, bits, () => lane);
  }

  zero(like: Value): Value {
    return this.emit.like(like, 0);
  }

  /** What a value is the complement of, or `NONE`. */
  complemented(value: Value): Value {
    const { body } = this;
    return this.nameOf(value) === 'pxor' && body.isConstantEqual(body.arg(value, 1), -1)
      ? body.arg(value, 0)
      : NONE;
  }

  not(value: Value): Value {
    return this.complemented(value) || this.xor(value, this.emit.like(value, -1));
  }

  xor(a: Value, b: Value): Value {
    const { body } = this;
    if (body.op(a) === Op.CONST && body.op(b) === Op.CONST) return this.emit.xor(a, b);
    return this.op('pxor', a, b);
  }

  and(a: Value, b: Value): Value {
    const { body } = this;
    if (body.op(a) === Op.CONST && body.op(b) === Op.CONST) return this.emit.and(a, b);
    if (this.complemented(a) !== NONE) return this.op('pandn', this.complemented(a), b);
    return this.complemented(b) === NONE ? this.op('pand', a, b) : this.op('pandn', this.complemented(b), a);
  }

  /** The bottom of a register, which takes no instruction. */
  low(value: Value, type: Type): Value {
    const { body } = this;
    const isWidened = body.op(value) === Op.NATIVE && body.immediate(value) === WIDEN;
    if (isWidened && body.type(body.arg(value, 0)) === type) return body.arg(value, 0);
    return this.emit.convert(Op.TRUNC, type, value);
  }

  widen(value: Value, type: Type): Value {
    const { body } = this;
    if (body.type(value) === type) return value;
    if (body.op(value) === Op.CONST) return body.bigConstant(type, body.unsignedValue(value));
    const inst = this.emit.instruction(Op.NATIVE, type, value);
    body.setImmediate(inst, WIDEN);
    return inst;
  }

  part(value: Value, index: number, type: Type): Value {
    if (index === 0) return this.low(value, type);
    return this.make(
      type === Types.v128 ? 'extracti128' : 'extracti64x4',
      this.bitsOf(value),
      type,
      [value],
      index,
    );
  }

  join(low: Value, high: Value): Value {
    const [name, type] = this.bitsOf(low) === 128 ? ['inserti128', Types.v256] : ['inserti64x4', Types.v512];
    return this.controlled(name, 1, this.widen(low, type), high);
  }

  /** Conditions of 512 bits in a mask register. */
  toMask(conditions: Value, bits: number): Value {
    if (this.nameOf(conditions) === `pmovm2${letter(bits)}`) return this.body.arg(conditions, 0);
    return this.make(`pmov${letter(bits)}2m`, 512, Types.laneMask, [conditions]);
  }

  fromMask(mask: Value, bits: number): Value {
    return this.make(`pmovm2${letter(bits)}`, 512, Types.v512, [mask]);
  }
}
