import { floatToBits } from '@muster/core-ir';
import { checkedFlag, checkedInteger, joinedWords } from '../calls/arguments.js';
import { Endpoint } from '../calls/endpoint.js';
import type { MuID, MuNode } from '../calls/mu-value.js';
import type { Client } from '../state/client.js';
import { Misuse } from '../state/misuse.js';
import type { FlagName } from '../tables/index.js';
import { type Inclusion, type NodeKind, Nodes, type Optional } from './nodes.js';

/** The methods of a builder that make all but instructions. */
export abstract class DefinitionMethods extends Endpoint {
  /** @internal */
  protected nodes: Nodes;

  /** @internal */
  constructor(client: Client) {
    super(client);
    this.nodes = new Nodes(client);
  }

  /** Every node needs an ID from here. With the name of something that is loaded, it gives that ID. */
  genSym(name: string | null = null): MuID {
    return this.nodes.symbol(name);
  }

  newTypeInt(id: MuID, bits: number): void {
    this.type(id, `int<${checkedInteger(bits)}>`);
  }

  newTypeFloat(id: MuID): void {
    this.type(id, 'float');
  }

  newTypeDouble(id: MuID): void {
    this.type(id, 'double');
  }

  newTypeUptr(id: MuID, referent: MuNode): void {
    this.type(id, `uptr${this.angled(referent)}`);
  }

  newTypeUfuncptr(id: MuID, signature: MuNode): void {
    this.type(id, `ufuncptr${this.angled(signature)}`);
  }

  newTypeStruct(id: MuID, fields: readonly MuNode[]): void {
    this.type(id, `struct<${this.nodes.names(fields)}>`);
  }

  newTypeHybrid(id: MuID, fields: readonly MuNode[], element: MuNode): void {
    this.type(id, `hybrid<${this.nodes.names([...fields, element])}>`);
  }

  newTypeArray(id: MuID, element: MuNode, length: bigint | number): void {
    this.type(id, `array<${this.nodes.name(element)} ${checkedInteger(length)}>`);
  }

  newTypeVector(id: MuID, element: MuNode, length: bigint | number): void {
    this.type(id, `vector<${this.nodes.name(element)} ${checkedInteger(length)}>`);
  }

  newTypeVoid(id: MuID): void {
    this.type(id, 'void');
  }

  newTypeRef(id: MuID, referent: MuNode): void {
    this.type(id, `ref${this.angled(referent)}`);
  }

  newTypeIref(id: MuID, referent: MuNode): void {
    this.type(id, `iref${this.angled(referent)}`);
  }

  newTypeWeakref(id: MuID, referent: MuNode): void {
    this.type(id, `weakref${this.angled(referent)}`);
  }

  newTypeFuncref(id: MuID, signature: MuNode): void {
    this.type(id, `funcref${this.angled(signature)}`);
  }

  newTypeTagref64(id: MuID): void {
    this.type(id, 'tagref64');
  }

  newTypeThreadref(id: MuID): void {
    this.type(id, 'threadref');
  }

  newTypeStackref(id: MuID): void {
    this.type(id, 'stackref');
  }

  newTypeFramecursorref(id: MuID): void {
    this.type(id, 'framecursorref');
  }

  newTypeIrbuilderref(id: MuID): void {
    this.type(id, 'irbuilderref');
  }

  newFuncsig(id: MuID, params: readonly MuNode[], results: readonly MuNode[]): void {
    this.define('.funcsig', id, `= ${this.listed(params)} -> ${this.listed(results)}`);
  }

  /** For an integer of any width, a `uptr` or a `ufuncptr`. */
  newConstInt(id: MuID, type: MuNode, value: bigint | number): void {
    this.constant(id, type, `${checkedInteger(value)}`);
  }

  /** The lowest word comes first. */
  newConstIntEx(id: MuID, type: MuNode, words: Iterable<bigint>): void {
    this.constant(id, type, `${joinedWords(words)}`);
  }

  newConstFloat(id: MuID, type: MuNode, value: number): void {
    this.constant(id, type, `bitsf(${floatToBits(value, 32)})`);
  }

  newConstDouble(id: MuID, type: MuNode, value: number): void {
    this.constant(id, type, `bitsd(${floatToBits(value, 64)})`);
  }

  newConstNull(id: MuID, type: MuNode): void {
    this.constant(id, type, 'NULL');
  }

  newConstSeq(id: MuID, type: MuNode, members: readonly MuNode[]): void {
    this.constant(id, type, `{${this.nodes.names(members)}}`);
  }

