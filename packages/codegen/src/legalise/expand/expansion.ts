import type { Body, Emitter, Instruction, Value } from '@muster/core-ir';
import type { Legality } from '../legality.js';

export interface Expander {
  readonly body: Body;
  /** Stands just before the instruction. */
  readonly emit: Emitter;
  readonly legality: Legality;
}

/** Gives the values that replace an instruction's results, or nothing to leave it as it is. */
export type Expansion = (expander: Expander, inst: Instruction) => Value | readonly Value[] | undefined;
