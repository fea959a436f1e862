import type { AtomicOperator, MemoryOrder } from '@muster/core-ir';
import { checkedFlag, checkedInteger } from '../calls/arguments.js';
import { Endpoint } from '../calls/endpoint.js';
import type { MuID, MuNode } from '../calls/mu-value.js';
import type { FlagName } from '../tables/index.js';
import { DefinitionMethods } from './definition-methods.js';
import { type Inclusion, Nodes, type Optional, type Words } from './nodes.js';

type Clause = Optional<MuID>;
type IDs = readonly MuID[];
type Operands = readonly MuNode[];

const pointerWord = (isPtr: boolean): string => (isPtr ? 'PTR' : '');
const orderWord = (order: MemoryOrder): string => checkedFlag('MuMemOrd', order);

/** Builds one bundle. Nodes may be made in any order, and are checked together by `load`. */
export class MuIRBuilder extends DefinitionMethods {
  static {
    Endpoint.guardMethods('MuIRBuilder', MuIRBuilder.prototype);
  }

  /** Closes the builder, whether or not the bundle loads. */
  load(): void {
    const { nodes } = this;
    this.close();
    this.client.code.loadBundle(nodes.text(), nodes.keys);
  }

  abort(): void {
    this.close();
  }

  newBinop(
    id: MuID,
    result: MuID,
    operation: FlagName<'MuBinOptr'>,
    type: MuNode,
    left: MuNode,
    right: MuNode,
    exc: Clause = null,
  ): void {
    this.typed(id, [result], checkedFlag('MuBinOptr', operation), [type], [left, right], exc);
  }

  newCmp(
    id: MuID,
    result: MuID,
    operation: FlagName<'MuCmpOptr'>,
    type: MuNode,
    left: MuNode,
    right: MuNode,
  ): void {
    this.typed(id, [result], checkedFlag('MuCmpOptr', operation), [type], [left, right]);
  }

  newConv(
    id: MuID,
    result: MuID,
    operation: FlagName<'MuConvOptr'>,
    from: MuNode,
    to: MuNode,
    value: MuNode,
  ): void {
    this.typed(id, [result], checkedFlag('MuConvOptr', operation), [from, to], [value]);
  }

  newSelect(
    id: MuID,
    result: MuID,
    conditionType: MuNode,
    type: MuNode,
    condition: MuNode,
    ifTrue: MuNode,
    ifFalse: MuNode,
  ): void {
    this.typed(id, [result], 'SELECT', [conditionType, type], [condition, ifTrue, ifFalse]);
  }

  newBranch(id: MuID, destination: MuID): void {
    this.instruction(id, [], ['BRANCH', this.destination(destination)]);
  }

  newBranch2(id: MuID, condition: MuNode, ifTrue: MuID, ifFalse: MuID): void {
    this.instruction(id, [], ['BRANCH2', this.nodes.name(condition), ...this.destinations(ifTrue, ifFalse)]);
  }

  newSwitch(
    id: MuID,
    type: MuNode,
    value: MuNode,
    otherwise: MuID,
    cases: Operands,
    destinations: IDs,
  ): void {
    const { nodes } = this;
    this.checkPaired(cases, destinations);
    const rows = Array.from(cases).flatMap((each, index) => [
      nodes.name(each),
      this.destination(destinations[index]),
    ]);
    const head = ['SWITCH', this.angled(type), nodes.name(value), this.destination(otherwise)];
    this.instruction(id, [], [...head, '{', ...rows, '}']);
  }

  newCall(
    id: MuID,
    results: IDs,
    signature: MuNode,
    callee: MuNode,
    args: Operands,
    exc: Clause = null,
    keep: Clause = null,
  ): void {
    this.instruction(id, results, ['CALL', ...this.call([signature], callee, args)], exc, keep);
  }

  newTailcall(id: MuID, signature: MuNode, callee: MuNode, args: Operands): void {
    this.instruction(id, [], ['TAILCALL', ...this.call([signature], callee, args)]);
  }

  newRet(id: MuID, values: Operands): void {
    this.instruction(id, [], ['RET', this.listed(values)]);
  }

  newThrow(id: MuID, exception: MuNode): void {
    this.instruction(id, [], ['THROW', this.nodes.name(exception)]);
  }

  newExtractvalue(id: MuID, result: MuID, type: MuNode, field: number, whole: MuNode): void {
    this.onField(id, result, 'EXTRACTVALUE', type, field, [whole]);
  }

  newInsertvalue(id: MuID, result: MuID, type: MuNode, field: number, whole: MuNode, part: MuNode): void {
    this.onField(id, result, 'INSERTVALUE', type, field, [whole, part]);
  }

  newExtractelement(
    id: MuID,
    result: MuID,
    type: MuNode,
    indexType: MuNode,
    whole: MuNode,
    index: MuNode,
  ): void {
    this.typed(id, [result], 'EXTRACTELEMENT', [type, indexType], [whole, index]);
  }

