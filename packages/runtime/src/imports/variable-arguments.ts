import type { VaListLayout } from '@muster/core-ir';
import { alignUp } from '@muster/core-ir';
import type { GuestMemory } from '../memory/guest-memory.js';

/** Room for the largest `va_list` of any target. */
export const VA_LIST_BYTES = 32;

/** The System V x86-64 `va_list`: two offsets into the saved registers, then two pointers. */
export const REGISTER_SAVE_LIST = {
  integers: { field: 0, step: 8, end: 48 },
  floats: { field: 4, step: 16, end: 176 },
  overflowArea: 8,
  saveArea: 16,
} as const;

/** Reads a C `va_list` in guest memory, advancing it as `va_arg` does. */
export class VariableArguments {
  constructor(
    private readonly memory: GuestMemory,
    private readonly layout: VaListLayout,
    private readonly list: number,
  ) {}

  int32(): number {
    return this.memory.uint32(this.next(4, 'integers')) | 0;
  }

  int64(): bigint {
    const address = this.next(8, 'integers');
    return this.memory.viewOf(address, 8).getBigInt64(this.memory.offsetOf(address), true);
  }

  pointer(): number {
    return this.memory.word(this.next(this.memory.wordSize, 'integers'));
  }

  double(): number {
    const address = this.next(8, 'floats');
    return this.memory.viewOf(address, 8).getFloat64(this.memory.offsetOf(address), true);
  }

  private next(size: number, registers: 'integers' | 'floats'): number {
    const { memory, layout, list } = this;
    if (layout.kind === 'pointer') return this.nextInMemory(list, size, Math.min(size, layout.maxAlign));
    const { field, step, end } = REGISTER_SAVE_LIST[registers];
    const offset = memory.uint32(list + field);
    if (offset >= end) return this.nextInMemory(list + REGISTER_SAVE_LIST.overflowArea, 8, 8);
    memory.setUint32(list + field, offset + step);
    return memory.word(list + REGISTER_SAVE_LIST.saveArea) + offset;
  }

  private nextInMemory(cursor: number, size: number, align: number): number {
    const address = alignUp(this.memory.word(cursor), align);
    this.memory.setWord(cursor, address + size);
    return address;
  }
}
