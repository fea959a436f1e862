import {
  type Block,
  type Body,
  type Edge,
  ENTRY,
  NONE,
  OPCODES,
  Op,
  type Position,
  type Type,
  Types,
  type Value,
} from '@muster/core-ir';
import { constantValue, isObjectAsAddress } from '@muster/core-ir/internal';
import { asTruthValue, checkFit, constantFrom, type Literal, readLiteral } from './literals.js';
import type { Reading } from './reading.js';
import { Token } from './scanner.js';
import type { TypeReader } from './types.js';

/** An operand that has been read, and is resolved and checked once the whole function is known. */
interface Operand {
  readonly user: Value | Edge;
  readonly index: number;
  readonly position: Position;
  /** Undefined where any type will do, and for an edge, whose destination decides. */
  readonly expected: Type | undefined;
  /** With its sigil; empty for a literal. */
  name: string;
  literal: Literal | undefined;
}

/** Marks a name that several blocks define, which therefore means nothing outside them. */
const AMBIGUOUS = -1 as Value;

/**
 * The names of one function. As in Mu, each block has its own names. A name that a block lacks may be
 * any other block's, provided that only one defines it; the verifier then checks dominance.
 */
export class Scope {
  /** The whole name of the current block. */
  blockName = '';
  private readonly labels = new Map<string, Block>();
  private readonly undefinedLabels = new Map<Block, [name: string, position: Position]>();
  private readonly blockValues = new Map<string, Value>();
  private readonly functionValues = new Map<string, Value>();
  private readonly operands: Operand[] = [];

  constructor(
    private readonly reading: Reading,
    private readonly types: TypeReader,
    private readonly body: Body,
  ) {}

  private get version(): string {
    return this.body.owner.version ?? this.body.owner.name;
  }

  /** Reads a name, with its sigil. A global name that merely spells out `prefix` is made local. */
  readName(prefix: string = this.blockName): string {
    const { scanner } = this.reading;
    if (!scanner.at(Token.Global)) return `%${scanner.name(Token.Local, 'a name')}`;
    const name = scanner.name(Token.Global, 'a name');
    const isLocal = name.startsWith(`${prefix}.`) && !this.reading.module.constantNamed(name);
    return isLocal ? `%${name.slice(prefix.length + 1)}` : `@${name}`;
  }

  wholeName(name: string, prefix: string = this.blockName): string {
    return name[0] === '@' ? name.slice(1) : `${prefix}.${name.slice(1)}`;
  }

  /** Reads the name of a block that starts here. */
  defineLabel(): Block {
    const { position } = this.reading.scanner;
    const name = this.readName(this.version);
    if (this.labels.size === 0) this.labels.set(name, ENTRY);
    else if (!this.undefinedLabels.delete(this.blockNamed(name, position))) {
      this.reading.error(position, `there is already a block ${name}`);
      this.labels.set(name, this.body.addBlock());
    }
    const block = this.labels.get(name) as Block;
    this.body.blockNames.set(block, name.slice(1));
    this.blockName = this.wholeName(name, this.version);
    this.body.wholeNames.push(this.blockName);
    this.blockValues.clear();
    return block;
  }

  readLabel(): Block {
    const { position } = this.reading.scanner;
    return this.blockNamed(this.readName(this.version), position);
  }

  /** `NONE` defines a name whose instruction is broken, so that its uses add no more errors. */
  define(name: string, position: Position, value: Value): void {
    if (this.blockValues.has(name)) this.reading.error(position, `${name} is already defined in this block`);
    this.blockValues.set(name, value);
    this.functionValues.set(name, this.functionValues.has(name) ? AMBIGUOUS : value);
    if (value !== NONE) this.body.valueNames.set(value, name.slice(1));
    this.body.wholeNames.push(this.wholeName(name));
  }

  /** Reads a value and adds it to the operands of `user`. */
  readOperand(user: Value | Edge, expected: Type | undefined): void {
    const { reading, body } = this;
    const { scanner } = reading;
    const operand: Operand = {
      user,
      index: body.argCount(user),
      position: scanner.position,
      expected,
      name: '',
      literal: undefined,
    };
    let value = NONE;
    if (scanner.at(Token.Local) || scanner.at(Token.Global)) {
      operand.name = this.readName();
      if (this.blockValues.get(operand.name) === NONE) operand.name = '';
      value = this.blockValues.get(operand.name) ?? NONE;
    } else if (scanner.is('<')) {
      const type = this.types.bracketed(() => this.types.type());
      value = constantValue(body, constantFrom(reading, readLiteral(reading), type));
    } else {
      operand.literal = readLiteral(reading);
    }
    body.addArg(user, value);
    this.operands.push(operand);
  }

  finish(): void {
    for (const [name, position] of this.undefinedLabels.values())
      this.reading.error(position, `there is no block ${name}`);
    for (const operand of this.operands) this.resolve(operand);
  }

  private blockNamed(name: string, position: Position): Block {
    const known = this.labels.get(name);
    if (known !== undefined) return known;
    const block = this.body.addBlock();
    this.labels.set(name, block);
    this.undefinedLabels.set(block, [name, position]);
    return block;
  }

  private resolve(operand: Operand): void {
    const { body } = this;
    const { user, index, position } = operand;
    const isEdge = body.op(user as Value) === Op.EDGE;
    const param = isEdge ? body.params(body.target(user as Edge))[index] : undefined;
    const expected = param === undefined ? operand.expected : body.type(param);
    if (body.arg(user, index) === NONE) body.setArg(user, index, this.valueOf(operand, expected));
    const actual = body.type(body.arg(user, index));
    if (
      expected === undefined ||
      expected === actual ||
      expected === Types.void ||
      isObjectAsAddress(body, user as Value, index)
    )
      return;
    const subject = isEdge
      ? `%${body.blockNames.get(body.target(user as Edge))}`
      : OPCODES[body.op(user as Value)].name;
    if (expected === Types.i1 && actual === Types.i64 && body.op(body.arg(user, index)) === Op.CONST) {
      const truth = asTruthValue(this.reading, position, body.unsignedValue(body.arg(user, index)));
      body.setArg(user, index, constantValue(body, truth));
      return;
    }
    checkFit(this.reading, position, `${subject} needs`, operand.name || 'this', expected, actual);
  }

  private valueOf({ name, literal, position }: Operand, expected: Type | undefined): Value {
    const { reading, body } = this;
    if (literal && expected !== undefined)
      return constantValue(body, constantFrom(reading, literal, expected));
    if (literal)
      reading.error(position, 'nothing here gives this literal a type', {
        hint: 'check the number of values, or write it as <int<32>> 1',
      });
    if (name === '') return NONE;
    const constant = name[0] === '@' ? reading.module.constantNamed(name.slice(1)) : undefined;
    const value = constant ? constantValue(body, constant) : this.functionValues.get(name);
    if (value === undefined) reading.error(position, `${name} is not defined`);
    else if (value === AMBIGUOUS)
      reading.error(position, `${name} is not defined in this block, and several others define it`, {
        hint: 'pass it as a block parameter',
      });
    else return value;
    return NONE;
  }
}
