import type { Feature } from '@muster/backend-x86/extension';
import { Op, type Term, type Type, Types, type TypeTable } from '@muster/core-ir';
import { type LaneName, type Row, VECTOR_BITS } from './row.js';

/** The integer that has a bit for each lane. */
export function maskFor(lanes: number): LaneName {
  return `i${Math.max(lanes, 8)}` as LaneName;
}

/** A mask's low bits as conditions, one for each lane of a vector type. */
export function conditionsOf(mask: Term, types: TypeTable, vector: Type): Term {
  return mask.to(types.int(types.memberCount(vector))).cast(Op.BITCAST, types.shapedLike(vector, Types.i1));
}

/** Vectors below 512 bits need AVX512VL too. */
export function featuresAt(bits: number, feature: Feature): Feature[] {
  return bits < 512 ? [feature, 'avx512vl'] : [feature];
}

function unpack(suffix: string, builtin: string, bits: number, feature: Feature, prefix: string): Row {
  const mask = maskFor(bits);
  const half = BigInt(bits / 2);
  return {
    name: `avx512.kunpck.${suffix}`,
    builtin,
    params: [mask, mask],
    result: mask,
    native: {
      features: [feature],
      mnemonic: `kunpck${suffix}`,
      opcode: `VEX L256 ${prefix}0F 4B /r`,
      fields: '=k kvex kr',
      operands: [0, 1],
    },
    portable: ({ operands: [high, low] }) => high.shl(half).or(low.and((1n << half) - 1n)),
  };
}

function spread(letter: string, laneBits: number, feature: Feature, opcode: string): Row[] {
  return VECTOR_BITS.map((bits) => ({
    name: `avx512.cvtmask2${letter}.${bits}`,
    builtin: `cvtmask2${letter}${bits}`,
    params: [maskFor(bits / laneBits)],
    result: [bits / laneBits, `i${laneBits}` as LaneName],
    native: {
      features: featuresAt(bits, feature),
      mnemonic: `vpmovm2${letter}`,
      opcode: `EVEX L${bits} F3 ${opcode} /r`,
      fields: `=x${bits} kr`,
      operands: [0],
    },
    portable: ({ emit, operands: [mask], result }) =>
      conditionsOf(mask, emit.body.types, result).cast(Op.SEXT, result),
  }));
}

export function maskRows(): Row[] {
  return [
    unpack('bw', 'kunpckhi', 16, 'avx512f', '66 '),
    unpack('wd', 'kunpcksi', 32, 'avx512bw', ''),
    unpack('dq', 'kunpckdi', 64, 'avx512bw', 'W '),
    {
      name: 'avx512.kortestz.w',
      builtin: 'kortestzhi',
      params: ['i16', 'i16'],
      result: 'i32',
      native: {
        features: ['avx512f'],
        mnemonic: 'kortestw',
        opcode: 'VEX 0F 98 /r',
        fields: 'k kr',
        operands: [0, 1],
        givesZeroFlag: true,
      },
      portable: ({ operands: [a, b] }) => a.or(b).equals(0).to(Types.i32),
    },
    ...spread('b', 8, 'avx512bw', '0F38 28'),
    ...spread('w', 16, 'avx512bw', 'W 0F38 28'),
    ...spread('d', 32, 'avx512dq', '0F38 38'),
    ...spread('q', 64, 'avx512dq', 'W 0F38 38'),
  ];
}
