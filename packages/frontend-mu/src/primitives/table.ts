import { isPrivate } from '../syntax/words.js';
import { FLOAT_PRIMITIVES } from './floats.js';
import { HANDLE_PRIMITIVES } from './handles.js';
import { INTEGER_PRIMITIVES } from './integers.js';
import { JUMP_PRIMITIVES } from './jumps.js';
import { MEMORY_PRIMITIVES } from './memory.js';
import type { Primitive } from './primitive.js';
import { LIBRARY_PRIMITIVES, SYSTEM_PRIMITIVES } from './system.js';

/** Every statement that is not a call or a `return`. */
export const PRIMITIVES: readonly Primitive[] = [
  ...INTEGER_PRIMITIVES,
  ...MEMORY_PRIMITIVES,
  ...FLOAT_PRIMITIVES,
  ...JUMP_PRIMITIVES,
  ...HANDLE_PRIMITIVES,
  ...SYSTEM_PRIMITIVES,
  ...LIBRARY_PRIMITIVES,
];

const BY_NAME = new Map<string, Primitive[]>();
for (const row of PRIMITIVES) BY_NAME.set(row.name, [...(BY_NAME.get(row.name) ?? []), row]);

/** A function may share a primitive's name, unless that has operands which are not values. */
export function isReserved(name: string): boolean {
  const takesNames = ({ inouts }: Primitive): boolean => inouts.some(({ places }) => places.includes('name'));
  return name === 'return' || name === 'var' || primitivesNamed(name, false).some(takesNames);
}

export function primitivesNamed(name: string, isInLibrary: boolean): readonly Primitive[] {
  return isInLibrary || !isPrivate(name) ? (BY_NAME.get(name) ?? []) : [];
}
