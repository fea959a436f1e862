import type { Type, TypeTable } from '@muster/core-ir';
import { holdsReferences } from '@muster/core-ir/internal';
import type { GuestMemory } from '../memory/guest-memory.js';
import type { GuestValue, TypedValues } from '../memory/values.js';
import { type Marker, taggedAddress } from './marker.js';
import { type Shapes, SLOT_KIND_MASK, SlotKind } from './shapes.js';
import type { Tracer } from './tracer.js';

/** Marks each root that it is shown. */
export class MarkingTracer implements Tracer {
  /** How many roots it has been shown, which is part of what a collection costs. */
  rootCount = 0;

  constructor(
    private readonly marker: Marker,
    private readonly memory: GuestMemory,
    private readonly types: TypeTable,
    private readonly shapes: Shapes,
  ) {}

  address(address: number): void {
    this.rootCount++;
    this.marker.markInterior(address);
  }

  location(type: Type, address: number): void {
    const { memory } = this;
    for (const slot of this.shapes.ofType(type).slots) {
      const kind = slot & SLOT_KIND_MASK;
      const at = address + slot - kind;
      if (kind === SlotKind.Weak) this.marker.addWeakSlot(at);
      else
        this.address(
          kind === SlotKind.Tagged
            ? taggedAddress(memory.uint32(at), memory.uint32(at + 4))
            : memory.word(at),
        );
    }
  }

  value(type: Type, value: GuestValue): void {
    const { types } = this;
    if (!holdsReferences(types, type)) return;
    if (typeof value === 'object')
      for (const [index, part] of value.entries()) this.value(types.member(type, index), part);
    else if (types.kind(type) !== 'tagref64') this.address(Number(value));
    else
      this.address(
        taggedAddress(Number(BigInt.asIntN(32, value as bigint)), Number((value as bigint) >> 32n)),
      );
  }

  values({ types, values }: TypedValues): void {
    for (const [index, value] of values.entries()) this.value(types[index], value);
  }
}
