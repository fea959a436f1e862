import type { Diagnostics, SourceFile } from '@muster/core-ir';
import { LineReader } from './line-reader.js';
import { Mistake, reporting } from './mistake.js';
import {
  type BlockSyntax,
  type Declaration,
  type Definition,
  type FunctionDefinition,
  MAX_DEPTH,
  type Statement,
  type TypeDefinition,
  type Word,
} from './tree.js';
import { type Line, linesOf, wordsOf } from './words.js';

/** A mistake in a statement skips its line. One in a definition's head or in the braces ends the file. */
class Parser {
  private readonly lines: readonly Line[];
  private next = 0;

  constructor(
    private readonly file: SourceFile,
    private readonly diagnostics: Diagnostics,
  ) {
    this.lines = linesOf(file);
  }

  definitions(): Definition[] {
    const definitions: Definition[] = [];
    for (let line = this.nextLine(); line; line = this.nextLine()) {
      if (line.accept('fn')) definitions.push(this.function(line));
      else if (line.accept('type')) definitions.push(this.type(line));
      else throw new Mistake(line.words[0], 'expected fn or type');
    }
    return definitions;
  }

  private nextLine(): LineReader | undefined {
    while (this.next < this.lines.length) {
      const words = reporting(this.diagnostics, () => wordsOf(this.lines[this.next++]));
      if (words?.length) return new LineReader(words);
    }
    return undefined;
  }

  private function(line: LineReader): FunctionDefinition {
    const name = line.name("the function's name");
    const declarations = (): Declaration[] => {
      const list: Declaration[] = [];
      while (!line.isAtEnd && !line.sees('->') && !line.sees('{')) list.push(line.declaration());
      return list;
    };
    const inouts = declarations();
    const outputs = line.accept('->') ? declarations() : [];
    return { kind: 'fn', file: this.file.name, name, inouts, outputs, body: this.block(line, undefined, 0) };
  }

  private type(head: LineReader): TypeDefinition {
    const name = head.name("the type's name");
    const fields: Declaration[] = [];
    this.braces(head, (line) => {
      fields.push(line.declaration());
      line.expectEnd();
    });
    return { kind: 'type', name, fields };
  }

  private block(head: LineReader, label: string | undefined, depth: number): BlockSyntax {
    const [start] = head.words;
    if (depth > MAX_DEPTH) throw new Mistake(start, `blocks nest at most ${MAX_DEPTH} deep`);
    const statements: Statement[] = [];
    const end = this.braces(head, (line) => {
      const statement = this.statement(line, depth);
      if (statement) statements.push(statement);
    });
    return { kind: 'block', start, label, statements, end };
  }

  private statement(line: LineReader, depth: number): Statement | undefined {
    if (line.sees('{')) return this.block(line, undefined, depth + 1);
    if (line.words[1]?.text === ':' && line.words[2]?.text === '{') {
      const label = line.name("the block's name").text;
      line.expect(':');
      return this.block(line, label, depth + 1);
    }
    return reporting(this.diagnostics, () => (line.accept('var') ? line.variable() : line.operation()));
  }

  /** Reads from an opening brace to its partner, which it gives. */
  private braces(head: LineReader, readLine: (line: LineReader) => void): Word {
    head.expect('{');
    head.expectEnd();
    for (let line = this.nextLine(); line && !line.sees('fn'); line = this.nextLine()) {
      if (line.accept('}')) {
        line.expectEnd();
        return line.words[0];
      }
      readLine(line);
    }
    throw new Mistake(head.words[head.words.length - 1], 'this brace is never closed');
  }
}

export function parseFile(file: SourceFile, diagnostics: Diagnostics): Definition[] {
  return reporting(diagnostics, () => new Parser(file, diagnostics).definitions()) ?? [];
}
