import type { DataLayout } from '@muster/core-ir';
import { nextPowerOfTwo } from '@muster/core-ir/internal';

/** What LLVM assumes where a data layout is silent, in bits. */
const DEFAULTS = 'i1:8-i8:8-i16:16-i32:32-i64:32-f16:16-f32:32-f64:64-f128:128-v64:64-v128:128';

/** The alignment of scalars and vectors: by the file's `target datalayout`, or else by the machine's. */
export class Alignments {
  readonly pointerBytes: number;
  readonly isBigEndian: boolean;
  private readonly stated = new Map<string, number>();

  constructor(
    private readonly text: string | undefined,
    private readonly machine: DataLayout,
  ) {
    const parts = `${DEFAULTS}-${text ?? ''}`.split('-').map((part) => part.split(':'));
    for (const [key, bits] of parts) this.stated.set(key, Number(bits) / 8);
    const unstatedPointer = text === undefined ? machine.pointerBytes : 8;
    this.pointerBytes = this.stated.get('p') ?? this.stated.get('p0') ?? unstatedPointer;
    this.isBigEndian = this.stated.has('E');
  }

  /** An unlisted width takes the alignment of the next listed one, or of the widest. */
  ofInteger(bits: number): number {
    if (this.text === undefined) return Math.min(naturalSize(bits), this.machine.maxScalarAlign);
    const widths = [8, 16, 32, 64, 128].filter((width) => this.stated.has(`i${width}`));
    return this.stated.get(`i${widths.find((width) => width >= bits) ?? widths.at(-1)}`) as number;
  }

  ofFloat(bits: number): number {
    if (this.text === undefined) return Math.min(naturalSize(bits), this.machine.maxScalarAlign);
    return this.stated.get(`f${bits}`) ?? naturalSize(bits);
  }

  ofVector(bits: number): number {
    if (this.text === undefined) return Math.min(naturalSize(bits), this.machine.maxVectorAlign);
    return this.stated.get(`v${bits}`) ?? naturalSize(bits);
  }
}

function naturalSize(bits: number): number {
  return nextPowerOfTwo(Math.ceil(bits / 8));
}
