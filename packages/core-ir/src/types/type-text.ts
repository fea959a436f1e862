import type { Type } from '../ir/ids.js';
import type { TypeInfo, TypeKind, TypeTable } from './type-table.js';

type Describe = (info: TypeInfo, text: (type: Type) => string) => string;

const pointer: Describe = (info, text) => `${info.kind}<${text(info.element)}>`;
const sequence: Describe = (info, text) => `${info.kind}<${text(info.element)} ${info.length}>`;

const DESCRIPTIONS: Partial<Record<TypeKind, Describe>> = {
  int: (info) => `int<${info.bits}>`,
  packed: (info) => `packed<${info.bits}>`,
  uptr: pointer,
  ufuncptr: pointer,
  ref: pointer,
  iref: pointer,
  weakref: pointer,
  funcref: pointer,
  array: sequence,
  vector: sequence,
  struct: (info, text) => `struct<${info.fields.map(text).join(' ')}>`,
  hybrid: (info, text) => `hybrid<${[...info.fields, info.element].map(text).join(' ')}>`,
  signature: (info, text) => `(${info.fields.map(text).join(' ')}) -> (${info.results.map(text).join(' ')})`,
};

/** A type as a message shows it: cut short below `depth` levels, since types may be recursive. */
export function describeType(types: TypeTable, type: Type, depth = 3): string {
  const info = types.info(type);
  const describe = DESCRIPTIONS[info.kind];
  if (!describe) return info.kind;
  if (depth === 0 && info.kind !== 'int') return '...';
  return describe(info, (inner) => describeType(types, inner, depth - 1));
}
