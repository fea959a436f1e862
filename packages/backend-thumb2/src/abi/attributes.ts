import type { SizedType } from '@muster/core-ir/internal';
import type { Variant } from '../hardware/variants.js';

/** From "Addenda to, and Errata in, the ABI for the Arm Architecture". */
const Tag = {
  file: 1,
  cpuName: 5,
  cpuArchitecture: 6,
  cpuProfile: 7,
  thumbUse: 9,
  floatArchitecture: 10,
  r9Use: 14,
  wideCharSize: 18,
  denormals: 20,
  numberModel: 23,
  alignNeeded: 24,
  alignPreserved: 25,
  enumSize: 26,
  hardFloatUse: 27,
  floatArguments: 28,
  unalignedAccess: 34,
} as const;

const FORMAT_VERSION = 0x41;
const R9_UNUSED = 3;
/** By the bytes of the smallest enum: as small as its values allow, or as wide as an `int`. */
const ENUM_SIZES: Readonly<Record<number, number>> = { 1: 1, 4: 2 };

export type TypeSizes = ReadonlyMap<SizedType, number>;

/** What an object promises and needs, as tags and values, by which a linker refuses a bad mix. */
export function buildAttributes(variant: Variant, sizes: TypeSizes): [number, number][] {
  const { cpu, isHardFloat } = variant;
  const { floatUnit } = cpu;
  const attributes: [number, number][] = [
    [Tag.cpuArchitecture, cpu.architectureTag],
    [Tag.cpuProfile, cpu.profile.charCodeAt(0)],
    [Tag.thumbUse, 2],
    [Tag.floatArchitecture, floatUnit?.architectureTag ?? 0],
    [Tag.r9Use, variant.reservesR9 ? R9_UNUSED : 0],
    [Tag.wideCharSize, sizes.get('wchar') ?? 0],
    [Tag.denormals, 1],
    [Tag.numberModel, 3],
    [Tag.alignNeeded, 1],
    [Tag.alignPreserved, 1],
    [Tag.enumSize, ENUM_SIZES[sizes.get('enum') ?? 0] ?? 0],
    [Tag.hardFloatUse, Number(floatUnit?.hasDouble === false)],
    [Tag.floatArguments, Number(isHardFloat)],
    [Tag.unalignedAccess, Number(!variant.needsAlignment)],
  ];
  return attributes.filter(([, value]) => value !== 0);
}

/** The contents of `.ARM.attributes`. Every number here fits one byte. */
export function attributeSection(variant: Variant, sizes: TypeSizes): Uint8Array {
  const text = (value: string): number[] => [...new TextEncoder().encode(value), 0];
  const attributes = [Tag.cpuName, ...text(variant.cpu.name), ...buildAttributes(variant, sizes).flat()];
  const file = [Tag.file, attributes.length + 5, 0, 0, 0, ...attributes];
  const vendor = [...text('aeabi'), ...file];
  return Uint8Array.of(FORMAT_VERSION, vendor.length + 4, 0, 0, 0, ...vendor);
}
