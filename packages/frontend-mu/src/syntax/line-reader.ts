import { Mistake } from './mistake.js';
import {
  type Declaration,
  MAX_DEPTH,
  type Operation,
  type TypeSyntax,
  type VariableDefinition,
  type Word,
} from './tree.js';
import { isNumber, numberOf } from './words.js';

const PUNCTUATION = new Set(['(', ')', '{', '}', ':', '<-', '->', '']);

/** Parses the words of one line, of which there is at least one. */
export class LineReader {
  private next = 0;

  constructor(readonly words: readonly Word[]) {}

  get isAtEnd(): boolean {
    return this.next === this.words.length;
  }

  sees(text: string): boolean {
    return this.words[this.next]?.text === text;
  }

  accept(text: string): boolean {
    const isThere = this.sees(text);
    if (isThere) this.next++;
    return isThere;
  }

  expect(text: string): void {
    if (!this.accept(text)) throw this.expected(`"${text}"`);
  }

  expectEnd(): void {
    if (!this.isAtEnd) throw this.expected('the end of the line');
  }

  name(what: string): Word {
    const word = this.words[this.next];
    if (!word || word.bytes || isNumber(word) || word.text.startsWith('*')) throw this.expected(what);
    return this.operand(what);
  }

  declaration(): Declaration {
    const name = this.name('a name');
    this.expect(':');
    return { name, type: this.type(0) };
  }

  /** What follows `var`. */
  variable(): VariableDefinition {
    const [start] = this.words;
    const declaration = this.declaration();
    const initialiser = this.accept('<-') ? this.operationWith([declaration.name]) : undefined;
    this.expectEnd();
    return { kind: 'var', start, ...declaration, initialiser };
  }

  operation(): Operation {
    const outputs: Word[] = [];
    if (this.words[1]?.text === ':')
      throw new Mistake(
        this.words[0],
        'a statement cannot start so',
        'declare a variable with var, or open a block with {',
      );
    if (this.words.some(({ text }) => text === '<-')) {
      do outputs.push(this.name('a register variable'));
      while (!this.accept('<-'));
    }
    return this.operationWith(outputs);
  }

  private operationWith(outputs: readonly Word[]): Operation {
    const name = this.name('an operation');
    const inouts: Word[] = [];
    while (!this.isAtEnd) inouts.push(this.operand('an operand'));
    return { kind: 'operation', start: this.words[0], name, outputs, inouts };
  }

  private operand(what: string): Word {
    if (this.isAtEnd || PUNCTUATION.has(this.words[this.next].text)) throw this.expected(what);
    return this.words[this.next++];
  }

  private type(depth: number): TypeSyntax {
    if (!this.accept('(')) return { head: this.name('a type') };
    const type = this.typeList(depth + 1);
    const capacity = this.seesNumber() ? numberOf(this.words[this.next++]) >>> 0 : type.capacity;
    this.expect(')');
    return { ...type, capacity };
  }

  private typeList(depth: number): TypeSyntax {
    if (depth > MAX_DEPTH)
      throw new Mistake(this.words[this.next - 1], `types nest at most ${MAX_DEPTH} deep`);
    if (this.sees('(')) return this.type(depth);
    const head = this.name('a type');
    const isLast = this.isAtEnd || this.sees(')') || this.seesNumber();
    return { head, element: isLast ? undefined : this.typeList(depth + 1) };
  }

  private seesNumber(): boolean {
    return !this.isAtEnd && isNumber(this.words[this.next]);
  }

  private expected(what: string): Mistake {
    if (this.isAtEnd) return new Mistake(this.words[this.next - 1], `expected ${what} after this`);
    return new Mistake(this.words[this.next], `expected ${what}`);
  }
}
