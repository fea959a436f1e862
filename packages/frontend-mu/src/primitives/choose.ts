import { hasType, type Operand, type Place, wrongType } from '../lower/operands.js';
import { Mistake } from '../syntax/mistake.js';
import type { Word } from '../syntax/tree.js';
import { type Bindings, isApplied, substitute } from '../types/mu-type.js';
import type { OperandPattern, Primitive } from './primitive.js';

const PLACE_TEXTS: Readonly<Record<Place, string>> = {
  reg: 'in a register',
  mem: 'in memory',
  literal: 'a literal',
  name: 'a name',
};

interface Misfit {
  readonly operand: Operand;
  readonly pattern: OperandPattern;
  readonly isType: boolean;
}

interface Attempt {
  readonly row: Primitive;
  readonly bindings: Bindings;
  readonly misfits: readonly Misfit[];
}

export function takesName(rows: readonly Primitive[], inout: number): boolean {
  return rows.some(({ inouts }) => inouts[inout]?.places[0] === 'name');
}

/** The inouts come first, so that their types decide what the output must be. */
function attempt(row: Primitive, operands: readonly Operand[]): Attempt {
  const bindings: Bindings = new Map();
  const misfits: Misfit[] = [];
  for (const [index, pattern] of [...row.inouts, ...row.outputs].entries()) {
    const operand = operands[index];
    if (!hasType(operand, pattern.type, bindings)) misfits.push({ operand, pattern, isType: true });
    else if (!pattern.places.includes(operand.place)) misfits.push({ operand, pattern, isType: false });
  }
  return { row, bindings, misfits };
}

/** The kind of output says most about which form was meant. A place, or an output's element type, says least. */
function distance({ row, misfits }: Attempt): number {
  const weight = ({ operand, pattern, isType }: Misfit): number => {
    if (!isType) return 2;
    if (!row.outputs.includes(pattern)) return 3;
    return isApplied(pattern.type) && pattern.type.kind === operand.type.kind ? 2 : 4;
  };
  return misfits.reduce((sum, misfit) => sum + weight(misfit), 0);
}

function explain({ row, bindings, misfits: [{ operand, pattern, isType }] }: Attempt): Mistake {
  const hint = `the nearest form is ${row.form.replace('+', '')}`;
  if (isType) return wrongType(row.name, operand, substitute(pattern.type, bindings), hint);
  const wanted = pattern.places.map((place) => PLACE_TEXTS[place]).join(' or ');
  const problem = `${row.name} needs ${operand.word.text} to be ${wanted}, but it is ${PLACE_TEXTS[operand.place]}`;
  return new Mistake(operand.word, problem, hint);
}

function withCounts(
  rows: readonly Primitive[],
  outputs: readonly Operand[],
  inouts: readonly Operand[],
): Primitive[] {
  return rows.filter((row) => row.outputs.length === outputs.length && row.inouts.length === inouts.length);
}

export function anyFits(
  rows: readonly Primitive[],
  outputs: readonly Operand[],
  inouts: readonly Operand[],
): boolean {
  return withCounts(rows, outputs, inouts).some(
    (row) => attempt(row, [...inouts, ...outputs]).misfits.length === 0,
  );
}

/** The first of an operation's rows that the operands fit. The error otherwise is about the row that they miss least. */
export function choosePrimitive(
  rows: readonly Primitive[],
  name: Word,
  outputs: readonly Operand[],
  inouts: readonly Operand[],
): Primitive {
  const operands = [...inouts, ...outputs];
  let nearest: Attempt | undefined;
  for (const row of withCounts(rows, outputs, inouts)) {
    const tried = attempt(row, operands);
    if (tried.misfits.length === 0) return row;
    if (!nearest || distance(tried) < distance(nearest)) nearest = tried;
  }
  if (nearest) throw explain(nearest);
  throw new Mistake(
    name,
    `${name.text} has the wrong number of operands`,
    `one form is ${rows[0].form.replace('+', '')}`,
  );
}
