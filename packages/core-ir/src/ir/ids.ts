declare const brand: unique symbol;
type Id<Name extends string> = number & { readonly [brand]: Name };

/** A constant, a parameter or a result. An instruction with one result is that result. */
export type Value = Id<'value'>;
export type Instruction = Value;
/** A jump from a block's last instruction to a block, with arguments for its parameters. */
export type Edge = Id<'edge'>;
/** One operand of one instruction or edge. */
export type Use = Id<'use'>;
export type Block = Id<'block'>;
/** A type or a signature, interned in a module's `TypeTable`. */
export type Type = Id<'type'>;
/** A place in a module's sources; 0 is nowhere. */
export type Position = number;

export const NONE = 0 as Value;
export const NO_EDGE = 0 as Edge;
export const NO_USE = 0 as Use;
export const NO_BLOCK = -1 as Block;
export const ENTRY = 0 as Block;
