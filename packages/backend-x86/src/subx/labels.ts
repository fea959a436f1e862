import type { Chunk, ObjectCode, Relocation } from '@muster/core-ir';
import { relocationsOf } from '../encoding/relocations.js';
import { byteText } from './decode.js';

export const ADDRESS_BYTES = 4;

export function isRelative({ kind }: Relocation): boolean {
  return kind !== relocationsOf({ is64: false }).absolute;
}

export function numberText(value: number): string {
  const size = Math.abs(value);
  return `${value < 0 ? '-' : ''}${size > 9 ? '0x' : ''}${size.toString(16)}`;
}

/** A symbol's name as one word that SubX takes for nothing else. No two names give the same word. */
function nameText(name: string): string {
  const safe = name.replace(/[^\w.?<>=!-]/gu, (character) =>
    [...Buffer.from(character)].map((byte) => `~${byteText(byte)}`).join(''),
  );
  const isAmbiguous = /^([\d.=-].*|[\da-f]*|..|break|loop|Entry)$/i.test(safe);
  return isAmbiguous ? `@@${safe}` : safe;
}

/** SubX cannot add to a label, so each place within a function or a datum that is named gets a label of its own. */
export class Labels {
  private readonly chunks: ReadonlyMap<string, Chunk>;
  private readonly addresses = new Map<Chunk, ReadonlySet<number>>();
  private readonly byChunk = new Map<string, Map<number, Set<string>>>();

  constructor({ functions, data, aliases }: ObjectCode) {
    this.chunks = new Map([...functions, ...data].map((chunk) => [chunk.name, chunk]));
    for (const [name, chunk] of this.chunks) {
      this.place(name, 0, nameText(name));
      this.addresses.set(chunk, new Set(chunk.relocations.map(({ offset }) => offset)));
    }
    for (const { name, target, offset } of aliases) this.place(target, offset, nameText(name));
    for (const { relocations } of this.chunks.values())
      for (const relocation of relocations) this.target(relocation);
  }

  /** A distance counts from its field's end in SubX, and from its start in a relocation. */
  target(relocation: Relocation): string {
    return this.name(relocation.symbol, relocation.addend + (isRelative(relocation) ? ADDRESS_BYTES : 0));
  }

  /** The word for a place, whose label `within` lists from now on. */
  name(symbol: string, offset: number): string {
    const base = nameText(symbol);
    if (offset === 0) return base;
    const chunk = this.chunks.get(symbol);
    if (!chunk || !this.canLabel(chunk, offset)) return `${base}+${numberText(offset)}`;
    const label = `${chunk.section === 'text' ? '$' : ''}${base}:${numberText(offset)}`;
    this.place(symbol, offset, label);
    return label;
  }

  /** By offset. */
  within({ name }: Chunk): ReadonlyMap<number, ReadonlySet<string>> {
    return this.byChunk.get(name) ?? new Map();
  }

  /** A label cannot split an address. */
  private canLabel(chunk: Chunk, offset: number): boolean {
    const addresses = this.addresses.get(chunk);
    return offset >= 0 && offset <= chunk.size && ![1, 2, 3].some((back) => addresses?.has(offset - back));
  }

  private place(symbol: string, offset: number, label: string): void {
    const places = this.byChunk.get(symbol) ?? new Map<number, Set<string>>();
    this.byChunk.set(symbol, places.set(offset, (places.get(offset) ?? new Set<string>()).add(label)));
  }
}
