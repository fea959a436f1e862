import {
  Effect,
  type Emitter,
  type IntrinsicDefinition,
  Op,
  type Opcode,
  Types,
  type Value,
} from '@muster/core-ir';
import { apply } from './rows.js';

/** An opcode, or the name of an intrinsic. */
type Combiner = Opcode | string;

function combine(emit: Emitter, combiner: Combiner, a: Value, b: Value): Value {
  return typeof combiner === 'string' ? apply(emit, combiner, a, b) : emit.binary(combiner, a, b);
}

function lanesOf(emit: Emitter, vector: Value): Value[] {
  const length = emit.body.types.memberCount(emit.body.type(vector));
  return Array.from({ length }, (_, index) => emit.lane(vector, index));
}

/** Combines the two halves of a vector, and those of the result, for as long as there are halves. */
function folded(emit: Emitter, combiner: Combiner, vector: Value): Value {
  const length = emit.body.types.memberCount(emit.body.type(vector)) / 2;
  if (!Number.isInteger(length) || length < 2) return vector;
  const half = (first: number): Value =>
    emit.shuffle(
      vector,
      vector,
      Array.from({ length }, (_, index) => first + index),
    );
  return folded(emit, combiner, combine(emit, combiner, half(0), half(length)));
}

/** Whether any or all conditions hold is a test of their bits. */
function testConditions(emit: Emitter, combiner: Combiner, conditions: Value): Value | undefined {
  const { types } = emit.body;
  const { element, length } = types.info(emit.body.type(conditions));
  if (element !== Types.i1 || length > 64 || (combiner !== Op.OR && combiner !== Op.AND)) return undefined;
  const bits = emit.convert(Op.BITCAST, types.int(length), conditions);
  return combiner === Op.OR
    ? emit.compare(Op.NE, bits, emit.like(bits, 0))
    : emit.compare(Op.EQ, bits, emit.like(bits, -1));
}

/** An `ordered` reduction takes a starting value before the vector, and goes from lane 0 up. */
function reduction(
  name: string,
  combiner: Combiner,
  kind: 'integer' | 'float' | 'ordered',
): IntrinsicDefinition {
  return {
    name: `muster.vector.reduce.${name}`,
    effects: Effect.NONE,
    typing({ types: [type = Types.void, ...rest] }, types) {
      const lane = types.lane(type);
      const fits = kind === 'integer' ? types.isInt(lane) : types.isFloat(lane);
      if (!fits || lane === type || rest.length > 0) {
        return `needs one type argument: a vector of ${kind === 'integer' ? 'integers' : 'floats'}`;
      }
      return { params: kind === 'ordered' ? [lane, type] : [type], results: [lane] };
    },
    lower({ emit, operands }) {
      if (kind === 'ordered')
        return [
          lanesOf(emit, operands[1]).reduce(
            (total, lane) => combine(emit, combiner, total, lane),
            operands[0],
          ),
        ];
      const tested = testConditions(emit, combiner, operands[0]);
      if (tested !== undefined) return [tested];
      const lanes = lanesOf(emit, folded(emit, combiner, operands[0]));
      // A balanced tree, so that the steps do not all wait for each other.
      for (let next = 0; next + 1 < lanes.length; next += 2) {
        lanes.push(combine(emit, combiner, lanes[next], lanes[next + 1]));
      }
      return lanes.slice(-1);
    },
  };
}

export const REDUCTION_INTRINSICS: readonly IntrinsicDefinition[] = [
  reduction('add', Op.ADD, 'integer'),
  reduction('mul', Op.MUL, 'integer'),
  reduction('and', Op.AND, 'integer'),
  reduction('or', Op.OR, 'integer'),
  reduction('xor', Op.XOR, 'integer'),
  ...['smin', 'smax', 'umin', 'umax'].map((name) => reduction(name, name, 'integer')),
  reduction('fmin', 'minnum', 'float'),
  reduction('fmax', 'maxnum', 'float'),
  reduction('fadd', Op.FADD, 'ordered'),
  reduction('fmul', Op.FMUL, 'ordered'),
];
