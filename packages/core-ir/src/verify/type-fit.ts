import type { Type } from '../ir/ids.js';
import type { TypeClass } from '../ir/opcode-table.js';
import { type TypeKind, Types, type TypeTable } from '../types/type-table.js';

/** `loose` is a reference or pointer of the right kind, but to another type. */
export type TypeFit = 'exact' | 'loose' | 'wrong';

function isPointerKind(kind: TypeKind): boolean {
  return kind === 'uptr' || kind === 'ufuncptr';
}

function addressFit(types: TypeTable, expected: Type, actual: Type): TypeFit {
  const wanted = types.info(expected);
  const given = types.info(actual);
  const isUntyped = types.kind(wanted.element) === 'void' || types.kind(given.element) === 'void';
  if (wanted.kind !== given.kind && !(isPointerKind(wanted.kind) && isPointerKind(given.kind)))
    return 'wrong';
  return isUntyped || types.equivalent(expected, actual) ? 'exact' : 'loose';
}

function aggregateFit(types: TypeTable, expected: Type, actual: Type): TypeFit {
  const count = types.memberCount(expected);
  if (types.kind(expected) !== types.kind(actual) || count !== types.memberCount(actual)) return 'wrong';
  const distinct = types.kind(expected) === 'struct' ? count : 1;
  const fits = Array.from({ length: distinct }, (_, index) =>
    typeFit(types, types.member(expected, index), types.member(actual, index)),
  );
  if (fits.includes('wrong')) return 'wrong';
  return fits.includes('loose') ? 'loose' : 'exact';
}

/** Whether a value of one type may stand where another is expected. Pointers to `void` go with all others. */
export function typeFit(types: TypeTable, expected: Type, actual: Type): TypeFit {
  if (expected === actual) return 'exact';
  if (types.isAddress(expected) && types.isAddress(actual)) return addressFit(types, expected, actual);
  return types.isAggregate(expected) ? aggregateFit(types, expected, actual) : 'wrong';
}

/** How to get from the type that was given to the one that is needed, if one instruction does it. */
export function conversionHint(types: TypeTable, expected: Type, actual: Type): string | undefined {
  const narrows = types.bits(expected) < types.bits(actual);
  const family = (type: Type): string => (types.isFloat(type) ? 'float' : types.kind(type));
  const ways: Record<string, string> = {
    'int to int': narrows ? 'convert it with TRUNC' : 'convert it with ZEXT or SEXT',
    'float to float': narrows ? 'convert it with FPTRUNC' : 'convert it with FPEXT',
    'int to float': 'convert it with SITOFP or UITOFP',
    'float to int': 'convert it with FPTOSI or FPTOUI',
    'int to uptr': 'convert it with PTRCAST',
    'uptr to int': 'convert it with PTRCAST',
    'ref to iref': 'take its GETIREF first',
    'ufuncptr to funcref': 'call a C function with CCALL',
    'funcref to ufuncptr': 'call a managed function with CALL',
  };
  return ways[`${family(actual)} to ${family(expected)}`];
}

interface ClassRow {
  readonly description: string;
  has(types: TypeTable, type: Type): boolean;
}

function lanes(description: string, has: ClassRow['has']): ClassRow {
  return { description, has: (types, type) => has(types, types.lane(type)) };
}

const isWord: ClassRow['has'] = (types, type) => types.isInt(type) || types.isAddress(type);

export const TYPE_CLASSES: Readonly<Record<TypeClass, ClassRow>> = {
  int: lanes('an integer type', (types, type) => types.isInt(type)),
  float: lanes('float or double', (types, type) => types.isFloat(type)),
  equatable: lanes('an integer, pointer or reference type', isWord),
  ordered: lanes(
    'an integer, pointer or iref type',
    (types, type) => types.isInt(type) || isPointerKind(types.kind(type)) || types.kind(type) === 'iref',
  ),
  bits: lanes('an integer or float type', (types, type) => types.bits(type) > 0 || type === Types.tagref64),
  reference: lanes('a ref, iref or funcref type', (types, type) =>
    ['ref', 'iref', 'funcref'].includes(types.kind(type)),
  ),
  pointer: lanes('an integer or pointer type', isWord),
  any: { description: 'any type', has: () => true },
};

/** The most scalars in one value. Larger aggregates belong in memory. */
const MAX_VALUE_SCALARS = 65_536;

function scalarCount(types: TypeTable, type: Type): number {
  const { kind, fields, element, length } = types.info(type);
  if (kind === 'struct') return fields.reduce((sum: number, field) => sum + scalarCount(types, field), 0);
  if (kind === 'array' || kind === 'vector') return length * scalarCount(types, element);
  return kind === 'void' || kind === 'hybrid' || kind === 'weakref' || kind === 'signature' ? Number.NaN : 1;
}

/** Why no variable can have this type, if none can. */
export function valueTypeProblem(types: TypeTable, type: Type): string | undefined {
  const count = scalarCount(types, type);
  if (Number.isNaN(count)) return 'exists only in memory';
  return count > MAX_VALUE_SCALARS ? `has more than ${MAX_VALUE_SCALARS} parts` : undefined;
}
