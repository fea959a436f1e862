import { META_TYPES } from '@muster/core-ir/client-api';
import { Misuse } from './misuse.js';

const FIRST_META_ID = 0x260;
/** The specification keeps the lower IDs for itself. */
const FIRST_ID = 0x10000;

/** In IR, a node that has an ID but no name goes by `#` and its ID. */
export function anonymousKey(id: number): string {
  return `#${id}`;
}

export function isAnonymous(key: string): boolean {
  return /^#\d+$/.test(key);
}

/** The IDs of everything that has been loaded. A key is a name as the IR has it: without its `@`. */
export class Names {
  private readonly ids = new Map<string, number>();
  private readonly keys = new Map<number, string>();
  private nextId = FIRST_ID;

  constructor() {
    for (const [index, key] of Object.keys(META_TYPES).entries()) this.add(key, FIRST_META_ID + index);
  }

  get isUnused(): boolean {
    return this.nextId === FIRST_ID;
  }

  freshId(): number {
    return this.nextId++;
  }

  /** Two builders may each have made an ID for one name. Both then lead to it. */
  add(key: string, id: number = this.ids.get(key) ?? this.freshId()): void {
    if (!this.ids.has(key)) this.ids.set(key, id);
    this.keys.set(id, key);
  }

  /** Makes sure that no fresh ID is this one. */
  reserve(id: number): void {
    this.nextId = Math.max(this.nextId, id + 1);
  }

  findId(key: string): number | undefined {
    return this.ids.get(key);
  }

  findKey(id: number): string | undefined {
    return this.keys.get(id);
  }

  keyOf(id: number): string {
    const key = this.keys.get(id);
    if (key === undefined) throw new Misuse('unknown-name', `nothing has the ID ${id}`);
    return key;
  }

  /** For a name with its `@`. */
  idOf(name: string): number {
    const id = typeof name === 'string' && name.startsWith('@') ? this.ids.get(name.slice(1)) : undefined;
    if (id === undefined) throw new Misuse('unknown-name', `nothing is named ${name}`);
    return id;
  }

  nameOf(id: number): string | null {
    const key = this.keyOf(id);
    return isAnonymous(key) ? null : `@${key}`;
  }
}
