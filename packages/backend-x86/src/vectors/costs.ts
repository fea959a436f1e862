import { NONE, type Type, Types, type Value, type VectorCosts } from '@muster/core-ir';
import type { Mode } from '../hardware/mode.js';
import { hasMaskedAccess, wayFor } from './unit.js';

/** Some processors lower their clock for 512-bit instructions, so those are used only where a program asks. */
const PREFERRED_BITS = 256;
/** Stands for an operand that is the same in every lane. */
const SOME_SCALAR = 1 as Value;

const LANE_BITS = new Map([
  [Types.i8, 8],
  [Types.i16, 16],
  [Types.i32, 32],
  [Types.f32, 32],
]);

function bitsOf(lane: Type): number {
  return LANE_BITS.get(lane) ?? 64;
}

type Estimate = (mode: Mode, lane: Type, result: Type) => number | undefined;

const byComparing: Estimate = ({ features }, lane) => (lane === Types.i64 && !features.has('sse4.2') ? 9 : 4);
const throughInt32: Estimate = (_mode, ...lanes) => (lanes.includes(Types.i64) ? undefined : 4);
const byWidening: Estimate = ({ features }, lane) => (features.has('avx2') ? 128 / bitsOf(lane) : undefined);
const masked: Estimate = (mode, lane) => (hasMaskedAccess(mode, lane) ? 4 : undefined);

function shuffling({ features }: Mode, lane: Type): number {
  if (bitsOf(lane) >= 32) return 1.5;
  return features.has('avx2') ? 4 : features.has('ssse3') ? 2 : 16;
}

/** For what is not one way of the vector unit's, but several of them. */
const ESTIMATES: Readonly<Record<string, Estimate | undefined>> = {
  SELECT: ({ features }) => (features.has('avx2') ? 1 : 3),
  SHUFFLEVECTOR: shuffling,
  ZEXT: () => 1,
  SEXT: ({ features }) => (features.has('sse4.1') ? 1 : 2),
  TRUNC: () => 2,
  BITCAST: () => 0,
  FREEZE: () => 0,
  FNEG: () => 1,
  SHL: byWidening,
  LSHR: byWidening,
  ASHR: byWidening,
  SITOFP: throughInt32,
  UITOFP: throughInt32,
  FPTOSI: throughInt32,
  FPTOUI: throughInt32,
  'muster.smin': byComparing,
  'muster.smax': byComparing,
  'muster.umin': byComparing,
  'muster.umax': byComparing,
  'muster.abs': byComparing,
  'muster.fabs': () => 1,
  'muster.copysign': () => 3,
  'muster.minnum': () => 4,
  'muster.maxnum': () => 4,
  'muster.fmuladd': () => 2,
  'muster.masked.load': masked,
  'muster.masked.store': masked,
};

const ROTATIONS = /^muster\.(rot|fsh)[lr]$/;

export function vectorCosts(mode: Mode): VectorCosts {
  return {
    registerBits: Math.min(mode.vectorBits, PREFERRED_BITS),
    registers: mode.is64 ? 16 : 8,
    cost(name, lane, resultLane, isUniform) {
      const scalar = (): Value => (isUniform ? SOME_SCALAR : NONE);
      const way = wayFor(mode, { name, lane, resultLane, scalar, fits: () => false });
      if (way) return way.cost ?? 1;
      return ROTATIONS.test(name) && isUniform ? 3 : ESTIMATES[name]?.(mode, lane, resultLane);
    },
  };
}
