import { type Emitter, type Instruction, Op, type Type, Types, type Value } from '@muster/core-ir';
import { laneOf } from '../vectors/support.js';
import type { Expander, Expansion } from './expansion.js';

function build(emit: Emitter, type: Type, lane: (index: number) => Value): Value {
  const lanes = Array.from({ length: emit.body.types.memberCount(type) }, (_, index) => lane(index));
  return emit.variadic(Op.BUILD, [type], lanes);
}

/** Does a lane-wise operation on each lane in turn. `immediate` is that of the scalar instructions. */
export function unroll({ body, emit }: Expander, inst: Instruction, immediate = 0): Value[] {
  const { types } = body;
  const resultTypes = body.results(inst).map((result) => body.type(result));
  const laneTypes = resultTypes.map((type) => types.lane(type));
  const scalars = Array.from({ length: types.memberCount(resultTypes[0]) }, (_, index) => {
    const operands = body.args(inst).map((operand) => laneOf(emit, operand, index));
    const scalar = emit.variadic(body.op(inst), laneTypes, operands);
    body.setFlags(scalar, body.flags(inst));
    body.setImmediate(scalar, immediate);
    return scalar;
  });
  return resultTypes.map((type, result) => build(emit, type, (index) => body.result(scalars[index], result)));
}

export const expandShuffle: Expansion = ({ body, emit }, inst) => {
  const [first, second, mask] = body.args(inst);
  const length = body.types.memberCount(body.type(first));
  const lane = body.types.lane(body.type(first));
  return build(emit, body.type(inst), (index) => {
    const chosen = laneOf(emit, mask, index);
    if (body.op(chosen) === Op.UNDEF) return body.undefined(lane);
    if (body.op(chosen) === Op.CONST) {
      const known = Number(body.unsignedValue(chosen) % BigInt(length * 2));
      return laneOf(emit, known < length ? first : second, known % length);
    }
    const place = emit.resize(chosen, Types.i32);
    const fromFirst = emit.instruction(Op.EXTRACTELEMENT, lane, first, place);
    const fromSecond = emit.instruction(
      Op.EXTRACTELEMENT,
      lane,
      second,
      emit.withConstant(Op.SUB, place, length),
    );
    return emit.select(emit.compare(Op.ULT, place, emit.like(place, length)), fromFirst, fromSecond);
  });
};

/** An element at a run-time index is reached through memory. An index out of range gives element 0. */
export const expandElementAccess: Expansion = ({ body, emit, legality }, inst) => {
  const [sequence, index, element] = body.args(inst);
  if (body.isConstant(index)) return undefined;
  const { layout } = body.module;
  const type = body.type(sequence);
  const member = body.types.member(type, 0);
  const slot = emit.slot(layout.size(type), layout.align(member));
  const place = emit.resize(index, legality.word);
  const safe = emit.select(
    emit.compare(Op.ULT, place, emit.word(body.types.memberCount(type))),
    place,
    emit.word(0),
  );
  emit.store(slot, sequence);
  const address = emit.ptrAdd(slot, emit.mul(safe, emit.word(layout.size(member))));
  if (body.op(inst) === Op.EXTRACTELEMENT) return emit.load(member, address);
  emit.store(address, element);
  return emit.load(type, slot);
};

/** Gathers each lane of the result from the lanes of the operand whose bits it shares. */
export const expandBitCast: Expansion = ({ body, emit }, inst) => {
  const { types } = body;
  const value = body.arg(inst, 0);
  const type = body.type(inst);
  if (!types.isVector(type) && !types.isVector(body.type(value))) return undefined;
  const register = [type, body.type(value)].find((each) => types.kind(each) === 'packed');
  if (register !== undefined) {
    const words = types.vector(Types.i64, types.bits(register) / 64);
    return emit.convert(Op.BITCAST, type, emit.convert(Op.BITCAST, words, value));
  }
  const fromBits = types.bits(types.lane(body.type(value)));
  const toBits = types.bits(types.lane(type));
  const gather = (index: number): Value => {
    const start = index * toBits;
    let gathered = body.constant(types.int(toBits), 0);
    for (let source = Math.floor(start / fromBits); source * fromBits < start + toBits; source++) {
      const bits = emit.convert(Op.BITCAST, types.int(fromBits), laneOf(emit, value, source));
      const shift = source * fromBits - start;
      const resized = emit.resize(emit.withConstant(Op.LSHR, bits, Math.max(-shift, 0)), types.int(toBits));
      gathered = emit.or(gathered, emit.withConstant(Op.SHL, resized, Math.max(shift, 0)));
    }
    return emit.convert(Op.BITCAST, types.lane(type), gathered);
  };
  return types.isVector(type) ? build(emit, type, gather) : gather(0);
};
