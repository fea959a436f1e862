import { Types, type TypeTable } from '../types/type-table.js';
import type { Type } from './ids.js';

const bytes = (types: TypeTable): Type => types.hybrid([Types.i64], Types.i8);
const refs = (types: TypeTable): Type => types.hybrid([Types.i64], Types.ref);

/** The types that every program may name without defining them, in the order of their IDs. */
export const META_TYPES = {
  'uvm.meta.bytes': bytes,
  'uvm.meta.bytes.r': (types: TypeTable): Type => types.pointer('ref', bytes(types)),
  'uvm.meta.refs': refs,
  'uvm.meta.refs.r': (types: TypeTable): Type => types.pointer('ref', refs(types)),
  'uvm.meta.trap_handler.sig': (types: TypeTable): Type =>
    types.signature([Types.stackref, Types.i32, Types.ref], []),
} as const;
