import type { MachineModel } from '@muster/codegen';
import { CORTEX_A8_MODEL, CORTEX_M4_MODEL, CORTEX_M7_MODEL } from './models.js';

export interface FloatUnit {
  /** What GNU as calls it, and its `Tag_FP_arch`. */
  readonly name: string;
  readonly architectureTag: number;
  readonly hasDouble: boolean;
  readonly hasFusedMultiply: boolean;
  readonly hasRounding: boolean;
}

export interface Cpu {
  readonly name: string;
  /** `Tag_CPU_arch`. */
  readonly architectureTag: number;
  readonly profile: 'M' | 'A';
  readonly hasDivide: boolean;
  /** Half-word multiplication, and extension with addition. */
  readonly hasDsp: boolean;
  readonly floatUnit: FloatUnit | undefined;
  readonly model: MachineModel;
  /** Its `uc_cpu_arm` number. */
  readonly unicornModel: number;
}

const [V7, V7E_M] = [10, 13];

/** The first is the default. */
export const CPUS: readonly Cpu[] = [
  {
    name: 'cortex-m7',
    architectureTag: V7E_M,
    profile: 'M',
    hasDivide: true,
    hasDsp: true,
    floatUnit: {
      name: 'fpv5-d16',
      architectureTag: 8,
      hasDouble: true,
      hasFusedMultiply: true,
      hasRounding: true,
    },
    model: CORTEX_M7_MODEL,
    unicornModel: 10,
  },
  {
    name: 'cortex-m4',
    architectureTag: V7E_M,
    profile: 'M',
    hasDivide: true,
    hasDsp: true,
    floatUnit: {
      name: 'fpv4-sp-d16',
      architectureTag: 6,
      hasDouble: false,
      hasFusedMultiply: true,
      hasRounding: false,
    },
    model: CORTEX_M4_MODEL,
    unicornModel: 9,
  },
  {
    name: 'cortex-m3',
    architectureTag: V7,
    profile: 'M',
    hasDivide: true,
    hasDsp: false,
    floatUnit: undefined,
    model: CORTEX_M4_MODEL,
    unicornModel: 8,
  },
  {
    name: 'cortex-a8',
    architectureTag: V7,
    profile: 'A',
    hasDivide: false,
    hasDsp: true,
    floatUnit: {
      name: 'vfpv3-d16',
      architectureTag: 4,
      hasDouble: true,
      hasFusedMultiply: false,
      hasRounding: false,
    },
    model: CORTEX_A8_MODEL,
    unicornModel: 15,
  },
];
