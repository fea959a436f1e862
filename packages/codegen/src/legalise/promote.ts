import {
  alignFlags,
  alignOf,
  type Body,
  byOpcode,
  type Edge,
  type Emitter,
  Flag,
  type Instruction,
  isComparison,
  isIntComparison,
  NONE,
  OPCODES,
  Op,
  type Opcode,
  PROMISE_FLAGS,
  reversePostOrder,
  type Type,
  Types,
  type Value,
} from '@muster/core-ir';
import { ALIGN_FLAGS } from '@muster/core-ir/internal';
import { type Legality, lowEmitter } from './legality.js';

type Extension = 'zero' | 'sign' | 'any';
/** Gives a replacement, or nothing if it has changed the instruction in place. */
type Promotion = (promoter: Promoter, inst: Instruction) => Value | undefined;

/** Bits of `Promoter.wishes`. */
const WISHES: Record<Extension, number> = { any: 0, zero: 1, sign: 2 };

/**
 * Gives every scalar its promoted type. The bits above a value's own width are undefined, and whatever
 * depends on them extends its operands first; the clean-up drops the extensions that change nothing. Users
 * are visited before definitions, so an operand still has its original type on record.
 */
class Promoter {
  readonly emit: Emitter;
  private readonly originals: Int32Array;
  /** By value: which extensions its users have asked for. */
  readonly wishes: Uint8Array;

  constructor(
    readonly body: Body,
    readonly legality: Legality,
  ) {
    this.emit = lowEmitter(body);
    this.originals = new Int32Array(body.nodeCount);
    this.wishes = new Uint8Array(body.nodeCount);
  }

  run(): void {
    const { body, legality } = this;
    for (let value = 1 as Value; value < body.nodeCount; value++) {
      this.originals[value] = body.type(value);
      if (!body.isConstant(value)) body.setType(value, legality.promoted(body.type(value)));
    }
    const blocks = reversePostOrder(body);
    for (let index = blocks.length - 1; index >= 0; index--) {
      const last = body.last(blocks[index]);
      for (let edge = 0; edge < body.edgeCount(last); edge++) this.promoteConstants(body.edge(last, edge));
      for (let inst = last; inst !== NONE; ) {
        const previous = body.previous(inst);
        this.promote(inst);
        inst = previous;
      }
    }
  }

  /** How many low bits of a value mean something. */
  width(value: Value): number {
    return this.body.widthOf(
      value < this.originals.length ? (this.originals[value] as Type) : this.body.type(value),
    );
  }

  isWhole(value: Value): boolean {
    return this.width(value) === this.body.widthOf(this.body.type(value));
  }

  /** An operand at its promoted type, with its upper bits as asked. */
  operand(inst: Instruction, index: number, extension: Extension): Value {
    const { body, emit } = this;
    const value = body.arg(inst, index);
    if (body.isConstant(value)) return this.constant(value, extension);
    const bits = this.width(value);
    const unused = body.widthOf(body.type(value)) - bits;
    if (unused === 0 || extension === 'any' || this.isExtended(value, extension)) return value;
    this.wishes[value] |= WISHES[extension];
    if (extension === 'sign')
      return emit.withConstant(Op.ASHR, emit.withConstant(Op.SHL, value, unused), unused);
    const mask =
      bits < 32
        ? emit.like(value, 2 ** bits - 1)
        : body.bigConstant(body.type(value), (1n << BigInt(bits)) - 1n);
    return emit.and(value, mask);
  }

  /** Extends the leading operands in place. */
  extend(inst: Instruction, ...extensions: Extension[]): undefined {
    const values = extensions.map((extension, index) => this.operand(inst, index, extension));
    for (let index = 0; index < values.length; index++)
      if (values[index] !== this.body.arg(inst, index)) this.body.setArg(inst, index, values[index]);
    return undefined;
  }

  private isExtended(value: Value, extension: Extension): boolean {
    const { body } = this;
    if (isComparison(body.op(value))) return extension === 'zero';
    if (body.op(value) !== Op.TRUNC || !this.isWhole(body.arg(value, 0))) return false;
    return body.hasFlag(value, extension === 'zero' ? Flag.NUW : Flag.NSW);
  }

  private constant(value: Value, extension: Extension): Value {
    const { body } = this;
    const type = this.legality.promoted(body.type(value));
    if (type === body.type(value)) return value;
    const op = body.op(value);
    if (op === Op.SYMBOL) return body.address(body.symbol(value), body.symbolOffset(value), type);
    if (op === Op.UNDEF) return body.undefined(type);
    const isPlain = body.isSmallConstant(value) && (extension === 'sign' || body.lowHalf(value) >= 0);
    if (isPlain) return body.constant(type, body.lowHalf(value));
    return body.bigConstant(type, extension === 'sign' ? body.signedValue(value) : body.unsignedValue(value));
  }

  private promoteConstants(user: Instruction | Edge, extension: Extension = 'zero'): void {
    const { body } = this;
    for (let index = body.argCount(user) - 1; index >= 0; index--) {
      const value = body.arg(user, index);
      const promoted = body.isConstant(value) ? this.constant(value, extension) : value;
      if (promoted !== value) body.setArg(user, index, promoted);
    }
  }

  private promote(inst: Instruction): void {
    const { body } = this;
    const op = body.op(inst);
    this.emit.at(inst);
    const replacement = (isIntComparison(op) ? compare : PROMOTIONS[op])?.(this, inst);
    if (replacement !== undefined) {
      body.replace(inst, body.resultCount(inst) > 0 ? [replacement] : []);
      return;
    }
    this.promoteConstants(inst, op === Op.ADD || op === Op.SUB || op === Op.MUL ? 'sign' : 'zero');
    if (this.originals[inst] !== body.type(inst)) body.setFlags(inst, body.flags(inst) & ~PROMISE_FLAGS);
    if (op === Op.PTRADD) body.setFlags(inst, (body.flags(inst) & ~Flag.INBOUNDS) | Flag.DERIVED);
  }
}

