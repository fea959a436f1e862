import type { Type } from '../ir/ids.js';
import { type TypeInfo, Types, type TypeTable } from './type-table.js';

/** How a target lays data out. All targets are little-endian. */
export interface DataLayout {
  readonly pointerBytes: 4 | 8;
  /** No integer or float is aligned to more than this. */
  readonly maxScalarAlign: number;
  readonly maxVectorAlign: number;
}

interface Measure {
  readonly size: number;
  readonly align: number;
  /** Of each field, and for a hybrid then of its variable part. */
  readonly offsets: readonly number[];
}

export function alignUp(size: number, align: number): number {
  return Math.ceil(size / align) * align;
}

export function nextPowerOfTwo(count: number): number {
  return count <= 1 ? 1 : 2 ** Math.ceil(Math.log2(count));
}

/** Sizes, alignments and offsets of one table's types, as the platform's C compiler would give them. */
export class Layout {
  readonly pointerBytes: 4 | 8;
  /** The integer type as wide as a pointer. */
  readonly word: Type;
  private readonly measures: Measure[] = [];

  constructor(
    private readonly types: TypeTable,
    readonly rules: DataLayout,
  ) {
    this.pointerBytes = rules.pointerBytes;
    this.word = rules.pointerBytes === 8 ? Types.i64 : Types.i32;
  }

  /** The distance between elements of an array. For a hybrid, the size of its fixed part. */
  size(type: Type): number {
    return this.measure(type).size;
  }

  align(type: Type): number {
    return this.measure(type).align;
  }

  /** How many bytes a load or store of this type touches: `int<24>` has size 4 but touches 3. */
  accessSize(type: Type): number {
    const info = this.types.info(type);
    if (info.kind === 'int') return Math.ceil(info.bits / 8);
    return info.kind === 'vector' ? info.length * this.size(info.element) : this.size(type);
  }

  /** The offset of a field or element. */
  offset(type: Type, index: number): number {
    const info = this.types.info(type);
    const isSequence = info.kind === 'array' || info.kind === 'vector';
    return isSequence ? index * this.size(info.element) : this.measure(type).offsets[index];
  }

  variablePartOffset(hybrid: Type): number {
    return this.measure(hybrid).size;
  }

  private measure(type: Type): Measure {
    this.measures[type] ??= this.compute(type, this.types.info(type));
    return this.measures[type];
  }

  private compute(type: Type, info: TypeInfo): Measure {
    if (info.kind === 'struct' || info.kind === 'hybrid') return this.record(info);
    if (info.kind === 'array') {
      return { size: info.length * this.size(info.element), align: this.align(info.element), offsets: [] };
    }
    if (info.kind === 'void' || info.kind === 'signature') return { size: 0, align: 1, offsets: [] };
    const isVector = info.kind === 'vector';
    const size = nextPowerOfTwo(isVector ? this.accessSize(type) : this.scalarBytes(info));
    const limit = isVector || info.kind === 'packed' ? this.rules.maxVectorAlign : this.rules.maxScalarAlign;
    return { size, align: Math.min(size, limit), offsets: [] };
  }

  private scalarBytes(info: TypeInfo): number {
    if (info.kind === 'tagref64') return 8;
    return info.bits > 0 ? Math.ceil(info.bits / 8) : this.pointerBytes;
  }

  private record(info: TypeInfo): Measure {
    const offsets: number[] = [];
    let end = 0;
    let align = 1;
    for (const field of info.fields) {
      const offset = alignUp(end, this.align(field));
      offsets.push(offset);
      end = offset + this.size(field);
      align = Math.max(align, this.align(field));
    }
    if (info.kind === 'struct') return { size: alignUp(end, align), align, offsets };
    const size = alignUp(end, this.align(info.element));
    return { size, align: Math.max(align, this.align(info.element)), offsets: [...offsets, size] };
  }
}
