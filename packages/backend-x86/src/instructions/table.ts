import type { Row } from '@muster/codegen';
import { type RowFacts, RowMaker } from '../encoding/forms.js';
import type { Mode } from '../mode.js';
import { type ControlInstructions, controlInstructions } from './control.js';
import { type FloatInstructions, floatInstructions } from './float.js';
import { type IntegerInstructions, integerInstructions } from './integer.js';

/** The encoding table of one mode. */
export interface Table extends IntegerInstructions, FloatInstructions, ControlInstructions {
  readonly mode: Mode;
  /** Every row that has an encoding. */
  readonly rows: readonly Row[];
  readonly facts: ReadonlyMap<Row, RowFacts>;
}

export function tableOf(mode: Mode): Table {
  const make = new RowMaker(mode);
  const instructions = {
    ...integerInstructions(make),
    ...floatInstructions(make),
    ...controlInstructions(make),
  };
  return { ...instructions, mode, rows: make.rows, facts: make.facts };
}
