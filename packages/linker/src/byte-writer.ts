import { alignUp } from '@muster/core-ir/internal';

/** Appends little-endian fields to a growing buffer. A "word" is as wide as the target's pointers. */
export class ByteWriter {
  length = 0;
  private buffer = new Uint8Array(256);
  private view = new DataView(this.buffer.buffer);

  constructor(readonly wordSize: number) {}

  u8(value: number): this {
    const offset = this.reserve(1);
    this.view.setUint8(offset, value);
    return this;
  }

  u16(value: number): this {
    const offset = this.reserve(2);
    this.view.setUint16(offset, value, true);
    return this;
  }

  u32(value: number): this {
    this.patchU32(this.reserve(4), value);
    return this;
  }

  word(value: number): this {
    this.u32(value);
    return this.wordSize === 8 ? this.u32(Math.floor(value / 2 ** 32)) : this;
  }

  /** An unsigned LEB128 number. */
  uleb(value: number): this {
    let rest = value;
    for (; rest >= 0x80; rest = Math.floor(rest / 0x80)) this.u8((rest % 0x80) | 0x80);
    return this.u8(rest);
  }

  /** A signed LEB128 number. */
  sleb(value: number): this {
    let rest = value;
    for (; rest < -0x40 || rest >= 0x40; rest = Math.floor(rest / 0x80)) this.u8((rest & 0x7f) | 0x80);
    return this.u8(rest & 0x7f);
  }

  bytes(bytes: ArrayLike<number>): this {
    const offset = this.reserve(bytes.length);
    this.buffer.set(bytes, offset);
    return this;
  }

  /** Appends zeros up to `length`. */
  padTo(length: number): this {
    this.reserve(length - this.length);
    return this;
  }

  align(alignment: number): this {
    return this.padTo(alignUp(this.length, alignment));
  }

  patchU32(offset: number, value: number): void {
    this.view.setUint32(offset, value, true);
  }

  finish(): Uint8Array {
    return this.buffer.subarray(0, this.length);
  }

  private reserve(count: number): number {
    const offset = this.length;
    this.length += count;
    if (this.length > this.buffer.length) {
      const larger = new Uint8Array(Math.max(this.length, 2 * this.buffer.length));
      larger.set(this.buffer);
      this.buffer = larger;
      this.view = new DataView(larger.buffer);
    }
    return offset;
  }
}
