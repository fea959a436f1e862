import type { Signature } from '../program/signature.js';
import { counted, Mistake } from '../syntax/mistake.js';
import type { Word } from '../syntax/tree.js';
import { type Bindings, type MuType, substitute } from '../types/mu-type.js';
import type { Context } from './context.js';
import { hasType, type Operand, wrongType } from './operands.js';

function checkTypes(
  name: Word,
  operands: readonly Operand[],
  types: readonly MuType[],
  bindings: Bindings,
): void {
  // A number fits many types, so the other operands get to bind the parameters first.
  for (const numbers of [false, true]) {
    for (const [index, operand] of operands.entries()) {
      if ((operand.number !== undefined) === numbers && !hasType(operand, types[index], bindings))
        throw wrongType(name.text, operand, substitute(types[index], bindings));
    }
  }
}

function checkCount(name: Word, noun: string, wanted: number, given: number): void {
  if (wanted !== given)
    throw new Mistake(name, `${name.text} needs ${counted(wanted, noun)}, but has ${given}`);
}

export function lowerCall(
  c: Context,
  callee: Signature,
  outputs: readonly Operand[],
  inouts: readonly Operand[],
): void {
  const name = c.operation;
  checkCount(name, 'inout', callee.inouts.length, inouts.length);
  checkCount(name, 'output', callee.outputs.length, outputs.length);
  for (const [index, { word, variable }] of outputs.entries()) {
    const register = callee.registers[index];
    if (variable?.register !== register)
      throw new Mistake(word, `${name.text} gives this output in ${register}, but ${word.text} is not there`);
  }
  const bindings: Bindings = new Map();
  checkTypes(name, [...inouts, ...outputs], [...callee.inouts, ...callee.outputs], bindings);
  const instance = c.program.instance(callee, bindings, name);
  const args = inouts.map((operand, index) => c.read(operand, instance.inouts[index]));
  const results = c.emit.body.results(c.emit.call(instance.symbol, args));
  for (const [index, output] of outputs.entries()) c.write(output, results[index]);
  c.setFlags({});
}

export function lowerReturn(c: Context, types: readonly MuType[], values: readonly Operand[]): void {
  checkCount(c.operation, 'value', types.length, values.length);
  checkTypes(c.operation, values, types, new Map());
  c.emit.ret(...values.map((value) => c.read(value)));
}
