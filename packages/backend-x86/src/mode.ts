import { type Type, Types } from '@muster/core-ir';

/** What differs between x86-64 and i386, and between their CPUs. */
export interface Mode {
  readonly is64: boolean;
  readonly wordBits: 32 | 64;
  readonly wordBytes: 4 | 8;
  readonly word: Type;
  readonly features: ReadonlySet<Feature>;
}

export type Feature = 'sse4.1' | 'popcnt' | 'lzcnt' | 'bmi1' | 'bmi2';

const V2: readonly Feature[] = ['sse4.1', 'popcnt'];
const V3: readonly Feature[] = [...V2, 'lzcnt', 'bmi1', 'bmi2'];

/** The psABI's levels, with the features of each that the rules use. */
export const CPU_FEATURES: Readonly<Record<string, readonly Feature[]>> = {
  'x86-64': [],
  'x86-64-v2': V2,
  'x86-64-v3': V3,
  'x86-64-v4': V3,
};

export function modeOf(wordBits: 32 | 64, features: readonly Feature[]): Mode {
  const is64 = wordBits === 64;
  return {
    is64,
    wordBits,
    wordBytes: is64 ? 8 : 4,
    word: is64 ? Types.i64 : Types.i32,
    features: new Set(features),
  };
}
