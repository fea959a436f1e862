import { type Token, token } from '@muster/core-ir';

/** An instruction-set extension, by GCC's name for it. */
export type Feature =
  | 'ssse3'
  | 'sse4.1'
  | 'sse4.2'
  | 'popcnt'
  | 'lzcnt'
  | 'bmi1'
  | 'bmi2'
  | 'avx2'
  | 'fma'
  | 'avx512f'
  | 'avx512bw'
  | 'avx512cd'
  | 'avx512dq'
  | 'avx512vl'
  | 'avx512er'
  | 'pku';

/** A register that an instruction uses without naming it. */
export type FixedRegister = 'eax' | 'ecx' | 'edx';

/**
 * The instruction that does an intrinsic, where the CPU has its features and its operands fit registers.
 *
 * The first field takes the result if it is written. Under a `kmask` field it is `+x`, and starts as the operand
 * whose lanes stay where the mask is clear; a mask of all ones is left out, and zeros are made by zero-masking.
 * An integer is moved to or from a mask register as its field requires.
 */
export interface X86Intrinsic {
  /** That of an intrinsic without type arguments. */
  readonly name: string;
  readonly features: readonly Feature[];
  readonly mnemonic: string;
  /** In the manual's notation: `EVEX F3 0F 58 /r`. */
  readonly opcode: string;
  /** In Intel's order, as the package's README describes them: `+x kmask xvex xm32`. */
  readonly fields: string;
  /** For each field that is read, the index of the intrinsic's operand. */
  readonly operands: readonly number[];
  /** The operand that is 4 for the current mode, or else 8 plus a mode that goes into the instruction. */
  readonly rounding?: number | undefined;
  /** The operand that is 4, or 8 to suppress exceptions. */
  readonly suppression?: number | undefined;
  /** Some operand is an `int<64>`, for which i386 has no register. */
  readonly hasWideIntegers?: boolean;
  /** The result is 1 if the instruction sets the zero flag, else 0. */
  readonly givesZeroFlag?: boolean;
  /** For an instruction with no fields: what its registers must hold, and those that it writes, result first. */
  readonly inputs?: Partial<Record<FixedRegister, number | 'zero'>>;
  readonly outputs?: readonly FixedRegister[];
}

/** Native lowerings, for both x86 targets. */
export const X86_INTRINSICS: Token<readonly X86Intrinsic[]> = token('x86-intrinsics');
