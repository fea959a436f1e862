import { Mistake } from '../syntax/mistake.js';
import type { Word } from '../syntax/tree.js';
import { isNumber, numberOf } from '../syntax/words.js';
import {
  type Bindings,
  INT,
  isInteger,
  type MuType,
  STRING,
  substitute,
  typeText,
  unify,
} from '../types/mu-type.js';
import type { Variable, Variables } from './variables.js';

/** `mem` is a variable on the stack, or `*pointer`. A `name` is that of a field or a block. */
export type Place = 'reg' | 'mem' | 'literal' | 'name';

export interface Operand {
  readonly word: Word;
  readonly place: Place;
  readonly type: MuType;
  /** The variable itself, or the pointer of `*pointer`. */
  readonly variable?: Variable;
  readonly isIndirect?: boolean;
  readonly number?: number;
}

export function variableOperand(word: Word, variable: Variable): Operand {
  return { word, place: variable.register ? 'reg' : 'mem', type: variable.type, variable };
}

export function operandOf(word: Word, variables: Variables): Operand {
  if (word.bytes) return { word, place: 'literal', type: STRING };
  if (isNumber(word)) return { word, place: 'literal', type: INT, number: numberOf(word) };
  if (!word.text.startsWith('*')) return variableOperand(word, variables.find(word.text, word));
  const variable = variables.find(word.text.slice(1), word);
  const { name, type, register } = variable;
  if (type.kind !== 'addr')
    throw new Mistake(word, `only an addr can follow *, but ${name.text} is ${typeText(type)}`);
  if (!register) throw new Mistake(word, `${name.text} must be in a register to follow *`, 'copy it to one');
  return { word, place: 'mem', type: type.element, variable, isIndirect: true };
}

/** A number goes with any integer type, and 0 is also the null address and the first offset. */
export function hasType(operand: Operand, pattern: MuType, bindings: Bindings): boolean {
  if (operand.number === undefined) return unify(pattern, operand.type, bindings);
  const wanted = substitute(pattern, bindings);
  if (wanted.kind === 'parameter') return unify(wanted, INT, bindings);
  return isInteger(wanted) || (operand.number === 0 && (wanted.kind === 'addr' || wanted.kind === 'offset'));
}

export function wrongType(
  user: string,
  { word, type, number }: Operand,
  wanted: MuType,
  hint?: string,
): Mistake {
  const found = number === undefined ? typeText(type) : 'a number';
  return new Mistake(word, `${user} needs ${typeText(wanted)} here, but ${word.text} is ${found}`, hint);
}
