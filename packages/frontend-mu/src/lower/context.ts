import {
  Emitter,
  type FunctionSymbol,
  type Instruction,
  keepOnlyEdge,
  Op,
  Types,
  type Value,
} from '@muster/core-ir';
import type { Namespace, Program } from '../program/program.js';
import type { AccessKind } from '../program/symbols.js';
import type { Word } from '../syntax/tree.js';
import type { MuLayout } from '../types/layout.js';
import { fitsRegister, irType, isScalar, type MuType } from '../types/mu-type.js';
import { Blocks } from './blocks.js';
import type { Flags } from './flags.js';
import type { Operand } from './operands.js';
import { type Variable, Variables } from './variables.js';

/** One function as it is being translated: what a primitive needs to read, write and check its operands. */
export class Context {
  readonly emit: Emitter;
  readonly layout: MuLayout;
  readonly blocks: Blocks;
  readonly variables: Variables = new Variables();
  private readonly nullable = new Set<Variable | undefined>();
  private readonly nullChecks = new Map<Instruction, Variable>();

  constructor(
    readonly program: Program,
    readonly namespace: Namespace,
    symbol: FunctionSymbol,
    private readonly file: string,
    /** The name of the current statement's operation. */
    public operation: Word,
  ) {
    this.emit = new Emitter(program.module.define(symbol));
    this.emit.position = operation.position;
    this.layout = program.layout;
    this.blocks = new Blocks(this.emit);
  }

  int(value: number): Value {
    return this.emit.body.constant(Types.i32, value);
  }

  /** An `int` that is not negative, or an address, as a machine word. */
  word(value: Value): Value {
    const { emit } = this;
    const { word } = this.program.module.layout;
    return emit.body.type(value) === Types.ptr
      ? emit.convert(Op.PTRCAST, word, value)
      : emit.resize(value, word);
  }

  slot(size: number, align: number): Value {
    const slot = this.emit.slot(size, align);
    this.emit.body.setPosition(slot, this.emit.position);
    return slot;
  }

  /** A number takes the type `as`. What fits no register is given by its address. */
  read(operand: Operand, as: MuType = operand.type): Value {
    const { emit } = this;
    if (operand.number !== undefined) return emit.body.constant(irType(as), operand.number);
    if (operand.word.bytes) return emit.body.address(this.program.symbols.string(operand.word.bytes));
    const address = this.addressOf(operand);
    if (!fitsRegister(operand.type)) return address;
    if (isByteInMemory(operand)) return emit.resize(this.load(operand, address), Types.i32);
    return this.load(operand, address);
  }

  write(operand: Operand, value: Value): void {
    if (operand.place === 'reg') this.nullable.add(operand.variable);
    this.writeNonNull(operand, value);
  }

  writeNonNull(operand: Operand, value: Value): void {
    const { emit } = this;
    const stored = isByteInMemory(operand) ? emit.resize(value, Types.i8) : value;
    this.tag(emit.store(this.addressOf(operand), stored), 'value');
  }

  addressOf({ variable, isIndirect }: Operand): Value {
    const { slot } = variable as Variable;
    return isIndirect ? this.notNull(this.emit.load(Types.ptr, slot), variable) : slot;
  }

  /** The object that an `addr` points at, or that the operand itself is. */
  object(operand: Operand): Value {
    return operand.type.kind === 'addr'
      ? this.notNull(this.read(operand), operand.isIndirect ? undefined : operand.variable)
      : this.addressOf(operand);
  }

  lengthOf(array: Value): Value {
    return this.tag(this.emit.load(Types.i32, array), 'length');
  }

  isNull(address: Value): Value {
    return this.emit.compare(Op.EQ, address, this.emit.like(address, 0));
  }

  setFlags(flags: Flags): void {
    this.blocks.flags.set(this.operation, flags);
  }

  /** Ends the program, with this statement's line and the message, if the condition holds. */
  failIf(condition: Value, message: string): void {
    const { emit, program } = this;
    if (emit.body.isConstantEqual(condition, 0)) return;
    const [failure, rest] = [emit.body.addBlock(), emit.body.addBlock()];
    emit.branchRarely(condition, failure, rest);
    const text = (contents: string): Value => emit.body.address(program.symbols.message(contents));
    emit
      .atEnd(failure)
      .call(program.failure(), [text(this.file), this.int(this.operation.line), text(message)]);
    emit.unreachable();
    emit.atEnd(rest);
  }

  clear(address: Value, size: number, align: number): void {
    this.transfer('memset', align, [address, this.emit.body.constant(Types.i8, 0), this.emit.word(size)]);
  }

  copy(to: Value, from: Value, type: MuType): void {
    this.transfer('memmove', this.layout.alignOf(type), [to, from, this.emit.word(this.layout.sizeOf(type))]);
  }

  /** A register variable that only ever gets the address of an element, a field or a variable needs no checks. */
  dropNeedlessNullChecks(): void {
    const { body } = this.emit;
    for (const [branch, holder] of this.nullChecks) {
      if (!this.nullable.has(holder)) keepOnlyEdge(body, body.edge(branch, 1));
    }
  }

  private transfer(name: string, align: number, args: readonly Value[]): void {
    const flags = align > 1 ? [`ALIGN${align}`] : [];
    this.emit.callIntrinsic(this.program.module.intrinsic(`muster.${name}`, { flags }), args);
  }

  private load(operand: Operand, address: Value): Value {
    return this.tag(
      this.emit.load(isByteInMemory(operand) ? Types.i8 : irType(operand.type), address),
      'value',
    );
  }

  private tag(access: Value, what: AccessKind): Value {
    this.emit.body.setImmediate(access, this.program.symbols.aliasTag(what));
    return access;
  }

  private notNull(address: Value, holder: Variable | undefined): Value {
    const { body, block } = this.emit;
    this.failIf(this.isNull(address), 'the address is null');
    if (holder?.register && this.emit.block !== block) this.nullChecks.set(body.last(block), holder);
    return address;
  }
}

/** A `byte` variable fills its register, so that it can also hold the -1 that ends the input. */
function isByteInMemory({ type, isIndirect }: Operand): boolean {
  return isIndirect === true && isScalar(type, 'byte');
}
