import {
  type Emitter,
  Flag,
  type IntrinsicDefinition,
  Op,
  type Opcode,
  splatOf,
  type Type,
  Types,
  type Value,
} from '@muster/core-ir';
import { nextPowerOfTwo } from '@muster/core-ir/internal';
import { apply, type Lowering, onIntegers } from './rows.js';

/** A value of more than a word, as two narrower ones. The low one's width is a power of two. */
interface Halves {
  readonly low: Value;
  readonly high: Value;
  readonly lowBits: number;
  readonly highBits: number;
}

/** Lowers an operation on bits at any width, from its form at a register's width. */
interface ByWidth {
  /** `x` has been zero-extended by `extra` bits. */
  narrow(emit: Emitter, x: Value, extra: number, bits: number): Value;
  wide(lowering: Lowering, halves: Halves): Value;
  register(lowering: Lowering, x: Value): Value;
}

function byWidth(name: string, forms: ByWidth): (lowering: Lowering, x: Value) => Value {
  return (lowering, x) => {
    const { emit, type, bits } = lowering;
    const { types, module } = emit.body;
    if (types.isVector(type)) return forms.register(lowering, x);
    if (bits > types.bits(module.layout.word))
      return emit.resize(forms.wide(lowering, halvesOf(lowering, x)), type);
    const register = registerFor(lowering, name);
    if (register === type) return forms.register(lowering, x);
    return emit.resize(forms.narrow(emit, emit.resize(x, register), types.bits(register) - bits, bits), type);
  };
}

function registerFor({ emit, bits, isNative }: Lowering, name: string): Type {
  const { word } = emit.body.module.layout;
  const onlyWordIsNative = isNative(`muster.${name}`, word) && !isNative(`muster.${name}`, Types.i32);
  return bits > 32 || onlyWordIsNative ? word : Types.i32;
}

function halvesOf({ emit, bits }: Lowering, x: Value): Halves {
  const { types } = emit.body;
  const lowBits = nextPowerOfTwo(bits) / 2;
  const highBits = bits - lowBits;
  const high = emit.resize(emit.withConstant(Op.LSHR, x, lowBits), types.int(highBits));
  return { low: emit.resize(x, types.int(lowBits)), high, lowBits, highBits };
}

function count(emit: Emitter, name: string, x: Value): Value {
  return emit.resize(apply(emit, name, x), Types.i32);
}

/** Counts zeros in `first`, and on into `second` if that is all there is. */
function countZeros(emit: Emitter, name: string, first: Value, firstBits: number, second: Value): Value {
  const continued = emit.withConstant(Op.ADD, count(emit, name, second), firstBits);
  return emit.select(emit.compare(Op.EQ, first, emit.like(first, 0)), continued, count(emit, name, first));
}

/** The low `run` bits of every `2 * run`. */
function alternating({ emit, type, bits }: Lowering, run: number): Value {
  return emit.body.bigConstant(type, ((1n << BigInt(bits)) - 1n) / ((1n << BigInt(run)) + 1n));
}

/** Exchanges neighbouring runs of bits, for each length. */
function swapRuns(lowering: Lowering, x: Value, lengths: readonly number[]): Value {
  const { emit } = lowering;
  return lengths.reduce<Value>((value, run) => {
    const mask = alternating(lowering, run);
    const lowered = emit.and(emit.withConstant(Op.LSHR, value, run), mask);
    return emit.or(lowered, emit.withConstant(Op.SHL, emit.and(value, mask), run));
  }, x);
}

function reversal(name: string, register: ByWidth['register']): (lowering: Lowering, x: Value) => Value {
  return byWidth(name, {
    narrow: (emit, x, extra) => emit.withConstant(Op.LSHR, apply(emit, name, x), extra),
    wide({ emit, type }, { low, high, highBits }) {
      const [upper, lower] = [low, high].map((half) => emit.resize(apply(emit, name, half), type));
      return emit.or(emit.withConstant(Op.SHL, upper, highBits), lower);
    },
    register,
  });
}

