import {
  Effect,
  type Emitter,
  type IntrinsicDefinition,
  type Type,
  Types,
  type Value,
} from '@muster/core-ir';
import { apply } from './rows.js';

/** Adds each even lane to the next. */
function pairSums(emit: Emitter, vector: Value): Value {
  const length = emit.body.types.memberCount(emit.body.type(vector)) / 2;
  const [even, odd] = [0, 1].map((first) =>
    emit.shuffle(
      vector,
      vector,
      Array.from({ length }, (_, index) => 2 * index + first),
    ),
  );
  return emit.add(even, odd);
}

/** Takes two vectors, makes a term of each pair of lanes, and gives the sum of every `count` terms in one wider lane. */
function partialSums(
  name: string,
  lane: Type,
  count: number,
  terms: (emit: Emitter, a: Value, b: Value, widened: (value: Value, isSigned: boolean) => Value) => Value,
): IntrinsicDefinition {
  return {
    name: `muster.vector.${name}`,
    effects: Effect.NONE,
    typing({ types: [type = Types.void, ...rest] }, types) {
      const { element, length } = types.info(type);
      if (!types.isVector(type) || element !== lane || length % count !== 0 || rest.length > 0)
        return `needs one type argument: a vector of int<${types.bits(lane)}> whose length is a multiple of ${count}`;
      return {
        params: [type, type],
        results: [types.vector(types.int(count * types.bits(lane)), length / count)],
      };
    },
    lower({ emit, operands: [a, b], intrinsic }) {
      const { types } = emit.body;
      const wide = types.shapedLike(emit.body.type(a), types.lane(intrinsic.results[0]));
      let sums = terms(emit, a, b, (value, isSigned) => emit.resize(value, wide, isSigned));
      for (let left = count; left > 1; left /= 2) sums = pairSums(emit, sums);
      return [sums];
    },
  };
}

export const PARTIAL_SUM_INTRINSICS: readonly IntrinsicDefinition[] = [
  partialSums('dot', Types.i16, 2, (emit, a, b, widened) => emit.mul(widened(a, true), widened(b, true))),
  partialSums('distance', Types.i8, 8, (emit, a, b, widened) =>
    widened(emit.sub(apply(emit, 'umax', a, b), apply(emit, 'umin', a, b)), false),
  ),
];
