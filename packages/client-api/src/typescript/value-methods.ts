import {
  type ModuleSymbol,
  type Scalar,
  type Type,
  type TypeKind,
  Types,
  type TypeTable,
} from '@muster/core-ir';
import { MAX_INT_BITS, META_TYPES } from '@muster/core-ir/internal';
import { type GuestValue, valueOfConstant } from '@muster/runtime/internal';
import { checkedIndex, checkedInteger, joinedWords } from '../calls/arguments.js';
import { Endpoint } from '../calls/endpoint.js';
import {
  GENERAL_REFERENCES,
  type MuDoubleValue,
  type MuFloatValue,
  type MuFuncRefValue,
  type MuGenRefValue,
  type MuIntValue,
  type MuIRefValue,
  type MuNode,
  type MuRefValue,
  type MuSeqValue,
  type MuStructValue,
  type MuTagRef64Value,
  type MuUFPValue,
  type MuUPtrValue,
  type MuValue,
  type MuValueKind,
} from '../calls/mu-value.js';
import type { Client } from '../state/client.js';
import { Misuse } from '../state/misuse.js';
import { HeldValues } from './held-values.js';

type Integer = bigint | number;
type Parts = readonly GuestValue[];

const signed = (bits: number, value: Integer): bigint => BigInt.asIntN(bits, checkedInteger(value));
const unsigned = (bits: number, value: Integer): bigint => BigInt.asUintN(bits, checkedInteger(value));

/** The methods of a context that make, read and take apart values. */
export abstract class ValueMethods extends Endpoint {
  /** @internal */
  protected readonly held: HeldValues;
  /** @internal */
  protected readonly types: TypeTable;

  /** @internal */
  constructor(client: Client) {
    super(client);
    this.types = client.vm.module.types;
    this.held = new HeldValues(this.types);
    client.rootSources.add(this.held);
  }

  /** An integer of any width. It wraps, so it may be signed or unsigned. */
  handleFromInt(value: Integer, bits: number): MuIntValue {
    return this.integer(checkedInteger(value), bits);
  }

  handleFromSint8(value: number, bits: number): MuIntValue {
    return this.integer(signed(8, value), bits);
  }

  handleFromUint8(value: number, bits: number): MuIntValue {
    return this.integer(unsigned(8, value), bits);
  }

  handleFromSint16(value: number, bits: number): MuIntValue {
    return this.integer(signed(16, value), bits);
  }

  handleFromUint16(value: number, bits: number): MuIntValue {
    return this.integer(unsigned(16, value), bits);
  }

  handleFromSint32(value: number, bits: number): MuIntValue {
    return this.integer(signed(32, value), bits);
  }

  handleFromUint32(value: number, bits: number): MuIntValue {
    return this.integer(unsigned(32, value), bits);
  }

  handleFromSint64(value: Integer, bits: number): MuIntValue {
    return this.integer(signed(64, value), bits);
  }

  handleFromUint64(value: Integer, bits: number): MuIntValue {
    return this.integer(unsigned(64, value), bits);
  }

  /** The lowest word comes first. */
  handleFromUint64s(words: Iterable<bigint>, bits: number): MuIntValue {
    return this.integer(joinedWords(words), bits);
  }

  handleFromFloat(value: number): MuFloatValue {
    return this.held.hold(Types.f32, Math.fround(Number(value)));
  }

  handleFromDouble(value: number): MuDoubleValue {
    return this.held.hold(Types.f64, Number(value));
  }

  handleFromPtr(type: MuNode, address: Integer): MuUPtrValue {
    return this.held.hold(this.typeOf(type, 'uptr'), this.wrapAddress(checkedInteger(address)));
  }

  handleFromFp(type: MuNode, address: Integer): MuUFPValue {
    return this.held.hold(this.typeOf(type, 'ufuncptr'), this.wrapAddress(checkedInteger(address)));
  }

  /** All the bits of an integer of any width. */
  handleToSint(value: MuIntValue): bigint {
    return this.held.signed(value);
  }

  handleToUint(value: MuIntValue): bigint {
    return this.bitsOf(value);
  }