function leadingZeros({ emit, bits }: Lowering, x: Value): Value {
  let smeared = x;
  for (let shift = 1; shift < bits; shift *= 2)
    smeared = emit.or(smeared, emit.withConstant(Op.LSHR, smeared, shift));
  return apply(emit, 'ctpop', emit.not(smeared));
}

function trailingZeros({ emit, type, bits, isNative }: Lowering, x: Value): Value {
  if (isNative('muster.bitreverse', type)) return apply(emit, 'ctlz', apply(emit, 'bitreverse', x));
  const below = emit.and(emit.not(x), emit.withConstant(Op.ADD, x, -1));
  if (isNative('muster.ctpop', type) || !isNative('muster.ctlz', type)) return apply(emit, 'ctpop', below);
  return emit.sub(emit.like(x, bits), apply(emit, 'ctlz', below));
}

/** Sums pairs, then nibbles, then bytes; the multiplication gathers the bytes in the top one. */
function population(lowering: Lowering, x: Value): Value {
  const { emit, type, bits } = lowering;
  const shifted = (value: Value, run: number): Value => emit.withConstant(Op.LSHR, value, run);
  const pairs = emit.sub(x, emit.and(shifted(x, 1), alternating(lowering, 1)));
  const twos = alternating(lowering, 2);
  const nibbles = emit.add(emit.and(pairs, twos), emit.and(shifted(pairs, 2), twos));
  const bytes = emit.and(emit.add(nibbles, shifted(nibbles, 4)), alternating(lowering, 4));
  return shifted(emit.mul(bytes, emit.body.bigConstant(type, 0x0101010101010101n)), bits - 8);
}

function modWidth({ emit, bits }: Lowering, amount: Value): Value {
  const isPowerOfTwo = (bits & (bits - 1)) === 0;
  return isPowerOfTwo
    ? emit.withConstant(Op.AND, amount, bits - 1)
    : emit.withConstant(Op.UREM, amount, bits);
}

/** The constant in every lane of a vector, if there is one, since arithmetic on that folds; else the value itself. */
function uniformConstant({ body }: Emitter, value: Value): Value {
  const isUniform = body.types.isVector(body.type(value)) && body.op(splatOf(body, value)) === Op.CONST;
  return isUniform ? splatOf(body, value) : value;
}

/** Shifts `main` one way, and fills the gap from the near end of `fill`. */
function funnel(lowering: Lowering, toward: Opcode, main: Value, fill: Value, amount: Value): Value {
  const { emit, bits } = lowering;
  if (bits === 1) return main;
  const laneAmount = uniformConstant(emit, amount);
  const inLanes = (value: Value): Value =>
    laneAmount === amount ? value : emit.body.splat(lowering.type, value);
  const away = toward === Op.SHL ? Op.LSHR : Op.SHL;
  const distance = modWidth(lowering, laneAmount);
  if (emit.body.isConstantEqual(distance, 0)) return main;
  const moved = emit.binary(toward, main, inLanes(distance), Flag.UNCHECKED);
  // A distance of zero would shift the filling by its whole width, so one place is done apart.
  const first = emit.body.isConstant(distance) ? 0 : 1;
  const rest = inLanes(emit.sub(emit.like(distance, bits - first), distance));
  return emit.binary(
    Op.OR,
    moved,
    emit.binary(away, emit.withConstant(away, fill, first), rest, Flag.UNCHECKED),
    Flag.EXACT,
  );
}

function rotate(lowering: Lowering, toward: Opcode, x: Value, amount: Value): Value {
  const { emit, type, bits, isNative } = lowering;
  const opposite = toward === Op.SHL ? 'rotr' : 'rotl';
  if (!isNative(`muster.${opposite}`, type)) return funnel(lowering, toward, x, x, amount);
  const reversed = emit.sub(emit.like(x, bits), amount);
  return apply(emit, opposite, x, emit.body.isConstant(reversed) ? modWidth(lowering, reversed) : reversed);
}

function digits(x: bigint, bits: number): string {
  return x.toString(2).padStart(bits, '0');
}

function reversed(x: bigint, bits: number, run: number): bigint {
  return BigInt(`0b${(digits(x, bits).match(new RegExp(`.{${run}}`, 'g')) as string[]).reverse().join('')}`);
}

