import { alignUp } from '@muster/core-ir/internal';
import { elementOf, isScalar, type MuType } from './mu-type.js';

/** An array is its length in elements, then the elements. */
const LENGTH_BYTES = 4;
/** A stream is two counts of elements, then an array. */
export const STREAM_FIELDS = { write: 0, read: 4, data: 8 } as const;

/** Where things lie in memory. A handle is an address, then its object's number in the next word. */
export class MuLayout {
  constructor(readonly pointerBytes: number) {}

  /** Not for an array or a stream. */
  sizeOf(type: MuType): number {
    if (type.kind === 'compound') return type.size;
    return type.kind === 'handle' ? 2 * this.pointerBytes : this.alignOf(type);
  }

  alignOf(type: MuType): number {
    if (type.kind === 'compound') return type.align;
    if (type.kind === 'addr' || type.kind === 'handle') return this.pointerBytes;
    return isScalar(type, 'byte') ? 1 : 4;
  }

  /** Where an array or a stream keeps its capacity. */
  lengthOffset(sequence: MuType): number {
    return sequence.kind === 'stream' ? STREAM_FIELDS.data : 0;
  }

  /** What an array or a stream takes besides its elements. */
  headerSize(sequence: MuType): number {
    return this.lengthOffset(sequence) + this.elementsOffset(elementOf(sequence));
  }

  /** From an array's start to its first element. */
  elementsOffset(element: MuType): number {
    return alignUp(LENGTH_BYTES, this.alignOf(element));
  }
}
