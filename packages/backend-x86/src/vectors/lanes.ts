import { Op, type Type, Types, type Value } from '@muster/core-ir';
import { range } from '@muster/core-ir/internal';
import { letter, type Natives } from './natives.js';
import { shuffle, UNPACKED } from './shuffles.js';

function isSplit(x: Natives, lane: Type): boolean {
  return lane === Types.i64 && !x.mode.is64;
}

/** The type of the register that holds an integer lane. */
function carrier(lane: Type): Type {
  return lane === Types.i64 ? lane : Types.i32;
}

/** A `v128` with a scalar in its lowest lane. */
function toLowest(x: Natives, lane: Type, scalar: Value): Value {
  const { emit, body } = x;
  if (body.types.isFloat(lane) || body.op(scalar) === Op.CONST) return x.widen(scalar, Types.v128);
  if (!isSplit(x, lane)) return x.make(lane === Types.i64 ? 'movq' : 'movd', 128, Types.v128, [scalar]);
  const halves = [0, 32].map((shift) => emit.resize(emit.withConstant(Op.LSHR, scalar, shift), Types.i32));
  return build(x, Types.i32, halves);
}

function hasInsertion(x: Natives, lane: Type): boolean {
  return lane === Types.i16 || (x.has('sse4.1') && lane !== Types.f64 && !isSplit(x, lane));
}

export function insert(x: Natives, lane: Type, value: Value, index: number, scalar: Value): Value {
  const bits = x.body.types.bits(lane);
  const count = x.bitsOf(value) / bits;
  if (x.bitsOf(value) === 128 && hasInsertion(x, lane)) {
    if (lane === Types.f32) return x.controlled('insertps', index << 4, value, scalar);
    return x.controlled(`pinsr${letter(bits)}`, index, value, scalar);
  }
  const source =
    index === 0
      ? x.widen(toLowest(x, lane, scalar), x.body.type(value))
      : splat(x, lane, scalar, x.body.type(value));
  return shuffle(
    x,
    bits,
    value,
    source,
    range(count).map((place) => (place === index ? count + place : place)),
  );
}

export function build(x: Natives, lane: Type, scalars: readonly Value[]): Value {
  if (hasInsertion(x, lane)) {
    const add = (whole: Value, scalar: Value, index: number): Value =>
      insert(x, lane, whole, index + 1, scalar);
    return scalars.slice(1).reduce(add, toLowest(x, lane, scalars[0]));
  }
  if (scalars.length === 1) return toLowest(x, lane, scalars[0]);
  const half = scalars.length / 2;
  const [low, high] = [scalars.slice(0, half), scalars.slice(half)].map((each) => build(x, lane, each));
  return x.op(`punpckl${UNPACKED[half * x.body.types.bits(lane)]}`, low, high);
}

export function splat(x: Natives, lane: Type, scalar: Value, type: Type): Value {
  const { types } = x.body;
  const bits = types.bits(lane);
  if (x.body.op(scalar) === Op.CONST)
    return x.each(x.body.constant(type, 0), bits, x.body.unsignedValue(scalar));
  const lowest = toLowest(x, lane, scalar);
  if (x.has('avx2')) return x.make(`pbroadcast${letter(bits)}`, types.bits(type), type, [lowest]);
  if (bits >= 32 || x.has('ssse3')) return shuffle(x, bits, lowest, lowest, new Array(128 / bits).fill(0));
  const word = bits === 8 ? x.op('punpcklbw', lowest, lowest) : lowest;
  return x.controlled('pshufd', 0, x.op('punpcklwd', word, word));
}

export function extract(x: Natives, lane: Type, value: Value, index: number): Value {
  const { emit, body } = x;
  const bits = body.types.bits(lane);
  if (isSplit(x, lane)) {
    const [low, high] = [0, 1].map((half) =>
      emit.resize(extract(x, Types.i32, value, 2 * index + half), lane),
    );
    return emit.or(low, emit.withConstant(Op.SHL, high, 32));
  }
  const lowered = (): Value =>
    shuffle(
      x,
      bits,
      value,
      value,
      range(128 / bits).map((place) => (place === 0 ? index : -1)),
    );
  if (body.types.isFloat(lane)) return x.low(lowered(), lane);
  const read = (name: string, from: Value, control: number): Value =>
    x.make(name, 128, carrier(lane), [from], control);
  if (index > 0 && (bits === 16 || x.has('sse4.1')))
    return emit.resize(read(`pextr${letter(bits)}`, value, index), lane);
  if (index > 0 && bits === 8)
    return emit.resize(emit.withConstant(Op.LSHR, read('pextrw', value, index >> 1), 8 * (index & 1)), lane);
  return emit.resize(read(bits === 64 ? 'movq.out' : 'movd.out', lowered(), 0), lane);
}
