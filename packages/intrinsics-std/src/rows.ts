import {
  Effect,
  type Emitter,
  type IntrinsicDefinition,
  type IntrinsicLowering,
  type Type,
  Types,
  type Value,
} from '@muster/core-ir';

/** A lowering, with the first operand's type and the width of its lanes at hand. */
export interface Lowering extends IntrinsicLowering {
  readonly type: Type;
  readonly bits: number;
}

type Lower = (lowering: Lowering, ...operands: Value[]) => Value | Value[];

interface Row<Scalar> {
  readonly operands: number;
  /** A second result, of type `int<1>`. */
  readonly withFlag?: boolean;
  /** `lower` takes vectors too. */
  readonly lowersVectors?: boolean;
  /** The width must be a multiple of this. */
  readonly widthStep?: number;
  evaluate?(bits: number, ...operands: Scalar[]): Scalar | Scalar[];
  readonly lower: Lower;
}

/** A pure intrinsic whose operands and result all have its one type argument, a scalar or a vector. */
function lanewise<Scalar extends bigint | number>(
  kind: 'integer' | 'float',
  name: string,
  row: Row<Scalar>,
): IntrinsicDefinition {
  const { evaluate, widthStep = 1 } = row;
  return {
    name: `muster.${name}`,
    effects: Effect.NONE,
    lanewise: true,
    lowersVectors: row.lowersVectors,
    typing({ types: [type = Types.void, ...rest] }, types) {
      const lane = types.lane(type);
      const fits = kind === 'float' ? types.isFloat(lane) : types.isInt(lane);
      if (!fits || rest.length > 0) return `needs one type argument: a scalar or vector of ${kind}s`;
      if (types.bits(lane) % widthStep !== 0) return `needs a width that is a multiple of ${widthStep}`;
      const results = row.withFlag ? [type, types.shapedLike(type, Types.i1)] : [type];
      return { params: new Array(row.operands).fill(type), results };
    },
    lower(lowering) {
      const { emit, operands } = lowering;
      const type = emit.body.type(operands[0]);
      const results = row.lower(withType(lowering, type), ...operands);
      return Array.isArray(results) ? results : [results];
    },
    evaluate:
      evaluate && ((operands, bits) => [evaluate(bits, ...(operands as Scalar[]))].flat() as Scalar[]),
  };
}

function withType(lowering: IntrinsicLowering, type: Type): Lowering {
  const { emit, operands, intrinsic, optimiseSize } = lowering;
  const isNative = (name: string, argument: Type): boolean => lowering.isNative(name, argument);
  return {
    emit,
    operands,
    intrinsic,
    optimiseSize,
    isNative,
    type,
    bits: emit.body.types.bits(emit.body.types.lane(type)),
  };
}

/** `evaluate` gets unsigned operands, and may give any integer that is congruent to the result. */
export function onIntegers(
  name: string,
  row: Row<bigint> & Required<Pick<Row<bigint>, 'evaluate'>>,
): IntrinsicDefinition {
  const evaluate = (bits: number, ...operands: bigint[]): bigint[] =>
    [row.evaluate(bits, ...operands)].flat().map((result) => BigInt.asUintN(bits, result));
  return lanewise('integer', name, { ...row, evaluate });
}

export function onFloats(name: string, row: Row<number>): IntrinsicDefinition {
  return lanewise('float', name, row);
}

/** Calls a standard intrinsic on the type of its first operand. */
export function apply(emit: Emitter, name: string, ...operands: Value[]): Value {
  return emit.intrinsic(`muster.${name}`, ...operands);
}
