import type { LaneOperation, Narrowing, VectorEmitter, VectorUnit } from '@muster/codegen';
import { type Emitter, Flag, Op, type Type, Types, type Value } from '@muster/core-ir';
import type { Mode } from '../hardware/mode.js';
import type { VectorInstructions } from '../instructions/vector.js';
import { select, signBits } from './conditions.js';
import { build, extract, insert, splat } from './lanes.js';
import { floatSuffix, Natives } from './natives.js';
import { type Way, waysByOperation } from './operations.js';
import { shuffle } from './shuffles.js';
import { extend, narrow, saturates } from './widths.js';

const LANE_NAMES = new Map(
  (['i8', 'i16', 'i32', 'i64', 'f32', 'f64'] as const).map((name) => [Types[name], name]),
);
const MASKED_LANES: readonly Type[] = [Types.i32, Types.i64, Types.f32, Types.f64];
const YMM_BYTES = 32;

let ways: ReadonlyMap<string, readonly Way[]> | undefined;

/** The first way in which a CPU can do an operation. */
export function wayFor({ features }: Mode, operation: LaneOperation): Way | undefined {
  ways ??= waysByOperation();
  const [lane, result] = [operation.lane, operation.resultLane].map((type) => LANE_NAMES.get(type));
  const takes = (lanes: string): boolean => lanes === lane || lanes === `${lane}>${result}`;
  return ways
    .get(operation.name)
    ?.find(
      (way) =>
        way.lanes.split(' ').some(takes) &&
        (!way.needs || features.has(way.needs)) &&
        (way.when?.(operation) ?? true),
    );
}

export function hasMaskedAccess({ features }: Mode, lane: Type): boolean {
  return features.has('avx2') && MASKED_LANES.includes(lane);
}

/** `vmaskmov` has no 512-bit form, so such an access is two. */
function accessMasked(x: Natives, lane: Type, address: Value, operands: readonly Value[]): Value {
  const { body, emit } = x;
  const [type, isLoad] = [body.type(operands[0]), operands.length === 1];
  if (type === Types.v512) {
    const [low, high] = [0, 1].map((half) => {
      const halves = operands.map((operand) => x.part(operand, half, Types.v256));
      return accessMasked(x, lane, emit.ptrAdd(address, emit.word(half * YMM_BYTES)), halves);
    });
    return isLoad ? x.join(low, high) : high;
  }
  const name = `mask${isLoad ? 'load' : 'store'}${floatSuffix(body.types.bits(lane) === 32 ? Types.f32 : Types.f64)}`;
  const access = x.make(name, body.types.bits(type), isLoad ? type : Types.void, [address, ...operands]);
  body.setOp(access, isLoad ? Op.NATIVE_LOAD : Op.NATIVE_STORE);
  body.setTypeArgument(access, type);
  body.setFlags(access, Flag.PTR);
  return access;
}

export class X86VectorUnit implements VectorUnit {
  readonly registerBits: number;

  constructor(
    private readonly mode: Mode,
    private readonly table: VectorInstructions,
  ) {
    this.registerBits = mode.vectorBits;
  }

  supports(operation: LaneOperation): boolean {
    if (/^muster\.masked\.(load|store)$/.test(operation.name))
      return hasMaskedAccess(this.mode, operation.lane);
    return wayFor(this.mode, operation) !== undefined;
  }

  saturates(fromBits: number, narrowing: Narrowing): boolean {
    return saturates(this.mode, fromBits, narrowing);
  }

  emitter(emit: Emitter): VectorEmitter {
    const x = new Natives(emit, this.mode, this.table);
    const bitsOf = (lane: Type): number => emit.body.types.bits(lane);
    return {
      operate: (operation, operands, type) => {
        const site = { ...operation, x, type, bits: bitsOf(operation.lane) };
        return (wayFor(this.mode, operation) as Way).emit(site, ...(operands as [Value, Value, Value]));
      },
      select: (lane, ...operands) => select(x, bitsOf(lane), ...operands),
      extend: (...args) => extend(x, ...args),
      narrow: (...args) => narrow(x, ...args),
      shuffle: (lane, ...args) => shuffle(x, bitsOf(lane), ...args),
      splat: (...args) => splat(x, ...args),
      build: (...args) => build(x, ...args),
      extract: (...args) => extract(x, ...args),
      insert: (...args) => insert(x, ...args),
      part: (...args) => x.part(...args),
      join: (...args) => x.join(...args),
      widen: (...args) => x.widen(...args),
      signBits: (...args) => signBits(x, ...args),
      maskedLoad: (lane, address, ...operands) => accessMasked(x, lane, address, operands),
      maskedStore: (lane, address, ...operands) => accessMasked(x, lane, address, operands),
    };
  }
}
