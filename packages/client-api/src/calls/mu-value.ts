import type { TypeKind } from '@muster/core-ir';
import { MuError } from '../state/misuse.js';

export type MuValueKind = Exclude<TypeKind, 'void' | 'weakref' | 'hybrid' | 'signature'>;

/** A handle to a value that one context holds. It keeps what the value refers to alive, until it is deleted. */
export class MuValue<Kind extends MuValueKind = MuValueKind> {
  constructor(readonly kind: Kind) {}

  /** The same handle, with its kind checked. */
  as<Narrower extends Kind>(kind: Narrower): MuValue<Narrower> {
    if (this.kind === kind) return this as MuValue as MuValue<Narrower>;
    throw new MuError('MuValue.as', 'wrong-type', `expected ${kind}, but the handle is to ${this.kind}`);
  }
}

export const GENERAL_REFERENCES = [
  'ref',
  'iref',
  'funcref',
  'threadref',
  'stackref',
  'framecursorref',
  'irbuilderref',
] as const;

// The C API's names for handles of each kind.
/** A handle to an integer. */
export type MuIntValue = MuValue<'int'>;
/** A handle to a `float`. */
export type MuFloatValue = MuValue<'float'>;
/** A handle to a `double`. */
export type MuDoubleValue = MuValue<'double'>;
/** A handle to a `uptr`. */
export type MuUPtrValue = MuValue<'uptr'>;
/** A handle to a `ufuncptr`. */
export type MuUFPValue = MuValue<'ufuncptr'>;
/** A handle to a struct. */
export type MuStructValue = MuValue<'struct'>;
/** A handle to an array or a vector. */
export type MuSeqValue = MuValue<'array' | 'vector'>;
/** A handle to a reference of any kind. */
export type MuGenRefValue = MuValue<(typeof GENERAL_REFERENCES)[number]>;
/** A handle to a `ref`. */
export type MuRefValue = MuValue<'ref'>;
/** A handle to an `iref`. */
export type MuIRefValue = MuValue<'iref'>;
/** A handle to a `tagref64`. */
export type MuTagRef64Value = MuValue<'tagref64'>;
/** A handle to a `funcref`. */
export type MuFuncRefValue = MuValue<'funcref'>;
/** A handle to a `threadref`. */
export type MuThreadRefValue = MuValue<'threadref'>;
/** A handle to a `stackref`. */
export type MuStackRefValue = MuValue<'stackref'>;
/** A handle to a `framecursorref`. */
export type MuFCRefValue = MuValue<'framecursorref'>;

/** The number of a type, constant, function or other node, unique within its VM. */
export type MuID = number;
/** Something that has been loaded: its ID, or its name with the `@`. */
export type MuNode = MuID | string;
