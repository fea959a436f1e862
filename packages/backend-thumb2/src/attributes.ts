import type { Cpu } from './cpus.js';

/** From "Addenda to, and Errata in, the ABI for the Arm Architecture". */
const Tag = {
  file: 1,
  cpuName: 5,
  cpuArchitecture: 6,
  cpuProfile: 7,
  thumbUse: 9,
  floatArchitecture: 10,
  denormals: 20,
  numberModel: 23,
  alignNeeded: 24,
  alignPreserved: 25,
  hardFloatUse: 27,
  floatArguments: 28,
  unalignedAccess: 34,
} as const;

const FORMAT_VERSION = 0x41;

/** What an object promises and needs, as tags and values, by which a linker refuses a bad mix. */
export function buildAttributes(cpu: Cpu, isHardFloat: boolean): [number, number][] {
  const { floatUnit } = cpu;
  const attributes: [number, number][] = [
    [Tag.cpuArchitecture, cpu.architectureTag],
    [Tag.cpuProfile, cpu.profile.charCodeAt(0)],
    [Tag.thumbUse, 2],
    [Tag.floatArchitecture, floatUnit?.architectureTag ?? 0],
    [Tag.denormals, 1],
    [Tag.numberModel, 3],
    [Tag.alignNeeded, 1],
    [Tag.alignPreserved, 1],
    [Tag.hardFloatUse, Number(floatUnit?.hasDouble === false)],
    [Tag.floatArguments, Number(isHardFloat)],
    [Tag.unalignedAccess, 1],
  ];
  return attributes.filter(([, value]) => value !== 0);
}

/** The contents of `.ARM.attributes`. Every number here fits one byte. */
export function attributeSection(cpu: Cpu, isHardFloat: boolean): Uint8Array {
  const text = (value: string): number[] => [...new TextEncoder().encode(value), 0];
  const attributes = [Tag.cpuName, ...text(cpu.name), ...buildAttributes(cpu, isHardFloat).flat()];
  const file = [Tag.file, attributes.length + 5, 0, 0, 0, ...attributes];
  const vendor = [...text('aeabi'), ...file];
  return Uint8Array.of(FORMAT_VERSION, vendor.length + 4, 0, 0, 0, ...vendor);
}
