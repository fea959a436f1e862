import type { Name } from '../syntax/outline.js';
import { Char, type Scanner } from '../syntax/scanner.js';
import { type Granted, grant, nothingGranted } from './requests.js';

/** An attribute of a function, a call or a variable. A string keeps its quotes. */
interface Attribute {
  readonly name: string;
  /** The text after `=` or in the parentheses. */
  readonly value: string;
}

/** Reads attributes and the `#N` groups that stand for several, and refuses those that cannot be honoured. */
export class AttributeGroups {
  private readonly groups = new Map<Name, readonly Attribute[]>();
  private readonly checked = new Set<readonly Attribute[]>();

  constructor(
    private readonly scanner: Scanner,
    private readonly definitions: ReadonlyMap<Name, number>,
    /** Matches the attributes, as `name=value`, that need nothing done on this machine. */
    private readonly moot: RegExp | undefined,
  ) {}

  /** Reads one attribute or group of a function, if there is one at the cursor. */
  readInto(into: Granted, isDefinition: boolean): boolean {
    const start = this.scanner.position;
    const attributes = this.read();
    if (attributes) this.grantAll(attributes, into, isDefinition, start);
    return attributes !== undefined;
  }

  /** The same for a call or a variable, which keeps none. */
  check(): boolean {
    const start = this.scanner.position;
    const attributes = this.read();
    if (!attributes || this.checked.has(attributes)) return attributes !== undefined;
    this.grantAll(attributes, nothingGranted(), false, start);
    this.checked.add(attributes);
    return true;
  }

  private grantAll(
    attributes: readonly Attribute[],
    into: Granted,
    isDefinition: boolean,
    start: number,
  ): void {
    for (const { name, value } of attributes) {
      const refusal = this.moot?.test(`${name}=${value}`)
        ? undefined
        : grant(name, value, into, isDefinition);
      if (refusal) this.scanner.fail(refusal, start);
    }
  }

  private read(): readonly Attribute[] | undefined {
    if (this.scanner.peek() === Char.hash) return this.readGroup();
    const plain = this.readPlain();
    return plain && [plain];
  }

  private readPlain(): Attribute | undefined {
    const { scanner } = this;
    const isString = scanner.peek() === Char.quote;
    if (!isString && !scanner.atWord()) return undefined;
    const name = isString ? `"${scanner.string()}"` : scanner.word();
    return { name, value: this.readValue() };
  }

  private readValue(): string {
    const { scanner } = this;
    if (scanner.accept(Char.equals))
      return scanner.peek() === Char.quote ? scanner.string() : `${scanner.count()}`;
    if (scanner.peek() !== Char.openParen) return '';
    const start = scanner.position;
    scanner.skipGroup(Char.closeParen);
    return scanner.text(start + 1, scanner.tokenEnd - 1);
  }

  private readGroup(): readonly Attribute[] {
    const { scanner } = this;
    const start = scanner.position;
    const name = scanner.name(Char.hash);
    const known = this.groups.get(name);
    if (known) return known;
    const group: Attribute[] = [];
    scanner.at(this.definitions.get(name) ?? scanner.fail(`there are no attributes #${name}`, start), () => {
      scanner.expect(Char.openBrace);
      for (let each = this.readPlain(); each; each = this.readPlain()) group.push(each);
      scanner.expect(Char.closeBrace);
    });
    this.groups.set(name, group);
    return group;
  }
}