  newConstExtern(id: MuID, type: MuNode, symbol: string): void {
    this.constant(id, type, `EXTERN ${this.nodes.string(symbol)}`);
  }

  newGlobalCell(id: MuID, type: MuNode): void {
    this.define('.global', id, this.angled(type));
  }

  newFunc(id: MuID, signature: MuNode): void {
    this.define('.funcdecl', id, this.angled(signature));
  }

  newExpFunc(id: MuID, func: MuNode, convention: FlagName<'MuCallConv'>, cookie: MuNode): void {
    const { nodes } = this;
    this.define(
      '.expose',
      id,
      `= ${nodes.name(func)} #${checkedFlag('MuCallConv', convention)} ${nodes.name(cookie)}`,
    );
  }

  /** The first block is the entry. */
  newFuncVer(id: MuID, func: MuNode, blocks: readonly MuID[]): void {
    const { nodes } = this;
    const head = `.funcdef ${nodes.name(func)} VERSION ${nodes.name(id)} {`;
    nodes.add(id, 'version', [head, ...this.lines('block', blocks), '\n}']);
  }

  newBb(
    id: MuID,
    params: readonly MuID[],
    types: readonly MuNode[],
    exception: Optional<MuID>,
    instructions: readonly MuID[],
  ): void {
    const { nodes } = this;
    this.checkPaired(params, types);
    const typed = Array.from(params, (param, index) => `${this.angled(types[index])} ${nodes.name(param)}`);
    const label = `${nodes.name(id)}(${typed.join(' ')})${exception ? ` [${nodes.name(exception)}]` : ''}:`;
    nodes.add(id, 'block', [label, ...this.lines('instruction', instructions)]);
  }

  newDestClause(id: MuID, block: MuID, args: readonly MuNode[]): void {
    this.nodes.add(id, 'destination clause', [this.nodes.name(block) + this.listed(args)]);
  }

  newExcClause(id: MuID, normal: MuID, exceptional: MuID): void {
    this.nodes.add(id, 'exception clause', [
      'EXC(',
      this.destination(normal),
      this.destination(exceptional),
      ')',
    ]);
  }

  newKeepaliveClause(id: MuID, variables: readonly MuNode[]): void {
    this.nodes.add(id, 'keep-alive clause', [`KEEPALIVE${this.listed(variables)}`]);
  }

  newCscRetWith(id: MuID, types: readonly MuNode[]): void {
    this.nodes.add(id, 'current-stack clause', [`RET_WITH ${this.angled(...types)}`]);
  }

  newCscKillOld(id: MuID): void {
    this.nodes.add(id, 'current-stack clause', ['KILL_OLD']);
  }

  newNscPassValues(id: MuID, types: readonly MuNode[], values: readonly MuNode[]): void {
    this.checkPaired(types, values);
    this.nodes.add(id, 'new-stack clause', [`PASS_VALUES ${this.angled(...types)} ${this.listed(values)}`]);
  }

  newNscThrowExc(id: MuID, exception: MuNode): void {
    this.nodes.add(id, 'new-stack clause', [`THROW_EXC ${this.nodes.name(exception)}`]);
  }

  /** @internal */
  protected angled(...nodes: MuNode[]): string {
    return `<${this.nodes.names(nodes)}>`;
  }

  /** @internal */
  protected listed(nodes: readonly MuNode[]): string {
    return `(${this.nodes.names(nodes)})`;
  }

  /** @internal */
  protected inclusion(kind: NodeKind, id: MuID): Inclusion {
    this.nodes.name(id);
    return { kind, id };
  }

  /** @internal */
  protected destination(id: MuID): Inclusion {
    return this.inclusion('destination clause', id);
  }

  /** @internal */
  protected checkPaired(first: readonly unknown[], second: readonly unknown[]): void {
    if (first.length !== second.length)
      throw new Misuse(
        'bad-argument',
        `two lists that go together have ${first.length} and ${second.length} items`,
      );
  }

  private lines(kind: NodeKind, ids: readonly MuID[]): (string | Inclusion)[] {
    return Array.from(ids).flatMap((id) => ['\n', this.inclusion(kind, id)]);
  }

  private define(directive: string, id: MuID, rest: string): void {
    this.nodes.add(id, 'definition', [directive, this.nodes.name(id), rest]);
  }

  private type(id: MuID, text: string): void {
    this.define('.typedef', id, `= ${text}`);
  }

  private constant(id: MuID, type: MuNode, text: string): void {
    this.define('.const', id, `${this.angled(type)} = ${text}`);
  }
}
