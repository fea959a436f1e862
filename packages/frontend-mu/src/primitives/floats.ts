import { type Emitter, Flag, Op, type Opcode, Types, type Value } from '@muster/core-ir';
import { ofFloatComparison } from './flag-rules.js';
import { type Primitive, primitive } from './primitive.js';

/** From here up, every float is a whole number. */
const WHOLE = 2 ** 23;
const INT_LIMIT = 2 ** 31;

function float(emit: Emitter, value: number): Value {
  return emit.body.floatConstant(Types.f32, value);
}

/** Out of range, and for NaN, x86 gives the most negative integer. */
function truncated(emit: Emitter, x: Value): Value {
  const fits = emit.compare(Op.FOLT, emit.intrinsic('muster.fabs', x), float(emit, INT_LIMIT));
  return emit.convert(Op.FPTOSI, Types.i32, emit.select(fits, x, float(emit, -INT_LIMIT)), Flag.UNCHECKED);
}

/** Adding 2^23 rounds the fraction away, to even, and needs no library on any target. */
function rounded(emit: Emitter, x: Value): Value {
  const shift = emit.intrinsic('muster.copysign', float(emit, WHOLE), x);
  const hasFraction = emit.compare(Op.FOLT, emit.intrinsic('muster.fabs', x), float(emit, WHOLE));
  return emit.select(hasFraction, emit.binary(Op.FSUB, emit.binary(Op.FADD, x, shift), shift), x);
}

function reciprocal(emit: Emitter, x: Value): Value {
  return emit.binary(Op.FDIV, float(emit, 1), x);
}

function squareRoot(emit: Emitter, x: Value): Value {
  return emit.intrinsic('muster.sqrt', x);
}

function binary(name: string, compute: (emit: Emitter, a: Value, b: Value) => Value): Primitive {
  return primitive(`+reg float <- ${name} reg|mem float`, (c, target, source) =>
    c.write(target, compute(c.emit, c.read(target), c.read(source))),
  );
}

function arithmetic(name: string, op: Opcode): Primitive {
  return binary(name, (emit, a, b) => emit.binary(op, a, b));
}

/** Gives the second operand unless the first wins outright, so also if either is NaN. */
function extreme(name: string, wins: Opcode): Primitive {
  return binary(name, (emit, a, b) => emit.select(emit.compare(wins, a, b), a, b));
}

function unary(form: string, compute: (emit: Emitter, x: Value) => Value): Primitive {
  return primitive(form, (c, target, source) => c.write(target, compute(c.emit, c.read(source))));
}

export const FLOAT_PRIMITIVES: readonly Primitive[] = [
  arithmetic('add', Op.FADD),
  arithmetic('subtract', Op.FSUB),
  arithmetic('multiply', Op.FMUL),
  arithmetic('divide', Op.FDIV),
  extreme('min', Op.FOLT),
  extreme('max', Op.FOGT),
  unary('reg float <- reciprocal reg|mem float', reciprocal),
  unary('reg float <- square-root reg|mem float', squareRoot),
  unary('reg float <- inverse-square-root reg|mem float', (emit, x) => reciprocal(emit, squareRoot(emit, x))),
  unary('reg float <- convert reg|mem integer', (emit, x) => emit.convert(Op.SITOFP, Types.f32, x)),
  unary('reg word <- convert reg|mem float', (emit, x) => truncated(emit, rounded(emit, x))),
  unary('reg word <- truncate reg|mem float', truncated),
  unary('reg float <- reinterpret mem word', (emit, x) => emit.convert(Op.BITCAST, Types.f32, x)),
  unary('reg word <- reinterpret mem float', (emit, x) => emit.convert(Op.BITCAST, Types.i32, x)),
  primitive('compare reg float, reg|mem float', (c, a, b) =>
    c.setFlags(ofFloatComparison(c.emit, c.read(a), c.read(b))),
  ),
];