  handleToSint8(value: MuIntValue): number {
    return Number(signed(8, this.held.signed(value)));
  }

  handleToUint8(value: MuIntValue): number {
    return Number(unsigned(8, this.bitsOf(value)));
  }

  handleToSint16(value: MuIntValue): number {
    return Number(signed(16, this.held.signed(value)));
  }

  handleToUint16(value: MuIntValue): number {
    return Number(unsigned(16, this.bitsOf(value)));
  }

  handleToSint32(value: MuIntValue): number {
    return Number(signed(32, this.held.signed(value)));
  }

  handleToUint32(value: MuIntValue): number {
    return Number(unsigned(32, this.bitsOf(value)));
  }

  handleToSint64(value: MuIntValue): bigint {
    return signed(64, this.held.signed(value));
  }

  handleToUint64(value: MuIntValue): bigint {
    return unsigned(64, this.bitsOf(value));
  }

  handleToFloat(value: MuFloatValue): number {
    return this.held.open<number>(value, 'float').value;
  }

  handleToDouble(value: MuDoubleValue): number {
    return this.held.open<number>(value, 'double').value;
  }

  handleToPtr(value: MuUPtrValue): bigint {
    return this.held.open(value, 'uptr').value;
  }

  handleToFp(value: MuUFPValue): bigint {
    return this.held.open(value, 'ufuncptr').value;
  }

  handleFromConst(constant: MuNode): MuValue {
    const key = this.keyOf(constant);
    const found = this.client.vm.module.scope.constants.get(key);
    if (!found) throw new Misuse('wrong-type', `@${key} is not a constant`);
    const value = valueOfConstant(this.types, found, (symbol) => this.client.code.addressOf(symbol));
    return this.held.hold(found.type, value);
  }

  handleFromGlobal(cell: MuNode): MuIRefValue {
    return this.symbol(cell, 'iref', 'a global cell');
  }

  handleFromFunc(func: MuNode): MuFuncRefValue {
    return this.symbol(func, 'funcref', 'a managed function');
  }

  handleFromExpose(exposed: MuNode): MuUFPValue {
    return this.symbol(exposed, 'ufuncptr', 'an exposed function');
  }

  deleteValue(value: MuValue): void {
    this.held.delete(value);
  }

  refEq(left: MuGenRefValue, right: MuGenRefValue): boolean {
    return this.held.address(left, ...GENERAL_REFERENCES) === this.held.address(right, left.kind);
  }

  refUlt(left: MuIRefValue, right: MuIRefValue): boolean {
    return this.held.address(left, 'iref') < this.held.address(right, 'iref');
  }

  extractValue(whole: MuStructValue, field: number): MuValue {
    return this.extract(whole, ['struct'], field);
  }

  insertValue(whole: MuStructValue, field: number, part: MuValue): MuStructValue {
    return this.insert(whole, ['struct'], field, part);
  }

  extractElement(whole: MuSeqValue, index: MuIntValue): MuValue {
    return this.extract(whole, ['array', 'vector'], this.bitsOf(index));
  }

  insertElement(whole: MuSeqValue, index: MuIntValue, part: MuValue): MuSeqValue {
    return this.insert(whole, ['array', 'vector'], this.bitsOf(index), part);
  }

  tr64IsFp(value: MuTagRef64Value): boolean {
    return this.evaluate('is_fp', value).value === 1n;
  }

  tr64IsInt(value: MuTagRef64Value): boolean {
    return this.evaluate('is_int', value).value === 1n;
  }

  tr64IsRef(value: MuTagRef64Value): boolean {
    return this.evaluate('is_ref', value).value === 1n;
  }

  tr64ToFp(value: MuTagRef64Value): MuDoubleValue {
    return this.untag('fp', 'to_fp', value);
  }

  tr64ToInt(value: MuTagRef64Value): MuIntValue {
    return this.untag('int', 'to_int', value);
  }

  tr64ToRef(value: MuTagRef64Value): MuRefValue {
    return this.untag('ref', 'to_ref', value);
  }

  tr64ToTag(value: MuTagRef64Value): MuIntValue {
    return this.untag('ref', 'to_tag', value);
  }

