import { OPCODE_TABLE, type OpcodeRow } from './opcode-table.js';
import { Outcome } from './semantics.js';

/** The name of an opcode, such as `ADD`. */
export type OpcodeName = keyof typeof OPCODE_TABLE;
/** An operation, as a number. `Op` has them by name. */
export type Opcode = number & { readonly opcode: unique symbol };

/** What is known of an opcode, such as its name, effects and meaning. */
export interface OpcodeInfo extends OpcodeRow {
  readonly code: Opcode;
  readonly name: OpcodeName;
  readonly effects: number;
  readonly flags: number;
  readonly commutative: boolean;
  readonly signed: boolean;
}

/** Gives every row the same shape, so that reading a column is a plain load. */
function describe([name, row]: [string, OpcodeRow], code: number): OpcodeInfo {
  return {
    code: code as Opcode,
    name: name as OpcodeName,
    form: row.form,
    family: row.family,
    effects: row.effects ?? 0,
    flags: row.flags ?? 0,
    operand: row.operand,
    result: row.result,
    widthChange: row.widthChange,
    signature: row.signature,
    commutative: row.commutative ?? false,
    outcomes: row.outcomes,
    signed: row.signed ?? false,
    catchable: row.catchable ?? false,
    keeps: row.keeps ?? false,
    evaluate: row.evaluate,
  };
}

/** Indexed by opcode. */
export const OPCODES: readonly OpcodeInfo[] = Object.entries(OPCODE_TABLE).map(describe);

/** Opcodes by name. */
export const Op = Object.freeze(Object.fromEntries(OPCODES.map((info) => [info.name, info.code]))) as {
  readonly [Name in OpcodeName]: Opcode;
};

/** A table with a row for some opcodes, as an array that an opcode indexes. */
export function byOpcode<Row>(rows: Partial<Record<OpcodeName, Row>>): readonly (Row | undefined)[] {
  return OPCODES.map((info) => rows[info.name]);
}

/** False for constants, parameters, results, edges and what has been deleted. */
export function isInstruction(op: Opcode): boolean {
  return OPCODES[op].form !== 'node';
}

/** Whether the result is a function of the operands alone, which the opcode's row can evaluate. */
export function isArithmetic(op: Opcode): boolean {
  return OPCODES[op].evaluate !== undefined;
}

/** `CALL`, `CCALL` or `TAILCALL`. */
export function isCall(op: Opcode): boolean {
  return OPCODES[op].family === 'call';
}

/** Whether an opcode compares integers, floats or references. */
export function isComparison(op: Opcode): boolean {
  return OPCODES[op].form === 'compare';
}

/** A comparison that is not of floats. */
export function isIntComparison(op: Opcode): boolean {
  return isComparison(op) && OPCODES[op].operand !== 'float';
}

/** `SHL`, `LSHR` or `ASHR`. */
export function isShift(op: Opcode): boolean {
  return OPCODES[op].family === 'shift';
}

/** An integer division or remainder. */
export function isDivision(op: Opcode): boolean {
  return OPCODES[op].family === 'division';
}

function findComparison(isFloat: boolean, outcomes: number, isSigned: boolean): Opcode {
  const matches = (info: OpcodeInfo): boolean =>
    info.outcomes === outcomes &&
    (info.operand === 'float') === isFloat &&
    (info.commutative || info.signed === isSigned);
  return (OPCODES.find(matches) as OpcodeInfo).code;
}

function relatedComparisons(relate: (info: OpcodeInfo, outcomes: number) => [number, boolean]): Opcode[] {
  return OPCODES.map((info) => {
    if (info.outcomes === undefined) return info.code;
    return findComparison(info.operand === 'float', ...relate(info, info.outcomes));
  });
}

function mirrored(outcomes: number): number {
  const less = outcomes & Outcome.GREATER ? Outcome.LESS : 0;
  const greater = outcomes & Outcome.LESS ? Outcome.GREATER : 0;
  return (outcomes & (Outcome.EQUAL | Outcome.UNORDERED)) | less | greater;
}

const INVERSE = relatedComparisons((info, outcomes) => [
  outcomes ^ (info.operand === 'float' ? 15 : 7),
  info.signed,
]);
const SWAPPED = relatedComparisons((info, outcomes) => [mirrored(outcomes), info.signed]);
const UNSIGNED = relatedComparisons((_info, outcomes) => [outcomes, false]);

/** The comparison that is true exactly when this one is false. */
export function inverseComparison(op: Opcode): Opcode {
  return INVERSE[op];
}

/** The comparison that gives the same answer with the operands exchanged. */
export function swappedComparison(op: Opcode): Opcode {
  return SWAPPED[op];
}

/** The comparison that does the same with its operands read as unsigned. */
export function unsignedComparison(op: Opcode): Opcode {
  return UNSIGNED[op];
}
