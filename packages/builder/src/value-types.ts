import type { Type, TypeKind, TypeShape, TypeTable } from '@muster/core-ir';
import { MAX_INT_BITS } from '@muster/core-ir/internal';
import { checkArguments } from './arguments.js';

/** A type as the builder's users write it. It belongs to no module, so one can serve many programs. */
export interface ValueType {
  readonly kind: TypeKind;
  /** What errors call it, and references to it, instead of spelling it out. */
  readonly name?: string | undefined;
  readonly bits?: number;
  readonly length?: number;
  readonly element?: ValueType;
  /** A struct's or hybrid's fields, in order. */
  readonly fields?: Readonly<Record<string, ValueType>>;
  readonly params?: readonly ValueType[];
  readonly results?: readonly ValueType[];
}

const CLOSURE_CODE = "a closure's code";

/** An integer of that many bits. Operations, not types, say whether it is signed. */
export function int(bits: number): ValueType {
  if (!Number.isInteger(bits) || bits < 1 || bits > MAX_INT_BITS)
    throw new RangeError(`an integer has 1 to ${MAX_INT_BITS} bits, not ${bits}`);
  return { kind: 'int', bits };
}

/** Lanes of one type of number, on which operations work one by one. */
export function vector(element: ValueType, length: number): ValueType {
  checkArguments('vector', ['type'], element);
  if (!Number.isInteger(length) || length < 1) throw new RangeError(`a vector cannot have ${length} lanes`);
  return { kind: 'vector', element, length };
}

/** The builder's name for a number, a pointer or a vector of those. */
export function valueTypeOf(types: TypeTable, type: Type): ValueType {
  const { kind, bits, element, length } = types.info(type);
  return kind === 'vector' ? vector(valueTypeOf(types, element), length) : { kind, bits };
}

/** A reference to an object on the heap, or null. */
export function ref(element: ValueType): ValueType {
  checkArguments('ref', ['type'], element);
  return { kind: 'ref', element };
}

/** A function receives the struct itself, for one that refers to its own kind. */
export function struct(
  fields: Record<string, ValueType> | ((self: ValueType) => Record<string, ValueType>),
  name?: string,
): ValueType {
  const self: ValueType = { kind: 'struct', name };
  const given = typeof fields === 'function' ? fields(self) : fields;
  checkArguments('struct', ['record'], given);
  return Object.assign(self, { fields: given });
}

/** A reference to elements on the heap, which follow their number. */
export function arrayOf(element: ValueType): ValueType {
  checkArguments('arrayOf', ['type'], element);
  return ref({ kind: 'hybrid', fields: { length: i64 }, element });
}

/** A reference to a function of the program, or null. */
export function funcref(params: readonly ValueType[], results: readonly ValueType[]): ValueType {
  checkArguments('funcref', ['types', 'types'], params, results);
  return { kind: 'funcref', element: { kind: 'signature', params, results } };
}

/** A reference to a function that `f.closure` has made. */
export function closureOf(params: readonly ValueType[], results: readonly ValueType[]): ValueType {
  checkArguments('closureOf', ['types', 'types'], params, results);
  return ref(struct({ code: { ...funcref([anyRef, ...params], results), name: CLOSURE_CODE } }));
}

/** The type of a closure's code; undefined for any other type. */
export function codeOf({ element }: ValueType): ValueType | undefined {
  const code = element?.fields?.code;
  return code?.name === CLOSURE_CODE ? code : undefined;
}

/** A reference to a started coroutine that yields values of this type. */
export function coroutineOf(yielded: ValueType): ValueType {
  return ref(struct({ stack: stackref, resumer: stackref, done: bool, value: yielded }));
}

/** What comparisons give. */
export const bool: ValueType = { ...int(1), name: 'bool' };
/** An integer of 8 bits. */
export const i8: ValueType = int(8);
/** An integer of 16 bits. */
export const i16: ValueType = int(16);
/** An integer of 32 bits. */
export const i32: ValueType = int(32);
/** An integer of 64 bits, which JavaScript sees as a BigInt. */
export const i64: ValueType = int(64);
/** C's `float`. */
export const f32: ValueType = { kind: 'float', bits: 32 };
/** C's `double`, and JavaScript's number. */
export const f64: ValueType = { kind: 'double', bits: 64 };
/** An untraced address. */
export const ptr: ValueType = { kind: 'uptr' };
/** A reference to any object, as exceptions are. */
export const anyRef: ValueType = { kind: 'ref' };
/** An array of UTF-8 bytes, which JavaScript sees as a string. */
export const string: ValueType = { ...arrayOf(i8), name: 'string' };
export const stackref: ValueType = { kind: 'stackref' };

/** Interns the builder's types in one module's table. */
export class TypeResolver {
  private readonly resolved = new Map<ValueType, Type>();
  /** The types that are being resolved, with a number for each that has turned out to mention itself. */
  private readonly open = new Map<ValueType, Type | undefined>();

  constructor(private readonly types: TypeTable) {}

  resolve(type: ValueType): Type {
    const known = this.resolved.get(type) ?? this.open.get(type);
    if (known !== undefined) return known;
    if (this.open.has(type)) return this.open.set(type, this.types.declare()).get(type) as Type;
    if (typeof type?.kind !== 'string') throw new TypeError(`${String(type)} is not a type`);
    this.open.set(type, undefined);
    const shape = this.shapeOf(type);
    const declared = this.open.get(type);
    this.open.delete(type);
    if (declared !== undefined) this.types.define(declared, shape);
    this.resolved.set(type, declared ?? this.types.intern(shape));
    return this.resolve(type);
  }

  all(types: readonly ValueType[]): Type[] {
    return types.map((type) => this.resolve(type));
  }

  private shapeOf({ kind, bits, length, element, fields = {}, params, results = [] }: ValueType): TypeShape {
    if (Object.values(fields).some((field) => field?.kind === 'struct' && this.open.has(field))) {
      throw new TypeError('a struct cannot contain itself; use ref(self)');
    }
    return {
      kind,
      bits,
      length,
      element: element && this.resolve(element),
      fields: this.all(params ?? Object.values(fields)),
      results: this.all(results),
    };
  }
}
