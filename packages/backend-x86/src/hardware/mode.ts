import { type Type, Types } from '@muster/core-ir';
import type { Feature } from './extension.js';

/** What differs between x86-64 and i386, and between their CPUs. */
export interface Mode {
  readonly is64: boolean;
  readonly wordBits: 32 | 64;
  readonly wordBytes: 4 | 8;
  readonly word: Type;
  readonly features: ReadonlySet<Feature>;
  readonly vectorBits: number;
  /** How wide a vector other compilers pass in one register. With AVX but not AVX2, that is wider than ours. */
  readonly passedVectorBits: number;
  /** The types of its vector registers, narrowest first. */
  readonly vectorTypes: readonly Type[];
}

const V2: readonly Feature[] = ['ssse3', 'sse4.1', 'sse4.2', 'popcnt'];
const V3: readonly Feature[] = [...V2, 'lzcnt', 'bmi1', 'bmi2', 'avx2', 'fma'];
const V4: readonly Feature[] = [...V3, 'avx512f', 'avx512bw', 'avx512cd', 'avx512dq', 'avx512vl'];

/** The psABI's levels and the two CPUs that intrinsics need beyond those, with the features of each that the rules use. */
export const CPU_FEATURES: Readonly<Record<string, readonly Feature[]>> = {
  'x86-64': [],
  'x86-64-v2': V2,
  'x86-64-v3': V3,
  'x86-64-v4': V4,
  'skylake-avx512': [...V4, 'pku'],
  knl: [...V3, 'avx512f', 'avx512er'],
};

export function modeOf(wordBits: 32 | 64, features: readonly Feature[], passedVectorBits = 0): Mode {
  const is64 = wordBits === 64;
  const vectorBits = features.includes('avx512vl') ? 512 : features.includes('avx2') ? 256 : 128;
  return {
    vectorBits,
    passedVectorBits: Math.max(passedVectorBits, features.includes('avx512f') ? 512 : vectorBits),
    vectorTypes: [Types.v128, Types.v256, Types.v512].filter((_, index) => 128 << index <= vectorBits),
    is64,
    wordBits,
    wordBytes: is64 ? 8 : 4,
    word: is64 ? Types.i64 : Types.i32,
    features: new Set(features),
  };
}
