import {
  API_VERSION,
  Effect,
  INTRINSICS,
  type IntrinsicDefinition,
  Op,
  type Plugin,
  Types,
} from '@muster/core-ir';

/** A first intrinsic, to replace with your own: the mean of two unsigned numbers, rounded down. */
const MEAN: IntrinsicDefinition = {
  name: 'placeholder.mean',
  effects: Effect.NONE,
  typing: () => ({ params: [Types.i32, Types.i32], results: [Types.i32] }),
  evaluate: ([a, b]) => [((a as bigint) + (b as bigint)) / 2n],
  lower: ({ emit, operands: [a, b] }) => [
    emit.add(emit.and(a, b), emit.withConstant(Op.LSHR, emit.xor(a, b), 1)),
  ],
};

export default function plugin(): Plugin {
  return {
    name: 'placeholder',
    apiVersion: API_VERSION,
    register: (registry) => registry.add(INTRINSICS, [MEAN]),
  };
}
