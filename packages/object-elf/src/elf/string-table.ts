import { ByteWriter } from '@muster/linker';

const encoder = new TextEncoder();

/** An ELF string table: zero-terminated names, of which the first is empty. */
export class StringTable {
  private readonly writer = new ByteWriter(4).u8(0);
  private readonly offsets = new Map<string, number>([['', 0]]);

  offsetOf(name: string): number {
    let offset = this.offsets.get(name);
    if (offset === undefined) {
      offset = this.writer.length;
      this.offsets.set(name, offset);
      this.writer.bytes(encoder.encode(name)).u8(0);
    }
    return offset;
  }

  finish(): Uint8Array {
    return this.writer.finish();
  }
}
