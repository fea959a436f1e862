import type { FunctionAttributes, Passing } from '@muster/core-ir';
import type { Name } from '../syntax/outline.js';
import { Char, type Scanner } from '../syntax/scanner.js';
import type { TypeReader } from './types.js';

/** What the words beside a parameter, an argument or a result say. */
export interface ValueAttributes {
  extend?: 'sign' | 'zero';
  byValue?: { size: number; align: number };
  structReturn?: boolean;
  noAlias?: boolean;
  align?: number;
}

type Role = 'hint' | 'refused' | ((into: ValueAttributes, scanner: Scanner, types: TypeReader) => void);

function rows(role: Role, words: string): [string, Role][] {
  return words.split(' ').map((word) => [word, role]);
}

/** Calling conventions and fast-math flags stand among a result's attributes, so they are here too. */
const VALUE_ATTRIBUTES = new Map<string, Role>([
  ...rows('hint', 'noundef nocapture nonnull readonly writeonly readnone returned immarg nofree writable'),
  ...rows('hint', 'dereferenceable dereferenceable_or_null range nofpclass dead_on_unwind dead_on_return'),
  ...rows('hint', 'allocalign allocptr elementtype captures initializes noext ccc fastcc coldcc'),
  ...rows('hint', 'nnan ninf nsz arcp contract afn reassoc fast'),
  ...rows('refused', 'inreg inalloca preallocated byref nest alignstack swiftself swifterror swiftasync'),
  ...rows('refused', 'cc tailcc swiftcc ghccc preserve_mostcc preserve_allcc preserve_nonecc win64cc'),
  ...rows('refused', 'x86_stdcallcc x86_fastcallcc x86_thiscallcc x86_vectorcallcc x86_regcallcc x86_intrcc'),
  ...rows('refused', 'arm_apcscc arm_aapcscc arm_aapcs_vfpcc'),
  ['signext', (into) => Object.assign(into, { extend: 'sign' })],
  ['zeroext', (into) => Object.assign(into, { extend: 'zero' })],
  ['sret', (into) => Object.assign(into, { structReturn: true })],
  ['noalias', (into) => Object.assign(into, { noAlias: true })],
  ['align', (into, scanner) => Object.assign(into, { align: readAlignment(scanner) })],
  ['byval', readByValue],
]);

const NO_ATTRIBUTES: Readonly<ValueAttributes> = {};
const MAX_ALIGNMENT = 2 ** 28;

/** What is known of an address. Clang gives a null pointer the greatest there is, and less is just as true. */
export function readAlignment(scanner: Scanner): number {
  const start = scanner.position;
  const align = scanner.count();
  if (!Number.isInteger(Math.log2(align))) scanner.fail('an alignment is a power of two', start);
  return Math.min(align, MAX_ALIGNMENT);
}

/** What a definition asks for, which cannot be made less. */
export function checkedAlignment(scanner: Scanner, align: number, start: number): number {
  return align < MAX_ALIGNMENT ? align : scanner.fail(`an alignment must be below ${MAX_ALIGNMENT}`, start);
}

function readByValue(into: ValueAttributes, scanner: Scanner, types: TypeReader): void {
  scanner.expect(Char.openParen);
  const { size, align } = types.read();
  scanner.expect(Char.closeParen);
  into.byValue = { size, align };
}

export function readValueAttributes(scanner: Scanner, types: TypeReader): Readonly<ValueAttributes> {
  let attributes: ValueAttributes | undefined;
  for (;;) {
    const start = scanner.position;
    const word = scanner.peekWord();
    const role = VALUE_ATTRIBUTES.get(word);
    if (role === undefined) return attributes ?? NO_ATTRIBUTES;
    scanner.advanceTo(start + word.length);
    if (role === 'refused') scanner.fail(`${word} is not supported`, start);
    if (typeof role === 'function') {
      attributes ??= {};
      role(attributes, scanner, types);
    }
    if (scanner.peek() === Char.openParen) scanner.skipGroup(Char.closeParen);
  }
}

export function passingOf({ extend, byValue, structReturn, align }: ValueAttributes): Passing | undefined {
  if (byValue) return { byValue: { size: byValue.size, align: align ?? byValue.align } };
  return extend || structReturn ? { extend, structReturn } : undefined;
}

const FUNCTION_ATTRIBUTES = new Map<string, FunctionAttributes>([
  ['noinline', { inline: 'never' }],
  ['alwaysinline', { inline: 'always' }],
  ['optsize', { optimiseSize: true }],
  ['minsize', { optimiseSize: true }],
  ['cold', { cold: true }],
  ['noreturn', { noReturn: true }],
  ['returns_twice', { returnsTwice: true }],
  ['"no-builtins"', { freestanding: true }],
  ['"no-builtin-memcpy"', { freestanding: true }],
  ['"no-builtin-memset"', { freestanding: true }],
]);

/** A function's attributes as words, each with the text in its parentheses. A string keeps its quotes. */
export type AttributeWords = Map<string, string>;

/** Reads the attributes of functions and calls, and the `#N` groups that they name. */
export class AttributeGroups {
  private readonly groups = new Map<Name, AttributeWords>();

  constructor(
    private readonly scanner: Scanner,
    private readonly definitions: ReadonlyMap<Name, number>,
  ) {}

  /** Reads one attribute or group, if there is one at the cursor. */
  readOne(into: AttributeWords | undefined): boolean {
    const { scanner } = this;
    if (scanner.peek() !== Char.hash) return this.readPlain(into);
    const group = this.readGroup();
    if (into) for (const [word, argument] of group) into.set(word, argument);
    return true;
  }

  private readPlain(into: AttributeWords | undefined): boolean {
    const { scanner } = this;
    if (scanner.peek() === Char.quote) {
      const start = scanner.position;
      scanner.skipString();
      into?.set(scanner.text(start, scanner.tokenEnd), '');
      if (scanner.accept(Char.equals)) scanner.skipString();
      return true;
    }
    if (!scanner.atWord()) return false;
    const word = scanner.word();
    const start = scanner.position;
    if (scanner.peek() === Char.openParen) scanner.skipGroup(Char.closeParen);
    else if (scanner.accept(Char.equals)) scanner.count();
    into?.set(word, scanner.text(start, scanner.position));
    return true;
  }

  private readGroup(): AttributeWords {
    const { scanner } = this;
    const start = scanner.position;
    const name = scanner.name(Char.hash);
    const known = this.groups.get(name);
    if (known) return known;
    const words: AttributeWords = new Map();
    scanner.at(this.definitions.get(name) ?? scanner.fail(`there are no attributes #${name}`, start), () => {
      scanner.expect(Char.openBrace);
      while (this.readPlain(words));
      scanner.expect(Char.closeBrace);
    });
    this.groups.set(name, words);
    return words;
  }
}

export function functionAttributesOf(words: AttributeWords): FunctionAttributes {
  const attributes: FunctionAttributes = {};
  for (const word of words.keys()) Object.assign(attributes, FUNCTION_ATTRIBUTES.get(word));
  const effects = words.get('memory');
  if (effects !== undefined && words.has('willreturn') && !effects.includes('write')) {
    attributes.memory = effects.includes('read') ? 'read' : 'none';
  }
  return attributes;
}