  tr64FromFp(value: MuDoubleValue): MuTagRef64Value {
    return this.tagOperation('from_fp', value);
  }

  tr64FromInt(value: MuIntValue): MuTagRef64Value {
    return this.tagOperation('from_int', value);
  }

  tr64FromRef(object: MuRefValue, tag: MuIntValue): MuTagRef64Value {
    return this.tagOperation('from_ref', object, tag);
  }

  /** @internal */
  protected keyOf(node: MuNode): string {
    const { names } = this.client.code;
    return names.keyOf(typeof node === 'string' ? names.idOf(node) : node);
  }

  /** @internal If kinds are given, the type must be of one of them. */
  /** @internal */
  protected typeOf(node: MuNode, ...kinds: TypeKind[]): Type {
    const { types } = this;
    const key = this.keyOf(node);
    const named = this.client.vm.module.scope.typeNames.get(key);
    const type = named ?? META_TYPES[key as keyof typeof META_TYPES]?.(types);
    if (type === undefined || types.kind(type) === 'signature')
      throw new Misuse('wrong-type', `@${key} is not a type`);
    if (kinds.length > 0 && !kinds.includes(types.kind(type)))
      throw this.held.wrongType(kinds.join(' or '), type);
    return type;
  }

  /** @internal */
  protected bitsOf(value: MuIntValue): bigint {
    return this.held.open(value, 'int').value;
  }

  /** @internal */
  protected wrapAddress(address: bigint): bigint {
    return BigInt.asUintN(8 * this.client.vm.module.layout.pointerBytes, address);
  }

  private integer(value: bigint, bits: number): MuIntValue {
    const width = checkedIndex('width', bits, MAX_INT_BITS + 1, 1);
    return this.held.hold(this.types.int(width), BigInt.asUintN(width, value));
  }

  private symbol<Kind extends MuValueKind>(node: MuNode, kind: Kind, what: string): MuValue<Kind> {
    const { module } = this.client.vm;
    const key = this.keyOf(node);
    const symbol: ModuleSymbol | undefined = module.scope.symbols.get(key);
    if (!symbol || this.types.kind(module.addressType(symbol)) !== kind)
      throw new Misuse('wrong-type', `@${key} is not ${what} that clients can see`);
    return this.held.holdAddress(module.addressType(symbol), this.client.code.addressOf(symbol));
  }

  private extract(whole: MuValue, kinds: MuValueKind[], index: Integer): MuValue {
    const { type, value } = this.held.open<Parts>(whole, ...kinds);
    const at = checkedIndex('index', index, value.length);
    return this.held.hold(this.types.member(type, at), value[at]);
  }

  private insert<Kind extends MuValueKind>(
    whole: MuValue,
    kinds: Kind[],
    index: Integer,
    part: MuValue,
  ): MuValue<Kind> {
    const { type, value } = this.held.open<Parts>(whole, ...kinds);
    const at = checkedIndex('index', index, value.length);
    return this.held.hold(type, value.with(at, this.held.openAs(part, this.types.member(type, at))));
  }

  /** Does what the common instruction `@uvm.tr64.<name>` does. */
  private evaluate(name: string, ...operands: MuValue[]): { type: Type; value: Scalar } {
    const { definition, params, results } = this.client.vm.module.intrinsic(`uvm.tr64.${name}`);
    const values = operands.map((operand, index) => this.held.openAs(operand, params[index]) as Scalar);
    return { type: results[0], value: definition.evaluate?.(values, 0)[0] as Scalar };
  }

  private tagOperation<Kind extends MuValueKind>(name: string, ...operands: MuValue[]): MuValue<Kind> {
    const { type, value } = this.evaluate(name, ...operands);
    return this.held.hold(type, value);
  }

  private untag<Kind extends MuValueKind>(
    holds: string,
    name: string,
    value: MuTagRef64Value,
  ): MuValue<Kind> {
    if (this.evaluate(`is_${holds}`, value).value === 1n) return this.tagOperation(name, value);
    throw new Misuse('wrong-type', `the tagref64 holds no ${holds}`);
  }
}
