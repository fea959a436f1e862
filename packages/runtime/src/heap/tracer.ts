import type { Type } from '@muster/core-ir';
import type { GuestValue, TypedValues } from '../memory/values.js';

/**
 * Takes a collection's roots, wherever they are. A root may be any part of an object whatever its type
 * says, because an optimiser is free to keep a field's address in place of the object's.
 */
export interface Tracer {
  address(address: number): void;
  /** Guest memory outside the heap. */
  location(type: Type, address: number): void;
  value(type: Type, value: GuestValue): void;
  values(values: TypedValues): void;
}
