import type { Row } from '@muster/codegen';
import { type RowFacts, RowMaker } from '../encoding/forms.js';
import type { Mode } from '../hardware/mode.js';
import { type ControlInstructions, controlInstructions } from './control.js';
import { type FloatInstructions, floatInstructions } from './float.js';
import { type IntegerInstructions, integerInstructions } from './integer.js';
import { VectorInstructions } from './vector.js';

/** The encoding table of one mode. */
export interface Table extends IntegerInstructions, FloatInstructions, ControlInstructions {
  readonly mode: Mode;
  /** For the rows that are made when they are first needed. */
  readonly make: RowMaker;
  readonly vectors: VectorInstructions;
  readonly vzeroupper: Row;
  /** Every row so far that has an encoding. */
  readonly rows: readonly Row[];
  readonly facts: ReadonlyMap<Row, RowFacts>;
}

export function tableOf(mode: Mode): Table {
  const make = new RowMaker(mode);
  const instructions = {
    ...integerInstructions(make),
    ...floatInstructions(make),
    ...controlInstructions(make),
    vectors: new VectorInstructions(make),
    vzeroupper: make.form('vzeroupper', 'VEX 0F 77', '', { barrier: true }).r,
  };
  return { ...instructions, mode, make, rows: make.rows, facts: make.facts };
}
