import type { Diagnostics } from '@muster/core-ir';
import { alignUp } from '@muster/core-ir/internal';
import { Mistake, reporting } from '../syntax/mistake.js';
import {
  type Declaration,
  MAX_DEPTH,
  type TypeDefinition,
  type TypeSyntax,
  type Word,
} from '../syntax/tree.js';
import type { MuLayout } from './layout.js';
import {
  type Bindings,
  type Compound,
  holdsAddress,
  isConstructor,
  isScalar,
  isSequence,
  type MuType,
  SCALARS,
  typeText,
} from './mu-type.js';

const MAX_COMPOUND_BYTES = 1 << 20;
export const USE_A_HANDLE = 'use a handle';

/** The compound types of the program, or of the library. */
export class TypeScope {
  private readonly compounds = new Map<string, Compound>();
  private readonly waiting = new Map<Compound, TypeDefinition>();
  private readonly open = new Set<Compound>();

  constructor(
    private readonly layout: MuLayout,
    private readonly diagnostics: Diagnostics,
    private readonly outer?: TypeScope,
  ) {}

  define(definitions: readonly TypeDefinition[]): void {
    for (const definition of definitions) reporting(this.diagnostics, () => this.declare(definition));
    for (const compound of this.compounds.values()) this.layOut(compound);
  }

  /** With no bindings, as in a function's head, a name that starts with `_` is a new parameter. */
  resolve({ head, element: elementSyntax }: TypeSyntax, bindings?: Bindings): MuType {
    const kind = head.text;
    if (!isConstructor(kind)) {
      const type = this.named(head, bindings);
      if (elementSyntax) throw new Mistake(elementSyntax.head, `${kind} takes no element type`);
      return type;
    }
    if (!elementSyntax) throw new Mistake(head, `${kind} needs an element type`, `as in (${kind} int)`);
    const element = this.resolve(elementSyntax, bindings);
    if ((kind === 'handle' || kind === 'stream') && holdsAddress(element))
      throw new Mistake(head, `an addr in a ${kind} could escape its function`, USE_A_HANDLE);
    if (kind !== 'addr' && kind !== 'handle' && isSequence(element))
      throw new Mistake(
        elementSyntax.head,
        `${typeText(element)} has no fixed size, so it cannot be an element`,
        USE_A_HANDLE,
      );
    return { kind, element };
  }

  private named(word: Word, bindings: Bindings | undefined): MuType {
    const name = word.text;
    if (SCALARS.includes(name)) return { kind: 'scalar', name };
    const known = this.compounds.get(name) ?? this.outer?.compounds.get(name) ?? bindings?.get(name);
    if (known) return known;
    if (bindings || !name.startsWith('_')) throw new Mistake(word, `there is no type ${name}`);
    // Each bare `_` is a parameter of its own.
    return { kind: 'parameter', name: name === '_' ? `_#${word.position}` : name };
  }

  private declare(definition: TypeDefinition): void {
    const name = definition.name.text;
    if (SCALARS.includes(name) || isConstructor(name) || this.compounds.has(name))
      throw new Mistake(definition.name, `there is already a type ${name}`);
    const compound: Compound = { kind: 'compound', name, fields: new Map(), size: 0, align: 4 };
    this.compounds.set(name, compound);
    this.waiting.set(compound, definition);
  }

  private layOut(compound: Compound): void {
    const definition = this.waiting.get(compound);
    if (!definition) return;
    this.waiting.delete(compound);
    this.open.add(compound);
    for (const field of definition.fields) reporting(this.diagnostics, () => this.addField(compound, field));
    compound.size = alignUp(compound.size || 1, compound.align);
    this.open.delete(compound);
  }

  private addField(compound: Compound, { name, type: syntax }: Declaration): void {
    const type = this.resolve(syntax, new Map());
    if (compound.fields.has(name.text))
      throw new Mistake(name, `${compound.name} already has a field ${name.text}`);
    if (holdsAddress(type))
      throw new Mistake(name, 'an addr in a field could escape its function', USE_A_HANDLE);
    if (isSequence(type) || isScalar(type, 'byte'))
      throw new Mistake(
        name,
        `a field cannot be ${typeText(type)}`,
        isSequence(type) ? USE_A_HANDLE : 'use int',
      );
    if (type.kind === 'compound') {
      if (this.open.has(type)) throw new Mistake(name, `${type.name} contains itself`, USE_A_HANDLE);
      if (this.open.size > MAX_DEPTH) throw new Mistake(name, `types nest at most ${MAX_DEPTH} deep`);
      this.layOut(type);
    }
    const offset = alignUp(compound.size, this.layout.alignOf(type));
    const end = offset + this.layout.sizeOf(type);
    if (end > MAX_COMPOUND_BYTES) throw new Mistake(name, `${compound.name} is larger than 1 MiB`);
    compound.fields.set(name.text, { type, offset });
    compound.size = end;
    compound.align = Math.max(compound.align, this.layout.alignOf(type));
  }
}
