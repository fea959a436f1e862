import {
  alignUp,
  CompileError,
  type Image,
  link,
  type Machine,
  type ObjectCode,
  type SegmentKind,
} from '@muster/core-ir';
import { type GuestMemory, PAGE_SIZE, type Protection } from '../../memory/guest-memory.js';

const PROTECTIONS: Readonly<Record<SegmentKind, Protection>> = {
  code: 'read-execute',
  constants: 'read',
  variables: 'read-write',
};

/** Links code into guest memory. Its pages are writable before they are executable, and never both. */
export function loadImage(code: ObjectCode, machine: Machine, memory: GuestMemory): Image {
  const allocate = (kind: SegmentKind, size: number, align: number): number => {
    const start = memory.reserve(Math.max(size, 1) + Math.max(align - PAGE_SIZE, 0));
    if (start === undefined) throw new CompileError(`the program's ${kind} do not fit in guest memory`);
    return alignUp(start, align);
  };
  const image = link(code, machine, { allocate });
  for (const { kind, address, size, bytes } of Object.values(image.segments)) {
    memory.bytes(address, bytes.length).set(bytes);
    if (size > 0) memory.backing.protect(address, alignUp(size, PAGE_SIZE), PROTECTIONS[kind]);
  }
  return image;
}
