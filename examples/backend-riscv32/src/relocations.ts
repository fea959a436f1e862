import { absoluteWord, relativeWord } from '@muster/codegen';
import type { RelocationKind } from '@muster/core-ir';

/** The low 12 bits are added as a signed number, so the upper 20 are rounded. */
export const upperPart = (value: number): number => (value + 0x800) >>> 12;
export const lowerPart = (value: number): number => (value << 20) >> 20;

/** Both kinds of immediate lie at the top of their instruction. */
function patch(bytes: DataView, offset: number, lowestBit: number, field: number): void {
  const kept = bytes.getUint32(offset, true) & ((1 << lowestBit) - 1);
  bytes.setUint32(offset, kept | (field << lowestBit), true);
}

/** Addends stand in the relocation entries, never in the code. */
function inCode(name: string, elfType: number, apply: RelocationKind['apply']): RelocationKind {
  return { name, elfType, apply, storeAddend() {} };
}

export const ABSOLUTE: RelocationKind = absoluteWord('R_RISCV_32', 1);
export const RELATIVE: RelocationKind = relativeWord('R_RISCV_32_PCREL', 57);
export const HI20 = inCode('R_RISCV_HI20', 26, (bytes, offset, target) =>
  patch(bytes, offset, 12, upperPart(target)),
);
export const LO12 = inCode('R_RISCV_LO12_I', 27, (bytes, offset, target) =>
  patch(bytes, offset, 20, lowerPart(target)),
);
export const CALL_PAIR: RelocationKind = {
  ...inCode('R_RISCV_CALL_PLT', 19, (bytes, offset, target, place) => {
    patch(bytes, offset, 12, upperPart(target - place));
    patch(bytes, offset + 4, 20, lowerPart(target - place));
  }),
  isCall: true,
};