  newInsertelement(
    id: MuID,
    result: MuID,
    type: MuNode,
    indexType: MuNode,
    whole: MuNode,
    index: MuNode,
    part: MuNode,
  ): void {
    this.typed(id, [result], 'INSERTELEMENT', [type, indexType], [whole, index, part]);
  }

  newShufflevector(
    id: MuID,
    result: MuID,
    type: MuNode,
    maskType: MuNode,
    first: MuNode,
    second: MuNode,
    mask: MuNode,
  ): void {
    this.typed(id, [result], 'SHUFFLEVECTOR', [type, maskType], [first, second, mask]);
  }

  newNew(id: MuID, result: MuID, type: MuNode, exc: Clause = null): void {
    this.typed(id, [result], 'NEW', [type], [], exc);
  }

  newNewhybrid(
    id: MuID,
    result: MuID,
    type: MuNode,
    lengthType: MuNode,
    length: MuNode,
    exc: Clause = null,
  ): void {
    this.typed(id, [result], 'NEWHYBRID', [type, lengthType], [length], exc);
  }

  newAlloca(id: MuID, result: MuID, type: MuNode, exc: Clause = null): void {
    this.typed(id, [result], 'ALLOCA', [type], [], exc);
  }

  newAllocahybrid(
    id: MuID,
    result: MuID,
    type: MuNode,
    lengthType: MuNode,
    length: MuNode,
    exc: Clause = null,
  ): void {
    this.typed(id, [result], 'ALLOCAHYBRID', [type, lengthType], [length], exc);
  }

  newGetiref(id: MuID, result: MuID, referent: MuNode, object: MuNode): void {
    this.typed(id, [result], 'GETIREF', [referent], [object]);
  }

  newGetfieldiref(
    id: MuID,
    result: MuID,
    isPtr: boolean,
    referent: MuNode,
    field: number,
    place: MuNode,
  ): void {
    this.onField(id, result, `GETFIELDIREF ${pointerWord(isPtr)}`, referent, field, [place]);
  }

  newGetelemiref(
    id: MuID,
    result: MuID,
    isPtr: boolean,
    referent: MuNode,
    indexType: MuNode,
    place: MuNode,
    index: MuNode,
  ): void {
    this.typed(id, [result], `GETELEMIREF ${pointerWord(isPtr)}`, [referent, indexType], [place, index]);
  }

  newShiftiref(
    id: MuID,
    result: MuID,
    isPtr: boolean,
    referent: MuNode,
    distanceType: MuNode,
    place: MuNode,
    distance: MuNode,
  ): void {
    this.typed(id, [result], `SHIFTIREF ${pointerWord(isPtr)}`, [referent, distanceType], [place, distance]);
  }

  newGetvarpartiref(id: MuID, result: MuID, isPtr: boolean, referent: MuNode, place: MuNode): void {
    this.typed(id, [result], `GETVARPARTIREF ${pointerWord(isPtr)}`, [referent], [place]);
  }

  newLoad(
    id: MuID,
    result: MuID,
    isPtr: boolean,
    order: MemoryOrder,
    referent: MuNode,
    place: MuNode,
    exc: Clause = null,
  ): void {
    this.typed(id, [result], `LOAD ${pointerWord(isPtr)} ${orderWord(order)}`, [referent], [place], exc);
  }

  newStore(
    id: MuID,
    isPtr: boolean,
    order: MemoryOrder,
    referent: MuNode,
    place: MuNode,
    value: MuNode,
    exc: Clause = null,
  ): void {
    this.typed(id, [], `STORE ${pointerWord(isPtr)} ${orderWord(order)}`, [referent], [place, value], exc);
  }

  newCmpxchg(
    id: MuID,
    result: MuID,
    succeeded: MuID,
    isPtr: boolean,
    isWeak: boolean,
    onSuccess: MemoryOrder,
    onFailure: MemoryOrder,
    referent: MuNode,
    place: MuNode,
    expected: MuNode,
    desired: MuNode,
    exc: Clause = null,
  ): void {
    const head = [
      'CMPXCHG',
      pointerWord(isPtr),
      isWeak ? 'WEAK' : '',
      orderWord(onSuccess),
      orderWord(onFailure),
    ];
    this.typed(id, [result, succeeded], head.join(' '), [referent], [place, expected, desired], exc);
  }

  newAtomicrmw(
    id: MuID,
    result: MuID,
    isPtr: boolean,
    order: MemoryOrder,
    operation: AtomicOperator,
    referent: MuNode,
    place: MuNode,
    operand: MuNode,
    exc: Clause = null,
  ): void {
    const head = [
      'ATOMICRMW',
      pointerWord(isPtr),
      orderWord(order),
      checkedFlag('MuAtomicRMWOptr', operation),
    ];
    this.typed(id, [result], head.join(' '), [referent], [place, operand], exc);
  }

