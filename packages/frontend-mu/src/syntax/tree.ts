import type { Position } from '@muster/core-ir';

/** How deep blocks, types and compound types may nest. */
export const MAX_DEPTH = 200;

export interface Word {
  /** Without what follows a slash. A string keeps its quotes. */
  readonly text: string;
  /** What follows a slash: a register, or a comment. */
  readonly metadata: string | undefined;
  /** A string literal's contents. */
  readonly bytes: Uint8Array | undefined;
  readonly position: Position;
  readonly line: number;
}

/** `(addr array int)` is `addr` of `array` of `int`. */
export interface TypeSyntax {
  readonly head: Word;
  readonly element?: TypeSyntax | undefined;
  /** The 3 of `(array int 3)`. */
  readonly capacity?: number | undefined;
}

/** `name: type` or `name/register: type`. */
export interface Declaration {
  readonly name: Word;
  readonly type: TypeSyntax;
}

export interface Operation {
  readonly kind: 'operation';
  readonly start: Word;
  readonly name: Word;
  readonly outputs: readonly Word[];
  readonly inouts: readonly Word[];
}

export interface VariableDefinition extends Declaration {
  readonly kind: 'var';
  readonly start: Word;
  readonly initialiser: Operation | undefined;
}

export interface BlockSyntax {
  readonly kind: 'block';
  readonly start: Word;
  readonly label: string | undefined;
  readonly statements: readonly Statement[];
  readonly end: Word;
}

export type Statement = Operation | VariableDefinition | BlockSyntax;

export interface FunctionDefinition {
  readonly kind: 'fn';
  readonly file: string;
  readonly name: Word;
  readonly inouts: readonly Declaration[];
  readonly outputs: readonly Declaration[];
  readonly body: BlockSyntax;
}

export interface TypeDefinition {
  readonly kind: 'type';
  readonly name: Word;
  readonly fields: readonly Declaration[];
}

export type Definition = FunctionDefinition | TypeDefinition;
