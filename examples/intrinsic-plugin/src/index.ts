import {
  API_VERSION,
  Effect,
  INTRINSICS,
  type IntrinsicDefinition,
  Op,
  type Plugin,
  type Value,
} from '@muster/core-ir';

/** Both conversions are `x ^= x >> distance`, for each of some distances. */
function xorShifts(name: string, distancesFor: (bits: number) => number[]): IntrinsicDefinition {
  return {
    name,
    effects: Effect.NONE,
    lanewise: true,
    typing({ types: given }, types) {
      const isInteger = given.length === 1 && types.isInt(types.lane(given[0]));
      return isInteger
        ? { params: given, results: given }
        : 'needs one type argument: an integer or a vector of them';
    },
    evaluate: ([value], bits) => [
      distancesFor(bits).reduce((x, distance) => x ^ (x >> BigInt(distance)), value as bigint),
    ],
    lower({ emit, operands: [value], intrinsic }) {
      const distances = distancesFor(emit.body.types.bits(intrinsic.types[0]));
      return [
        distances.reduce<Value>((x, distance) => emit.xor(x, emit.withConstant(Op.LSHR, x, distance)), value),
      ];
    },
  };
}

function powersOfTwoBelow(bits: number): number[] {
  return Array.from({ length: Math.ceil(Math.log2(bits)) }, (_, exponent) => 2 ** exponent);
}

/** `@gray.encode` and `@gray.decode`, on every target and engine. */
export default function grayCodePlugin(): Plugin {
  return {
    name: 'gray-code',
    apiVersion: API_VERSION,
    register(registry) {
      registry.add(INTRINSICS, [
        xorShifts('gray.encode', (bits) => powersOfTwoBelow(bits).slice(0, 1)),
        xorShifts('gray.decode', powersOfTwoBelow),
      ]);
    },
  };
}
