import { type Passing, type Type, Types } from '@muster/core-ir';
import { alignUp } from '@muster/core-ir/internal';
import { NO_REG, type Reg } from '../machine/registers.js';
import type { ArgumentPlace, Assigner, Location } from '../target/classification.js';
import type { CallingConvention, RegisterSequence } from '../target/convention.js';
import type { RegisterLegality } from './register-legality.js';

/** Four vectors of two doubles. */
const MAX_FLOAT_BLOCK = 8;
const VECTOR_ALIGN = 16;

/** Hands out registers and stack space to the arguments of one call, in order. */
export class LocationAssigner implements Assigner {
  integersTaken = 0;
  stackBytes = 0;
  /** The greatest alignment of a vector or a copy on the stack. */
  stackAlign = 1;
  private floatsUsed: readonly Reg[] = [];
  private readonly wordBytes: number;

  constructor(
    private readonly legality: RegisterLegality,
    private readonly convention: CallingConvention,
    private readonly sequence: RegisterSequence,
  ) {
    this.wordBytes = legality.wordBits / 8;
  }

  get floatsTaken(): number {
    return this.sequence.double.filter((reg) => !this.isFree(reg)).length;
  }

  place(type: Type, passing?: Passing): ArgumentPlace {
    if (passing?.byValue) return this.placeCopy(passing.byValue.size, passing.byValue.align);
    const scalars = this.legality.scalarsOf(type).map((part) => part.type);
    if (this.convention.grouping === 'apart') return { locations: this.placeMembers(scalars) };
    if (scalars.length === 0) return { locations: [] };
    const { types } = this.legality.module;
    const [leaf] = types.leaves(type);
    return { locations: this.placeGroup(scalars, types.isVector(leaf) ? types.memberCount(leaf) : 1) };
  }

  /** Places each scalar as if it were an argument of its own. */
  placeApart(type: Type): ArgumentPlace {
    return { locations: this.legality.scalarsOf(type).flatMap((part) => this.placeGroup([part.type])) };
  }

  private isFree(float: Reg): boolean {
    return !this.floatsUsed.some((used) => this.legality.isa.registers.overlap(used, float));
  }

  private useAllFloats(): void {
    const { float, double, vector = [] } = this.sequence;
    this.floatsUsed = [...float, ...double, ...vector];
  }

  /** If some member finds no register, all go on the stack, and the registers stay free for later arguments. */
  private placeMembers(scalars: readonly Type[]): Location[] {
    const { integersTaken, floatsUsed, stackBytes } = this;
    const place = (): Location[] => scalars.flatMap((scalar) => this.placeGroup([scalar]));
    const locations = place();
    if (scalars.length < 2 || this.stackBytes === stackBytes) return locations;
    Object.assign(this, { integersTaken: this.sequence.integer.length, stackBytes });
    this.useAllFloats();
    const onStack = place();
    Object.assign(this, { integersTaken, floatsUsed });
    return onStack;
  }

  /** A block of floats starts at a register whose number is a multiple of `step`. */
  private placeGroup(scalars: readonly Type[], step = 1): Location[] {
    const { legality, sequence } = this;
    const [first] = scalars;
    if (legality.module.types.kind(first) === 'packed') return [this.placeVector(first)];
    const floats = first === Types.f32 ? sequence.float : first === Types.f64 ? sequence.double : [];
    const isFloatBlock =
      floats.length > 0 && scalars.length <= MAX_FLOAT_BLOCK && scalars.every((each) => each === first);
    const sizes = scalars.flatMap((scalar): number[] => {
      const count = legality.registerCount(scalar);
      return new Array(count).fill(
        Math.max(legality.module.layout.size(legality.promoted(scalar)) / count, this.wordBytes),
      );
    });
    const align = Math.max(...scalars.map((scalar) => legality.module.layout.align(scalar)));
    const registers = isFloatBlock
      ? this.takeFloats(floats, scalars, step)
      : this.takeIntegers(sizes.length, align);
    if (registers.length < sizes.length) this.alignStack(align);
    return sizes.map((size, index) => {
      return index < registers.length
        ? { register: registers[index], offset: 0 }
        : { register: NO_REG, offset: this.takeStack(size) };
    });
  }

  /** On the stack a vector is aligned to its size, whatever the convention's limit for the rest. */
  private placeVector(type: Type): Location {
    const register = this.sequence.vector?.find((reg) => this.isFree(reg));
    if (register !== undefined) {
      this.floatsUsed = [...this.floatsUsed, register];
      return { register, offset: 0 };
    }
    const size = this.legality.module.layout.size(type);
    this.alignStackFully(size);
    return { register: NO_REG, offset: this.takeStack(size) };
  }

  private placeCopy(size: number, align: number): ArgumentPlace {
    const words = Math.ceil(size / this.wordBytes);
    const registers = this.convention.grouping === 'block' ? this.takeIntegers(words, align) : [];
    if (registers.length < words) this.alignStack(align);
    // So much alignment comes from a vector in it.
    if (this.sequence.vector && align >= VECTOR_ALIGN) this.alignStackFully(align);
    const inRegisters =
      (this.integersTaken - registers.length - this.sequence.integer.length) * this.wordBytes;
    const onStack = this.takeStack((words - registers.length) * this.wordBytes);
    const locations = registers.map((register) => ({ register, offset: 0 }));
    return { locations, copy: { offset: registers.length > 0 ? inRegisters : onStack, size, align } };
  }

  /** Gives as many of the registers asked for as the convention allows. */
  private takeIntegers(count: number, align: number): readonly Reg[] {
    const { integer } = this.sequence;
    const isBlock = this.convention.grouping === 'block';
    const first = isBlock && align > this.wordBytes ? alignUp(this.integersTaken, 2) : this.integersTaken;
    const fits = first + count <= integer.length;
    if (!fits && !isBlock) return [];
    this.integersTaken = Math.min(first + count, integer.length);
    return fits || this.stackBytes === 0 ? integer.slice(first, first + count) : [];
  }

  /** A double that is no legal type is two words, in the single registers that make up its own. */
  private takeFloats(candidates: readonly Reg[], scalars: readonly Type[], step: number): readonly Reg[] {
    const blockAt = (start: number): Reg[] => candidates.slice(start, start + scalars.length);
    const isFree = (block: Reg[]): boolean =>
      block.length === scalars.length && block.every((reg) => this.isFree(reg));
    const start = candidates.findIndex((_, index) => index % step === 0 && isFree(blockAt(index)));
    if (start < 0) {
      this.floatsUsed = [...this.floatsUsed, ...this.sequence.float, ...this.sequence.double];
      return [];
    }
    const block = blockAt(start);
    this.floatsUsed = [...this.floatsUsed, ...block];
    if (this.legality.registerCount(scalars[0]) === 1) return block;
    return block.flatMap((reg) =>
      this.sequence.float.filter((single) => this.legality.isa.registers.overlap(single, reg)),
    );
  }

  private alignStack(align: number): void {
    this.stackBytes = alignUp(this.stackBytes, Math.min(align, this.convention.maxStackAlign));
  }

  private alignStackFully(align: number): void {
    this.stackBytes = alignUp(this.stackBytes, align);
    this.stackAlign = Math.max(this.stackAlign, align);
  }

  private takeStack(size: number): number {
    this.stackBytes += size;
    return this.stackBytes - size;
  }
}