function funnelLeft(bits: number, high: bigint, low: bigint, amount: bigint): bigint {
  return (((high << BigInt(bits)) | low) << (amount % BigInt(bits))) >> BigInt(bits);
}

function funnelRight(bits: number, high: bigint, low: bigint, amount: bigint): bigint {
  return ((high << BigInt(bits)) | low) >> (amount % BigInt(bits));
}

/** Counting zeros in zero gives the width. Rotations and funnel shifts take their amount modulo the width. */
export const BIT_INTRINSICS: readonly IntrinsicDefinition[] = [
  onIntegers('ctlz', {
    lowersVectors: true,
    operands: 1,
    evaluate: (bits, x) => BigInt(`${digits(x, bits)}1`.indexOf('1')),
    lower: byWidth('ctlz', {
      narrow: (emit, x, extra) => emit.withConstant(Op.ADD, apply(emit, 'ctlz', x), -extra),
      wide: ({ emit }, { low, high, highBits }) => countZeros(emit, 'ctlz', high, highBits, low),
      register: leadingZeros,
    }),
  }),
  onIntegers('cttz', {
    lowersVectors: true,
    operands: 1,
    evaluate: (bits, x) => BigInt(bits - 1 - digits(x, bits).lastIndexOf('1')),
    lower: byWidth('cttz', {
      narrow: (emit, x, _extra, bits) =>
        apply(emit, 'cttz', emit.or(x, emit.body.bigConstant(emit.body.type(x), 1n << BigInt(bits)))),
      wide: ({ emit }, { low, high, lowBits }) => countZeros(emit, 'cttz', low, lowBits, high),
      register: trailingZeros,
    }),
  }),
  onIntegers('ctpop', {
    lowersVectors: true,
    operands: 1,
    evaluate: (_bits, x) => BigInt(x.toString(2).replaceAll('0', '').length),
    lower: byWidth('ctpop', {
      narrow: (emit, x) => apply(emit, 'ctpop', x),
      wide: ({ emit }, { low, high }) => emit.add(count(emit, 'ctpop', low), count(emit, 'ctpop', high)),
      register: population,
    }),
  }),
  onIntegers('bswap', {
    lowersVectors: true,
    operands: 1,
    widthStep: 8,
    evaluate: (bits, x) => reversed(x, bits, 8),
    lower: reversal('bswap', (lowering, x) =>
      swapRuns(
        lowering,
        x,
        [8, 16, 32].filter((run) => run < lowering.bits),
      ),
    ),
  }),
  onIntegers('bitreverse', {
    lowersVectors: true,
    operands: 1,
    evaluate: (bits, x) => reversed(x, bits, 1),
    lower: reversal('bitreverse', (lowering, x) =>
      swapRuns(lowering, apply(lowering.emit, 'bswap', x), [4, 2, 1]),
    ),
  }),
  onIntegers('rotl', {
    lowersVectors: true,
    operands: 2,
    evaluate: (bits, x, amount) => funnelLeft(bits, x, x, amount),
    lower: (lowering, x, amount) => rotate(lowering, Op.SHL, x, amount),
  }),
  onIntegers('rotr', {
    lowersVectors: true,
    operands: 2,
    evaluate: (bits, x, amount) => funnelRight(bits, x, x, amount),
    lower: (lowering, x, amount) => rotate(lowering, Op.LSHR, x, amount),
  }),
  onIntegers('fshl', {
    lowersVectors: true,
    operands: 3,
    evaluate: funnelLeft,
    lower: (lowering, high, low, amount) =>
      high === low ? apply(lowering.emit, 'rotl', high, amount) : funnel(lowering, Op.SHL, high, low, amount),
  }),
  onIntegers('fshr', {
    lowersVectors: true,
    operands: 3,
    evaluate: funnelRight,
    lower: (lowering, high, low, amount) =>
      high === low
        ? apply(lowering.emit, 'rotr', high, amount)
        : funnel(lowering, Op.LSHR, low, high, amount),
  }),
];