  newFence(id: MuID, order: MemoryOrder): void {
    this.instruction(id, [], ['FENCE', orderWord(order)]);
  }

  newTrap(id: MuID, results: IDs, types: Operands, exc: Clause = null, keep: Clause = null): void {
    this.checkPaired(results, types);
    this.instruction(id, results, ['TRAP', this.angled(...types)], exc, keep);
  }

  newWatchpoint(
    id: MuID,
    watchpoint: number,
    results: IDs,
    types: Operands,
    disabled: MuID,
    enabled: MuID,
    exceptional: Clause = null,
    keep: Clause = null,
  ): void {
    this.checkPaired(results, types);
    const head = [`WATCHPOINT ${checkedInteger(watchpoint)}`, this.angled(...types)];
    const failure = exceptional ? ['WPEXC(', this.destination(exceptional), ')'] : [];
    this.instruction(id, results, [...head, ...this.destinations(disabled, enabled), ...failure], null, keep);
  }

  newWpbranch(id: MuID, watchpoint: number, disabled: MuID, enabled: MuID): void {
    this.instruction(
      id,
      [],
      [`WPBRANCH ${checkedInteger(watchpoint)}`, ...this.destinations(disabled, enabled)],
    );
  }

  newCcall(
    id: MuID,
    results: IDs,
    convention: FlagName<'MuCallConv'>,
    calleeType: MuNode,
    signature: MuNode,
    callee: MuNode,
    args: Operands,
    exc: Clause = null,
    keep: Clause = null,
  ): void {
    const head = `CCALL #${checkedFlag('MuCallConv', convention)}`;
    this.instruction(id, results, [head, ...this.call([calleeType, signature], callee, args)], exc, keep);
  }

  newNewthread(
    id: MuID,
    result: MuID,
    stack: MuNode,
    local: Optional<MuNode>,
    resumption: MuID,
    exc: Clause = null,
  ): void {
    const words = ['NEWTHREAD', this.nodes.name(stack), local ? `THREADLOCAL${this.listed([local])}` : ''];
    this.instruction(id, [result], [...words, this.inclusion('new-stack clause', resumption)], exc);
  }

  newSwapstack(
    id: MuID,
    results: IDs,
    stack: MuNode,
    suspension: MuID,
    resumption: MuID,
    exc: Clause = null,
    keep: Clause = null,
  ): void {
    const clauses = [
      this.inclusion('current-stack clause', suspension),
      this.inclusion('new-stack clause', resumption),
    ];
    this.instruction(id, results, ['SWAPSTACK', this.nodes.name(stack), ...clauses], exc, keep);
  }

  /** `opcode` is the name, with its `@`, of a common instruction or of any intrinsic. Flags have no `#`. */
  newComminst(
    id: MuID,
    results: IDs,
    opcode: string,
    flags: readonly string[],
    types: Operands,
    signatures: Operands,
    args: Operands,
    exc: Clause = null,
    keep: Clause = null,
  ): void {
    const { nodes } = this;
    const words = [
      `COMMINST @${nodes.string(opcode.replace(/^@/, ''))}`,
      `[${flags.map((flag) => `#${nodes.string(flag)}`).join(' ')}]`,
      `${this.angled(...types)} <[${nodes.names(signatures)}]>`,
      this.listed(args),
    ];
    this.instruction(id, results, words, exc, keep);
  }

  private close(): void {
    this.isClosed = true;
    this.nodes = new Nodes(this.client);
  }

  private destinations(...ids: MuID[]): Inclusion[] {
    return ids.map((id) => this.destination(id));
  }

  private call(types: Operands, callee: MuNode, args: Operands): Words {
    return [this.angled(...types), this.nodes.name(callee), this.listed(args)];
  }

  private onField(
    id: MuID,
    result: MuID,
    head: string,
    type: MuNode,
    field: number,
    operands: Operands,
  ): void {
    const { nodes } = this;
    this.instruction(
      id,
      [result],
      [head, `<${nodes.name(type)} ${checkedInteger(field)}>`, nodes.names(operands)],
    );
  }

  private typed(
    id: MuID,
    results: IDs,
    head: string,
    types: Operands,
    operands: Operands,
    exc: Clause = null,
  ): void {
    this.instruction(id, results, [head, this.angled(...types), this.nodes.names(operands)], exc);
  }

  private instruction(id: MuID, results: IDs, words: Words, exc: Clause = null, keep: Clause = null): void {
    this.nodes.add(id, 'instruction', [
      results.length > 0 ? `${this.listed(results)} =` : '',
      `[${this.nodes.name(id)}]`,
      ...words,
      exc ? this.inclusion('exception clause', exc) : '',
      keep ? this.inclusion('keep-alive clause', keep) : '',
    ]);
  }
}
