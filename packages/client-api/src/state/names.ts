import { META_TYPES } from '@muster/core-ir/internal';
import { isAnonymous } from '@muster/runtime/internal';
import { Misuse } from './misuse.js';

const FIRST_META_ID = 0x260;
/** The specification keeps the lower IDs for itself. */
const FIRST_ID = 0x10000;

/** The IDs of everything that has been loaded. A key is a name as the IR has it: without its `@`. */
export class Names {
  private readonly ids = new Map<string, number>();
  private readonly keys = new Map<number, string>();
  /** Keys that get their IDs when any is first asked for, since most programs never ask. */
  private readonly waiting: (readonly string[])[] = [];
  private nextId = FIRST_ID;

  constructor() {
    for (const [index, key] of Object.keys(META_TYPES).entries()) this.add(key, FIRST_META_ID + index);
  }

  get isUnused(): boolean {
    return this.nextId === FIRST_ID && this.waiting.length === 0;
  }

  freshId(): number {
    return this.nextId++;
  }

  /** Two builders may each have made an ID for one name. Both then lead to it. */
  add(key: string, id: number): void {
    if (this.findId(key) === undefined) this.ids.set(key, id);
    this.keys.set(id, key);
  }

  /** Gives fresh IDs to those that have none. */
  addAll(keys: readonly string[]): void {
    if (keys.length > 0) this.waiting.push(keys);
  }

  /** Makes sure that no fresh ID is this one. */
  reserve(id: number): void {
    this.nextId = Math.max(this.nextId, id + 1);
  }

  findId(key: string): number | undefined {
    this.settle();
    return this.ids.get(key);
  }

  findKey(id: number): string | undefined {
    this.settle();
    return this.keys.get(id);
  }

  keyOf(id: number): string {
    const key = this.findKey(id);
    if (key === undefined) throw new Misuse('unknown-name', `nothing has the ID ${id}`);
    return key;
  }

  /** For a name with its `@`. */
  idOf(name: string): number {
    const id = typeof name === 'string' && name.startsWith('@') ? this.findId(name.slice(1)) : undefined;
    if (id === undefined) throw new Misuse('unknown-name', `nothing is named ${name}`);
    return id;
  }

  nameOf(id: number): string | null {
    const key = this.keyOf(id);
    return isAnonymous(key) ? null : `@${key}`;
  }

  private settle(): void {
    if (this.waiting.length === 0) return;
    for (const key of this.waiting.splice(0).flat()) if (!this.ids.has(key)) this.add(key, this.freshId());
  }
}
