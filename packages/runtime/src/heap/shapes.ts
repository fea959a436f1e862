import type { Module, Type, TypeKind } from '@muster/core-ir';
import { FIRST_TYPE_TAG, holdsReferences, STACK_RECORD_TAG, StackField } from '@muster/core-ir/internal';

/** How the collector treats a place that holds a reference. */
export enum SlotKind {
  /** Refers to the start of an object. */
  Exact,
  /** Refers to any part of an object, or to its end, or to something that is not on the heap. */
  Interior,
  Weak,
  /** A `tagref64`, which may hold a reference. */
  Tagged,
}

/** A slot is its offset in bytes plus its kind. References are aligned, so the two do not overlap. */
export const SLOT_KIND_MASK = 3;

/** All that the collector needs to know about a type. */
export interface Shape {
  /** In bytes; of a hybrid's fixed part. */
  readonly size: number;
  readonly slots: Int32Array;
  /** The size of each element of a hybrid's variable part, and the slots in one. */
  readonly stride: number;
  readonly elementSlots: Int32Array;
}

function slotKindOf(kind: TypeKind): SlotKind {
  if (kind === 'tagref64') return SlotKind.Tagged;
  if (kind === 'weakref') return SlotKind.Weak;
  return kind === 'iref' ? SlotKind.Interior : SlotKind.Exact;
}

/** The shapes of a module's types, by object tag. Each is worked out when it is first needed. */
export class Shapes {
  private readonly byTag: (Shape | undefined)[] = [];

  constructor(private readonly module: Module) {
    const size = StackField.COUNT * module.layout.pointerBytes;
    this.byTag[STACK_RECORD_TAG] = {
      size,
      slots: new Int32Array(),
      stride: 0,
      elementSlots: new Int32Array(),
    };
  }

  ofTag(tag: number): Shape {
    return this.byTag[tag] ?? this.add(tag);
  }

  ofType(type: Type): Shape {
    return this.ofTag(FIRST_TYPE_TAG + type);
  }

  private add(tag: number): Shape {
    const { types, layout } = this.module;
    const type = (tag - FIRST_TYPE_TAG) as Type;
    if (type < 0 || type >= types.count) throw new Error(`the heap is corrupt: an object has the tag ${tag}`);
    const element = types.kind(type) === 'hybrid' ? types.info(type).element : undefined;
    const shape = {
      size: layout.size(type),
      slots: Int32Array.from(this.slotsOf(type, 0)),
      stride: element === undefined ? 0 : layout.size(element),
      elementSlots: Int32Array.from(element === undefined ? [] : this.slotsOf(element, 0)),
    };
    this.byTag[tag] = shape;
    return shape;
  }

  private *slotsOf(type: Type, offset: number): Generator<number> {
    const { types, layout } = this.module;
    if (!holdsReferences(types, type)) return;
    const { kind, fields, length } = types.info(type);
    if (kind !== 'hybrid' && !types.isAggregate(type)) yield offset + slotKindOf(kind);
    for (let index = 0; index < fields.length + length; index++) {
      yield* this.slotsOf(types.member(type, index), offset + layout.offset(type, index));
    }
  }
}
