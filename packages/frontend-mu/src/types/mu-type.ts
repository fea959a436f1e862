import { type Type, Types } from '@muster/core-ir';

const CONSTRUCTORS = ['addr', 'array', 'stream', 'handle', 'offset'] as const;
export type Constructor = (typeof CONSTRUCTORS)[number];

export interface Applied {
  readonly kind: Constructor;
  readonly element: MuType;
}

/** There is one object for each definition. */
export interface Compound {
  readonly kind: 'compound';
  readonly name: string;
  readonly fields: Map<string, { readonly type: MuType; readonly offset: number }>;
  size: number;
  align: number;
}

/** A `parameter` is the `_T` of a generic function, and a `class` a primitive's name for several scalars. */
export interface Named {
  readonly kind: 'scalar' | 'parameter' | 'class';
  readonly name: string;
}

export type MuType = Applied | Compound | Named;
export type Bindings = Map<string, MuType>;

const WORDS = ['int', 'boolean', 'code-point', 'code-point-utf8'];
const INTEGERS = [...WORDS, 'byte'];
export const SCALARS: readonly string[] = [...INTEGERS, 'float'];
export const CLASSES: Readonly<Record<string, readonly string[]>> = { integer: INTEGERS, word: WORDS };

export const INT: MuType = { kind: 'scalar', name: 'int' };
export const BYTE: MuType = { kind: 'scalar', name: 'byte' };
export const STRING: MuType = addressOf({ kind: 'array', element: BYTE });

export function addressOf(element: MuType): MuType {
  return { kind: 'addr', element };
}

export function isConstructor(name: string): name is Constructor {
  return (CONSTRUCTORS as readonly string[]).includes(name);
}

export function isApplied(type: MuType): type is Applied {
  return 'element' in type;
}

export function elementOf(type: MuType): MuType {
  return (type as Applied).element;
}

export function isScalar(type: MuType, name: string): boolean {
  return type.kind === 'scalar' && type.name === name;
}

export function isInteger(type: MuType): boolean {
  return type.kind === 'class' || (type.kind === 'scalar' && INTEGERS.includes(type.name));
}

/** An array or a stream, whose size is not part of its type. */
export function isSequence(type: MuType): boolean {
  return type.kind === 'array' || type.kind === 'stream';
}

export function fitsRegister(type: MuType): boolean {
  return type.kind === 'scalar' || type.kind === 'addr' || type.kind === 'offset';
}

/** The type, its element, that one's element, and so on. */
export function partsOf(type: MuType): MuType[] {
  const parts = [type];
  for (let part = type; isApplied(part); part = part.element) parts.push(part.element);
  return parts;
}

export function holdsAddress(type: MuType): boolean {
  return partsOf(type).some(({ kind }) => kind === 'addr');
}

/** How a value travels. One that fits no register is passed by its address, and the callee copies it. */
export function irType(type: MuType): Type {
  if (type.kind === 'addr' || !fitsRegister(type)) return Types.ptr;
  return isScalar(type, 'float') ? Types.f32 : Types.i32;
}

export function typeText(type: MuType): string {
  const words = partsOf(type).map((part) => (isApplied(part) ? part.kind : part.name.replace(/^_#.*/, '_')));
  return words.length === 1 ? words[0] : `(${words.join(' ')})`;
}

export function substitute(type: MuType, bindings: Bindings): MuType {
  if (isApplied(type)) return { kind: type.kind, element: substitute(type.element, bindings) };
  return (type.kind === 'parameter' && bindings.get(type.name)) || type;
}

/** Whether a type fits a pattern. It binds the parameter that the pattern ends in, if that is still free. */
export function unify(pattern: MuType, type: MuType, bindings: Bindings = new Map()): boolean {
  if (isApplied(pattern))
    return pattern.kind === type.kind && unify(pattern.element, elementOf(type), bindings);
  if (pattern.kind === 'compound') return pattern === type;
  if (pattern.kind === 'scalar') return isScalar(type, pattern.name);
  if (pattern.kind === 'class') return CLASSES[pattern.name].some((name) => isScalar(type, name));
  const bound = bindings.get(pattern.name);
  if (!bound) bindings.set(pattern.name, type);
  return !bound || unify(bound, type);
}
