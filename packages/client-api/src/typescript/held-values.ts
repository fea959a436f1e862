import { describeType, type Type, type TypeTable } from '@muster/core-ir';
import { typeFit } from '@muster/core-ir/internal';
import type { GuestValue, Tracer, TypedValues } from '@muster/runtime/internal';
import { MuValue, type MuValueKind } from '../calls/mu-value.js';
import type { RootSource } from '../state/client.js';
import { Misuse } from '../state/misuse.js';

export interface Held<Value extends GuestValue = GuestValue> {
  readonly type: Type;
  readonly value: Value;
}

/** The values and pins of one context. All are roots. */
export class HeldValues implements RootSource {
  readonly pins: number[] = [];
  private readonly held = new Map<MuValue, Held>();

  constructor(private readonly types: TypeTable) {}

  hold<Kind extends MuValueKind>(type: Type, value: GuestValue): MuValue<Kind> {
    const handle = new MuValue(this.types.kind(type) as Kind);
    this.held.set(handle, { type, value });
    return handle;
  }

  holdAddress<Kind extends MuValueKind>(type: Type, address: number): MuValue<Kind> {
    return this.hold(type, BigInt(address));
  }

  delete(handle: MuValue): void {
    this.open(handle);
    this.held.delete(handle);
  }

  /** If kinds are given, the value must be of one of them. */
  open<Value extends GuestValue = bigint>(handle: MuValue, ...kinds: readonly MuValueKind[]): Held<Value> {
    const held = this.held.get(handle);
    if (!held && !(handle instanceof MuValue))
      throw new Misuse('bad-handle', `${String(handle)} is not a handle`);
    if (!held) throw new Misuse('bad-handle', 'the handle has been deleted, or belongs to another context');
    if (kinds.length > 0 && !kinds.includes(handle.kind)) throw this.wrongType(kinds.join(' or '), held.type);
    return held as Held<Value>;
  }

  /** As in a bundle, a reference or pointer to another type will do. */
  openAs(handle: MuValue, expected: Type): GuestValue {
    const { type, value } = this.open<GuestValue>(handle);
    if (typeFit(this.types, expected, type) === 'wrong')
      throw this.wrongType(describeType(this.types, expected), type);
    return value;
  }

  openAll(handles: readonly MuValue[]): TypedValues {
    const all = handles.map((handle) => this.open<GuestValue>(handle));
    return { types: all.map(({ type }) => type), values: all.map(({ value }) => value) };
  }

  address(handle: MuValue, ...kinds: readonly MuValueKind[]): number {
    return Number(this.open(handle, ...kinds).value);
  }

  signed(handle: MuValue): bigint {
    const { type, value } = this.open(handle, 'int');
    return BigInt.asIntN(this.types.bits(type), value);
  }

  wrongType(expected: string, actual: Type): Misuse {
    return new Misuse('wrong-type', `expected ${expected}, but got ${describeType(this.types, actual)}`);
  }

  traceRoots(tracer: Tracer): void {
    for (const { type, value } of this.held.values()) tracer.value(type, value);
    for (const address of this.pins) tracer.address(address);
  }
}
