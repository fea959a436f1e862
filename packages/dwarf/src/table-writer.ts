import { CompileError, type FunctionChunk, type Machine, type RelocationKind } from '@muster/core-ir';
import { ByteWriter } from '@muster/linker';

/** A field that must name a place in a function, or in the table of this name. */
export interface TableFixup {
  readonly offset: number;
  readonly kind: RelocationKind;
  readonly target: FunctionChunk | string;
  readonly addend: number;
}

/** Bytes that describe the code. An object format gives each table a section. */
export interface Table {
  /** DWARF's own name for it, such as `.debug_line`. */
  readonly name: string;
  readonly bytes: Uint8Array;
  readonly align: number;
  /** The running program reads it, and not only a debugger. */
  readonly isLoaded: boolean;
  readonly fixups: readonly TableFixup[];
}

/** Version 4 is read by every debugger in use, and needs no string or address tables. */
export const DWARF_VERSION = 4;

/** A zero would end the text early. */
export function textBytes(text: string): Uint8Array {
  return Buffer.from(text.replaceAll('\0', '\uFFFD'));
}

/** Writes a section of debugging information, in DWARF's 32-bit format. */
export class TableWriter extends ByteWriter {
  private readonly fixups: TableFixup[] = [];

  constructor(
    readonly name: string,
    private readonly machine: Machine,
  ) {
    super(machine.layout.pointerBytes);
  }

  text(text: string): this {
    return this.bytes(textBytes(text)).u8(0);
  }

  address(target: FunctionChunk, addend: number): this {
    this.fixups.push({ offset: this.length, kind: this.machine.object.pointerRelocation, target, addend });
    return this.word(0);
  }

  /** A place in another table, which moves when a linker joins several objects' tables. */
  offsetIn(target: string, addend: number): this {
    const { object } = this.machine;
    const kind = this.wordSize === 4 ? object.pointerRelocation : object.offsetRelocation;
    if (kind === undefined) throw new CompileError(`the ${this.machine.target} target writes no line tables`);
    this.fixups.push({ offset: this.length, kind, target, addend });
    return this.u32(0);
  }

  /** Puts its length before what `write` writes. */
  counted(write: () => void): void {
    const start = this.u32(0).length;
    write();
    this.patchU32(start - 4, this.length - start);
  }

  table(): Table {
    return { name: this.name, bytes: this.finish(), align: 1, isLoaded: false, fixups: this.fixups };
  }
}
