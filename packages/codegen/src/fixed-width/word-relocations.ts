import type { RelocationKind } from '@muster/core-ir';

function word(
  name: string,
  elfType: number,
  value: (target: number, place: number) => number,
): RelocationKind {
  return {
    name,
    elfType,
    apply: (bytes, offset, target, place) => bytes.setUint32(offset, value(target, place), true),
    storeAddend: (bytes, offset, addend) => bytes.setInt32(offset, addend, true),
  };
}

/** A little-endian 32-bit address. */
export function absoluteWord(name: string, elfType: number): RelocationKind {
  return word(name, elfType, (target) => target);
}

/** A little-endian 32-bit distance from the field. */
export function relativeWord(name: string, elfType: number): RelocationKind {
  return word(name, elfType, (target, place) => target - place);
}
