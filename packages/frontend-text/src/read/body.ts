import { type Block, type Body, ENTRY, Flag, type FunctionSymbol, type Position } from '@muster/core-ir';
import { InstructionReader } from './instructions.js';
import { checkFit } from './literals.js';
import type { Reading } from './reading.js';
import { Token } from './scanner.js';
import { Scope } from './scope.js';
import type { TypeReader } from './types.js';

/** Reads the blocks of one function. After a syntax error it goes on with the next line. */
class BodyReader {
  private readonly scope: Scope;
  private readonly instructions: InstructionReader;
  private block: Block = ENTRY;

  constructor(
    private readonly reading: Reading,
    private readonly types: TypeReader,
    private readonly body: Body,
  ) {
    this.scope = new Scope(reading, types, body);
    this.instructions = new InstructionReader(reading, types, this.scope, body);
  }

  read(): void {
    const { reading } = this;
    const { scanner } = reading;
    scanner.expect('{');
    if (!this.atLabel()) throw scanner.expected('the label of the entry block');
    while (!scanner.is('}') && !this.isPastBody()) {
      const { start } = scanner;
      const isWhole = reading.attempt(() =>
        this.atLabel() ? this.label() : this.instructions.read(this.block),
      );
      if (!isWhole) this.skipLine(start);
    }
    scanner.expect('}');
    this.scope.finish();
  }

  private isPastBody(): boolean {
    return this.reading.scanner.at(Token.End) || this.reading.scanner.at(Token.Directive);
  }

  private skipLine(itemStart: number): void {
    const { scanner } = this.reading;
    if (scanner.start === itemStart) scanner.advance();
    while (!scanner.startsLine() && !this.isPastBody()) scanner.advance();
  }

  private atLabel(): boolean {
    const { scanner } = this.reading;
    if (!scanner.at(Token.Local) && !scanner.at(Token.Global)) return false;
    return scanner.lookAhead(() => {
      scanner.advance();
      return scanner.is('(') || scanner.is(':');
    });
  }

  private label(): void {
    const { body, scope } = this;
    const { scanner } = this.reading;
    const { position } = scanner;
    this.block = scope.defineLabel();
    scanner.expect('(');
    let count = 0;
    while (!scanner.accept(')')) this.param(count++);
    if (this.block === ENTRY) this.checkEntryCount(position, count);
    if (scanner.accept('[')) {
      const namePosition = scanner.position;
      scope.define(scope.readName(), namePosition, body.addExceptionParam(this.block));
      scanner.expect(']');
    }
    scanner.expect(':');
  }

  private param(index: number): void {
    const { body, scope, reading } = this;
    const { scanner } = reading;
    const type = this.types.bracketed(() => this.types.type());
    const flags = scanner.accept('NOALIAS') ? Flag.NOALIAS : 0;
    const { position } = scanner;
    const name = scope.readName();
    const param = body.params(this.block)[index] ?? body.addParam(this.block, type);
    checkFit(reading, position, 'the signature has', name, body.type(param), type);
    body.setType(param, type);
    body.setFlags(param, flags);
    scope.define(name, position, param);
  }

  private checkEntryCount(position: Position, count: number): void {
    const expected = this.body.types.info(this.body.owner.signature).fields.length;
    if (count !== expected)
      this.reading.error(
        position,
        `the signature has ${expected} parameter(s), but the entry block has ${count}`,
      );
  }
}

/** A function with errors is left without a body, so that the verifier can still check the others. */
export function readBody(reading: Reading, types: TypeReader, symbol: FunctionSymbol): void {
  const problemsBefore = reading.problems;
  reading.attempt(() => new BodyReader(reading, types, reading.module.define(symbol)).read());
  if (reading.problems > problemsBefore) symbol.body = undefined;
}
