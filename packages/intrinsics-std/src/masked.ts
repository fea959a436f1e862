import {
  alignFlags,
  constantMember,
  Effect,
  type Emitter,
  type IntrinsicDefinition,
  Op,
  type Type,
  Types,
  type Value,
} from '@muster/core-ir';

/** Emits `act` to run only if the condition holds. Gives what that gives, or else `otherwise`. */
function onlyIf(emit: Emitter, condition: Value, otherwise: readonly Value[], act: () => Value[]): Value[] {
  const { body } = emit;
  const resume = emit.before;
  const [rest, taken] = [emit.split(), body.addBlock()];
  emit.branch(condition, taken, [rest, ...otherwise]);
  emit.atEnd(taken).jump(rest, ...act());
  emit.at(resume);
  return otherwise.map((value) => body.addParam(rest, body.type(value)));
}

function addressOf(emit: Emitter, place: Value, index: number, lane: Type): Value {
  const { body } = emit;
  if (body.types.isVector(body.type(place))) return emit.lane(place, index);
  return emit.ptrAdd(place, emit.word(index * body.module.layout.size(lane)));
}

/**
 * `(place, conditions, vector)`: touches only the lanes whose conditions hold. The place is where lane 0 is, or has an
 * address for each lane. A load gives the vector's own lanes for the rest.
 */
function masked(name: string, isLoad: boolean, isScattered: boolean): IntrinsicDefinition {
  return {
    name: `muster.masked.${name}`,
    effects: isLoad ? Effect.READS : Effect.WRITES,
    typing({ types: [type = Types.void, ...rest] }, types) {
      const isPlain = types.bits(types.lane(type)) > 0 || types.kind(types.lane(type)) === 'uptr';
      if (!types.isVector(type) || !isPlain || rest.length > 0)
        return 'needs one type argument: a vector of numbers or pointers';
      const place = isScattered ? types.shapedLike(type, Types.ptr) : Types.ptr;
      return { params: [place, types.shapedLike(type, Types.i1), type], results: isLoad ? [type] : [] };
    },
    lower({ emit, operands: [place, conditions, vector] }) {
      const { body } = emit;
      const { element, length } = body.types.info(body.type(vector));
      let result = vector;
      for (let index = 0; index < length; index++) {
        const access = (): Value[] => {
          const address = addressOf(emit, place, index, element);
          if (isLoad) return [emit.load(element, address, alignFlags(1))];
          emit.store(address, emit.lane(vector, index), alignFlags(1));
          return [];
        };
        const isAlways =
          body.isConstant(conditions) && body.isConstantEqual(constantMember(body, conditions, index), -1);
        const kept = isLoad && !isAlways ? [emit.lane(vector, index)] : [];
        const [lane] = isAlways ? access() : onlyIf(emit, emit.lane(conditions, index), kept, access);
        if (isLoad)
          result = emit.instruction(
            Op.INSERTELEMENT,
            body.type(vector),
            result,
            body.constant(Types.i32, index),
            lane,
          );
      }
      return isLoad ? [result] : [];
    },
  };
}

export const MASKED_INTRINSICS: readonly IntrinsicDefinition[] = [
  masked('load', true, false),
  masked('store', false, false),
  masked('gather', true, true),
  masked('scatter', false, true),
];
