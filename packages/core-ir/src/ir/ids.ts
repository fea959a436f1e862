declare const brand: unique symbol;
type Id<Name extends string> = number & { readonly [brand]: Name };

/** A constant, a parameter or a result. An instruction with one result is that result. */
export type Value = Id<'value'>;
/** An instruction of one body. */
export type Instruction = Value;
/** A jump from a block's last instruction to a block, with arguments for its parameters. */
export type Edge = Id<'edge'>;
/** One operand of one instruction or edge. */
export type Use = Id<'use'>;
/** A basic block of one body. */
export type Block = Id<'block'>;
/** A type or a signature, interned in a module's `TypeTable`. */
export type Type = Id<'type'>;
/** A place in a module's sources; 0 is nowhere. */
export type Position = number;

/** No value or instruction. */
export const NONE = 0 as Value;
/** No edge: the end of a list of incoming edges. */
export const NO_EDGE = 0 as Edge;
/** No use: the end of a list of uses. */
export const NO_USE = 0 as Use;
/** No block: where constants are, and instructions that are not yet placed. */
export const NO_BLOCK = -1 as Block;
/** The first block of every body. */
export const ENTRY = 0 as Block;
