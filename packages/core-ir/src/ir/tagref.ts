/**
 * The bits of a `tagref64`. A double stands for itself, with every NaN made the one quiet NaN. The other
 * two kinds hide in the remaining NaNs, and keep their highest bit in the sign:
 *
 *     integer     s 11111111111 <51 bits of the integer> 1
 *     reference   s 11111111111 <5 bits of the tag> <bits 46 to 2 of the address> 10
 */
export const TAGREF = {
  intMask: 0x7ff0_0000_0000_0001n,
  intPattern: 0x7ff0_0000_0000_0001n,
  refMask: 0x7ff0_0000_0000_0003n,
  refPattern: 0x7ff0_0000_0000_0002n,
  addressMask: 0x0000_7fff_ffff_fffcn,
  quietNaN: 0x7ff8_0000_0000_0000n,
  /** Where the bits below the highest lie. */
  int: { bits: 52, shift: 1 },
  tag: { bits: 6, shift: 47 },
} as const;

export interface TagrefField {
  readonly bits: number;
  readonly shift: number;
}

export function packTagrefField({ bits, shift }: TagrefField, value: bigint): bigint {
  return (BigInt.asUintN(bits - 1, value) << BigInt(shift)) | ((value >> BigInt(bits - 1)) << 63n);
}

export function unpackTagrefField({ bits, shift }: TagrefField, tagref: bigint): bigint {
  return BigInt.asUintN(bits - 1, tagref >> BigInt(shift)) | ((tagref >> 63n) << BigInt(bits - 1));
}
