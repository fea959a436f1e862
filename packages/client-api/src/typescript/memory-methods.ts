import type { AtomicOperator, MemoryOrder, Type, TypeKind } from '@muster/core-ir';
import { keptNull, NULL_PAGE_BYTES, valueTypeProblem } from '@muster/core-ir/internal';
import { atomicUpdate } from '@muster/runtime/internal';
import { checkedFlag, checkedIndex } from '../calls/arguments.js';
import type { MuIntValue, MuIRefValue, MuNode, MuRefValue, MuUPtrValue, MuValue } from '../calls/mu-value.js';
import { Misuse } from '../state/misuse.js';
import { ValueMethods } from './value-methods.js';

interface Place {
  /** The location's type, and its address. */
  readonly type: Type;
  readonly address: number;
}

/** The methods of a context that allocate, address and access memory. Threads never run at once, so all are atomic. */
export abstract class MemoryMethods extends ValueMethods {
  newFixed(type: MuNode): MuRefValue {
    const found = this.typeOf(type);
    if (this.types.kind(found) === 'hybrid') throw this.held.wrongType('a type of fixed size', found);
    return this.allocate(found, 0);
  }

  newHybrid(type: MuNode, length: MuIntValue): MuRefValue {
    return this.allocate(this.typeOf(type, 'hybrid'), Number(this.bitsOf(length)));
  }

  refcast<Kind extends 'ref' | 'iref' | 'funcref'>(value: MuValue<Kind>, type: MuNode): MuValue<Kind> {
    const address = this.held.address(value, 'ref', 'iref', 'funcref');
    return this.held.holdAddress(this.typeOf(type, value.kind), address);
  }

  getIref(object: MuRefValue): MuIRefValue {
    const { type, value } = this.held.open(object, 'ref');
    return this.iref(this.types.info(type).element, value);
  }

  getFieldIref(place: MuIRefValue, field: number): MuIRefValue {
    const { type, address } = this.placeOf(place, 'struct', 'hybrid');
    return this.part({ type, address }, checkedIndex('field', field, this.types.info(type).fields.length));
  }

  /** The index may be that of the end, as in a loop. */
  getElemIref(place: MuIRefValue, index: MuIntValue): MuIRefValue {
    const { type, address } = this.placeOf(place, 'array', 'vector');
    return this.part(
      { type, address },
      checkedIndex('index', this.held.signed(index), this.types.memberCount(type) + 1),
    );
  }

  shiftIref(place: MuIRefValue, distance: MuIntValue): MuIRefValue {
    const { type, address } = this.placeOf(place);
    const stride = BigInt(this.client.vm.module.layout.size(type));
    return this.iref(type, BigInt(address), stride * this.held.signed(distance));
  }

  getVarPartIref(place: MuIRefValue): MuIRefValue {
    const { type, address } = this.placeOf(place, 'hybrid');
    const offset = this.client.vm.module.layout.variablePartOffset(type);
    return this.iref(this.types.info(type).element, BigInt(address), BigInt(offset));
  }

  load(order: MemoryOrder, place: MuIRefValue): MuValue {
    const { type, address } = this.accessed(place, order);
    return this.held.hold(type, this.client.vm.values.read(type, address));
  }

  store(order: MemoryOrder, place: MuIRefValue, value: MuValue): void {
    const { type, address } = this.accessed(place, order);
    this.client.vm.values.write(type, address, this.held.openAs(value, type));
  }

  /** Even a weak one fails only if the values differ. */
  cmpxchg(
    onSuccess: MemoryOrder,
    onFailure: MemoryOrder,
    _isWeak: boolean,
    place: MuIRefValue,
    expected: MuValue,
    desired: MuValue,
  ): { value: MuValue; succeeded: boolean } {
    const { values } = this.client.vm;
    const { type, address } = this.accessed(place, onSuccess, onFailure);
    if (!this.types.isInt(type) && !this.types.isAddress(type))
      throw this.held.wrongType('an integer, pointer or reference', type);
    const [wanted, replacement] = [expected, desired].map((handle) => this.held.openAs(handle, type));
    const old = values.read(type, address);
    if (old === wanted) values.write(type, address, replacement);
    return { value: this.held.hold(type, old), succeeded: old === wanted };
  }

  atomicrmw(order: MemoryOrder, operation: AtomicOperator, place: MuIRefValue, operand: MuValue): MuValue {
    const { values } = this.client.vm;
    const { type, address } = this.accessed(place, order);
    if (checkedFlag('MuAtomicRMWOptr', operation) !== 'XCHG' && !this.types.isInt(type))
      throw this.held.wrongType('an integer', type);
    const old = values.read(type, address);
    values.write(
      type,
      address,
      atomicUpdate(operation, old, this.held.openAs(operand, type), this.types.bits(type)),
    );
    return this.held.hold(type, old);
  }

  fence(order: MemoryOrder): void {
    checkedFlag('MuMemOrd', order);
  }

  pin(place: MuRefValue | MuIRefValue): MuUPtrValue {
    const { type, value } = this.held.open(place, 'ref', 'iref');
    this.held.pins.push(Number(value));
    return this.held.hold(this.types.pointer('uptr', this.types.info(type).element), value);
  }

  unpin(place: MuRefValue | MuIRefValue): void {
    const { pins } = this.held;
    const index = pins.lastIndexOf(this.held.address(place, 'ref', 'iref'));
    if (index < 0) throw new Misuse('bad-state', 'this context has not pinned that');
    pins.splice(index, 1);
  }

  private allocate(type: Type, length: number): MuRefValue {
    return this.held.holdAddress(this.types.pointer('ref', type), this.client.vm.allocate(type, length));
  }

  private iref(referent: Type, base: bigint, offset: bigint = 0n): MuIRefValue {
    const address = keptNull(base, this.wrapAddress(base + offset));
    return this.held.hold(this.types.pointer('iref', referent), address);
  }

  private part({ type, address }: Place, index: number): MuIRefValue {
    const offset = this.client.vm.module.layout.offset(type, index);
    return this.iref(this.types.member(type, index), BigInt(address), BigInt(offset));
  }

  /** If kinds are given, the location must be of one of them. */
  private placeOf(place: MuIRefValue, ...kinds: TypeKind[]): Place {
    const { type, value } = this.held.open(place, 'iref');
    const { element } = this.types.info(type);
    if (kinds.length > 0 && !kinds.includes(this.types.kind(element)))
      throw this.held.wrongType(`an iref to a ${kinds.join(' or ')}`, type);
    return { type: element, address: Number(value) };
  }

  /** With the type of the value that is loaded or stored. */
  private accessed(place: MuIRefValue, ...orders: MemoryOrder[]): Place {
    for (const order of orders) checkedFlag('MuMemOrd', order);
    const { type: referent, address } = this.placeOf(place);
    const type = this.types.strong(referent);
    if (valueTypeProblem(this.types, type))
      throw this.held.wrongType('a type that a variable can have', type);
    if (address < NULL_PAGE_BYTES) throw new Misuse('bad-argument', 'the iref is null');
    return { type, address };
  }
}
