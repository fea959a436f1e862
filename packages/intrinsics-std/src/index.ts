import { API_VERSION, INTRINSICS, type Plugin } from '@muster/core-ir';
import { ARITHMETIC_INTRINSICS } from './arithmetic.js';
import { BIT_INTRINSICS } from './bits.js';
import { FLOAT_INTRINSICS } from './floats.js';
import { HARDENING_INTRINSICS } from './hardening.js';
import { MASKED_INTRINSICS } from './masked.js';
import { MEMORY_INTRINSICS } from './memory.js';
import { PARTIAL_SUM_INTRINSICS } from './partial-sums.js';
import { REDUCTION_INTRINSICS } from './reductions.js';

const FAMILIES = [
  BIT_INTRINSICS,
  ARITHMETIC_INTRINSICS,
  FLOAT_INTRINSICS,
  MEMORY_INTRINSICS,
  HARDENING_INTRINSICS,
  MASKED_INTRINSICS,
  REDUCTION_INTRINSICS,
  PARTIAL_SUM_INTRINSICS,
];

/** The `@muster.*` intrinsics, each with a lowering for machines that lack it. */
export function intrinsicsStd(): Plugin {
  return {
    name: 'intrinsics-std',
    apiVersion: API_VERSION,
    trusted: true,
    register: (registry) => registry.add(INTRINSICS, FAMILIES.flat()),
  };
}
