import { PRINTER, type Printer } from '@muster/core-ir';
import { anonymousKey } from '@muster/runtime/internal';
import type { MuID, MuNode } from '../calls/mu-value.js';
import type { Client } from '../state/client.js';
import { Misuse } from '../state/misuse.js';

/** Declarations come before versions in the text, which lets a version leave out its signature. */
const TOP_LEVEL = ['definition', 'version'] as const;

export type NodeKind =
  | (typeof TOP_LEVEL)[number]
  | 'block'
  | 'instruction'
  | 'destination clause'
  | 'exception clause'
  | 'keep-alive clause'
  | 'current-stack clause'
  | 'new-stack clause';

/** A node that is written out where it is used. It may be made after the node that uses it. */
export interface Inclusion {
  readonly id: MuID;
  readonly kind: NodeKind;
}

/** Words of the text form. Empty ones are left out. */
export type Words = readonly (string | Inclusion)[];

/** A node that may be absent: null or 0 for none. */
export type Optional<Node> = Node | null;

/**
 * The nodes of a bundle that is being built, each as its words in the text form. Loading reads that text,
 * so a built bundle gets the checks, the messages and the boot images that a written one does.
 */
export class Nodes {
  /** The keys of the symbols that this builder has made, by ID. */
  readonly keys = new Map<MuID, string>();
  private readonly ids = new Map<string, MuID>();
  private readonly nodes = new Map<MuID, { readonly kind: NodeKind; readonly words: Words }>();
  private readonly printer: Printer;

  constructor(private readonly client: Client) {
    this.printer = client.code.options.compiler.services.get(PRINTER);
  }

  /** A name that is already in use gives the ID that it has. */
  symbol(name: string | null): MuID {
    const { names } = this.client.code;
    if (name !== null && !/^@[^#]/.test(name))
      throw new Misuse(
        'bad-argument',
        `${name} is not a global name: it must start with @, and then not with #`,
      );
    const known = name === null ? undefined : (this.ids.get(name.slice(1)) ?? names.findId(name.slice(1)));
    if (known !== undefined) return known;
    const id = names.freshId();
    const key = name?.slice(1) ?? anonymousKey(id);
    this.keys.set(id, key);
    this.ids.set(key, id);
    return id;
  }

  name(node: MuNode): string {
    const { names } = this.client.code;
    const id = typeof node === 'string' ? (this.ids.get(node.slice(1)) ?? names.idOf(node)) : node;
    return this.printer.printName('@', this.keys.get(id) ?? names.keyOf(id));
  }

  names(nodes: readonly MuNode[]): string {
    return Array.from(nodes, (node) => this.name(node)).join(' ');
  }

  /** A string literal, which is quoted as an odd name is. */
  string(text: string): string {
    const quoted = this.printer.printName('@', text).slice(1);
    return quoted.startsWith('"') ? quoted : `"${quoted}"`;
  }

  add(id: MuID, kind: NodeKind, words: Words): void {
    const name = this.name(id);
    if (this.nodes.has(id)) throw new Misuse('bad-argument', `${name} is already defined in this bundle`);
    this.nodes.set(id, { kind, words });
  }

  text(): string {
    const all = [...this.nodes.values()];
    const lines = TOP_LEVEL.flatMap((kind) => all.filter((node) => node.kind === kind));
    return lines.map(({ words }) => this.spell(words)).join('\n');
  }

  /** Clauses nest only as deep as their kinds do. */
  private spell(words: Words): string {
    const spelt = words.map((word) => (typeof word === 'string' ? word : this.spell(this.included(word))));
    return spelt.filter(Boolean).join(' ');
  }

  private included({ id, kind }: Inclusion): Words {
    const node = this.nodes.get(id);
    if (node?.kind === kind) return node.words;
    throw new Misuse(
      'bad-bundle',
      `${this.name(id)} is used as ${kind}, but this bundle has no such ${kind}`,
    );
  }
}
