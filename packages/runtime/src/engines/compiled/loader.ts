import { type Image, link, type Machine, type ObjectCode, type SegmentKind } from '@muster/core-ir';
import { Arena } from '../../memory/arena.js';
import type { GuestMemory, Protection } from '../../memory/guest-memory.js';

const MIB = 2 ** 20;

/** `room` is what an open program has in all. */
const SEGMENTS: Readonly<Record<SegmentKind, { protection: Protection; room: number }>> = {
  code: { protection: 'read-execute', room: 256 * MIB },
  constants: { protection: 'read', room: 64 * MIB },
  variables: { protection: 'read-write', room: 256 * MIB },
};

/** A direct call reaches at least this far on every 32-bit target. */
const NARROW_CODE_ROOM = 16 * MIB;

/** Links code into guest memory. All that it loads lies close enough together for direct calls. */
export class Loader {
  private readonly arenas: Partial<Record<SegmentKind, Arena>> = {};

  constructor(
    private readonly machine: Machine,
    private readonly memory: GuestMemory,
    private readonly isOpen: boolean,
  ) {}

  load(code: ObjectCode, resolve?: (name: string) => number | undefined): Image {
    const allocate = (kind: SegmentKind, size: number, align: number): number =>
      this.allocate(kind, size, align);
    const image = link(code, this.machine, { allocate, resolve });
    for (const { kind, address, bytes } of Object.values(image.segments))
      this.arenas[kind]?.write(address, bytes);
    return image;
  }

  allocate(kind: SegmentKind, size: number, align: number): number {
    const { protection, room } = SEGMENTS[kind];
    const reach = kind === 'code' && this.memory.wordSize === 4 ? NARROW_CODE_ROOM : room;
    this.arenas[kind] ??= new Arena(this.memory, kind, this.isOpen ? reach : size + align, protection);
    return this.arenas[kind].allocate(size, align);
  }
}