const compare: Promotion = (p, inst) => {
  const extension = OPCODES[p.body.op(inst)].signed ? 'sign' : 'zero';
  return p.extend(inst, extension, extension);
};

function resizes(extension: Extension): Promotion {
  return (p, inst) => {
    const { body } = p;
    const isWhole = p.isWhole(body.arg(inst, 0));
    const resized = p.emit.resize(p.operand(inst, 0, extension), body.type(inst), extension === 'sign');
    if (isWhole && body.op(inst) === Op.ZEXT && body.op(resized) === Op.ZEXT)
      body.setFlags(resized, body.flags(inst));
    return resized;
  };
}

/** The power-of-two sizes, with their offsets, that make up an access. */
function chunksOf(bytes: number): { offset: number; size: number }[] {
  const chunks: { offset: number; size: number }[] = [];
  for (let offset = 0; offset < bytes; ) {
    const size = 1 << (31 - Math.clz32(bytes - offset));
    chunks.push({ offset, size });
    offset += size;
  }
  return chunks;
}

/** Makes an access one of `size` bytes at an offset from where `like` has its own. */
function describeAccess(
  { body }: Promoter,
  access: Instruction,
  like: Instruction,
  narrow: Opcode,
  offset: number,
  size: number,
): void {
  const whole = alignOf(body.flags(like), body.module.layout.align(body.typeArgument(like)));
  const align = offset === 0 ? whole : Math.min(whole, offset & -offset);
  body.setFlags(access, (body.flags(like) & ~ALIGN_FLAGS) | alignFlags(align) | Flag.PTR);
  body.setImmediate(access, body.immediate(like));
  const value = body.op(access) === Op.LOAD ? access : body.arg(access, 1);
  body.setTypeArgument(access, size < 4 ? body.types.int(size * 8) : body.type(value));
  if (size < 4) body.setOp(access, narrow);
}

function accessBytes({ body }: Promoter, access: Instruction): number {
  return body.module.layout.accessSize(body.typeArgument(access));
}

const load: Promotion = (p, inst) => {
  const { body, emit } = p;
  const bytes = accessBytes(p, inst);
  if ((bytes & (bytes - 1)) === 0) {
    describeAccess(p, inst, inst, p.wishes[inst] === WISHES.sign ? Op.LOAD_SEXT : Op.LOAD_ZEXT, 0, bytes);
    return undefined;
  }
  let value = body.constant(body.type(inst), 0);
  for (const { offset, size } of chunksOf(bytes)) {
    const chunk = emit.load(
      body.types.int(Math.max(size * 8, 32)),
      emit.offset(p.operand(inst, 0, 'any'), offset),
    );
    describeAccess(p, chunk, inst, Op.LOAD_ZEXT, offset, size);
    value = emit.or(value, emit.withConstant(Op.SHL, emit.resize(chunk, body.type(inst)), offset * 8));
  }
  return value;
};

const store: Promotion = (p, inst) => {
  const { body, emit } = p;
  const bytes = accessBytes(p, inst);
  p.extend(inst, 'any', p.width(body.arg(inst, 1)) % 8 === 0 ? 'any' : 'zero');
  if ((bytes & (bytes - 1)) === 0) {
    describeAccess(p, inst, inst, Op.STORE_TRUNC, 0, bytes);
    return undefined;
  }
  for (const { offset, size } of chunksOf(bytes)) {
    const chunk = emit.resize(
      emit.withConstant(Op.LSHR, body.arg(inst, 1), offset * 8),
      body.types.int(Math.max(size * 8, 32)),
    );
    describeAccess(
      p,
      emit.store(emit.offset(body.arg(inst, 0), offset), chunk),
      inst,
      Op.STORE_TRUNC,
      offset,
      size,
    );
  }
  return NONE;
};

/** A narrow atomic keeps its narrow type as its type argument. */
const atomic: Promotion = (p, inst) => {
  if (accessBytes(p, inst) >= 4) p.body.setTypeArgument(inst, p.body.type(p.body.result(inst, 0)));
  return p.extend(inst, 'any', 'zero');
};

const PROMOTIONS = byOpcode<Promotion>({
  SHL: (p, inst) => p.extend(inst, 'any', 'zero'),
  LSHR: (p, inst) => p.extend(inst, 'zero', 'zero'),
  ASHR: (p, inst) => p.extend(inst, 'sign', 'zero'),
  TRUNC: resizes('any'),
  ZEXT: resizes('zero'),
  SEXT: resizes('sign'),
  PTRCAST: resizes('zero'),
  REFCAST: resizes('any'),
  FREEZE: (p, inst) => p.operand(inst, 0, 'any'),
  BITCAST: (p, inst) => p.emit.convert(Op.BITCAST, p.body.type(inst), p.operand(inst, 0, 'any')),
  SELECT: (p, inst) => p.extend(inst, 'zero'),
  BRANCH2: (p, inst) => p.extend(inst, 'zero'),
  PTRADD: (p, inst) => void p.body.setOp(inst, Op.ADD),
  LOAD: load,
  STORE: store,
  CMPXCHG: atomic,
  ATOMICRMW: atomic,
  COMMINST: (p, inst) =>
    p.extend(
      inst,
      ...p.body.args(inst).map((value): Extension => (p.body.type(value) === Types.i32 ? 'zero' : 'any')),
    ),
});

export function promoteScalars(body: Body, legality: Legality): void {
  new Promoter(body, legality).run();
}
