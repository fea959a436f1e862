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
export type MuIntValue = MuValue<'int'>;
export type MuFloatValue = MuValue<'float'>;
export type MuDoubleValue = MuValue<'double'>;
export type MuUPtrValue = MuValue<'uptr'>;
export type MuUFPValue = MuValue<'ufuncptr'>;
export type MuStructValue = MuValue<'struct'>;
export type MuSeqValue = MuValue<'array' | 'vector'>;
export type MuGenRefValue = MuValue<(typeof GENERAL_REFERENCES)[number]>;
export type MuRefValue = MuValue<'ref'>;
export type MuIRefValue = MuValue<'iref'>;
export type MuTagRef64Value = MuValue<'tagref64'>;
export type MuFuncRefValue = MuValue<'funcref'>;
export type MuThreadRefValue = MuValue<'threadref'>;
export type MuStackRefValue = MuValue<'stackref'>;
export type MuFCRefValue = MuValue<'framecursorref'>;

/** The number of a type, constant, function or other node, unique within its VM. */
export type MuID = number;
/** Something that has been loaded: its ID, or its name with the `@`. */
export type MuNode = MuID | string;
