import { Mistake } from '../syntax/mistake.js';
import type { FunctionDefinition } from '../syntax/tree.js';
import { isSequence, type MuType, partsOf, typeText } from '../types/mu-type.js';
import { registerOf } from '../types/registers.js';
import { USE_A_HANDLE } from '../types/type-scope.js';
import type { Namespace } from './program.js';

export interface Signature {
  readonly definition: FunctionDefinition;
  readonly namespace: Namespace;
  readonly inouts: readonly MuType[];
  readonly outputs: readonly MuType[];
  /** By output. */
  readonly registers: readonly string[];
  /** The names of the type parameters, if the function is generic. */
  readonly parameters: readonly string[];
}

/** Checks a function's head. This is done again for each instance of a generic function. */
export function checkHead(
  definition: FunctionDefinition,
  inouts: readonly MuType[],
  outputs: readonly MuType[],
): void {
  const names = new Set<string>();
  for (const [index, { name }] of definition.inouts.entries()) {
    if (name.metadata !== undefined) throw new Mistake(name, 'an inout is on the stack, and has no register');
    if (isSequence(inouts[index]))
      throw new Mistake(name, `${typeText(inouts[index])} cannot be an inout`, 'pass an addr');
    if (names.has(name.text)) throw new Mistake(name, `there is already an inout ${name.text}`);
    names.add(name.text);
  }
  const registers = new Set<string>();
  for (const [index, { name }] of definition.outputs.entries()) {
    if (name.text !== '_') throw new Mistake(name, 'an output has no name', 'write _ in its place');
    if (outputs[index].kind === 'addr')
      throw new Mistake(name, 'an addr that is returned would escape its function', USE_A_HANDLE);
    const register = registerOf(name, outputs[index]);
    if (registers.has(register)) throw new Mistake(name, `there is already an output in ${register}`);
    registers.add(register);
  }
}

export function signatureOf(definition: FunctionDefinition, namespace: Namespace): Signature {
  const [inouts, outputs] = [definition.inouts, definition.outputs].map((list) =>
    list.map(({ type }) => namespace.types.resolve(type)),
  );
  checkHead(definition, inouts, outputs);
  const parameters = [...inouts, ...outputs]
    .flatMap(partsOf)
    .flatMap((part) => (part.kind === 'parameter' ? [part.name] : []));
  const registers = definition.outputs.map(({ name }) => name.metadata as string);
  return { definition, namespace, inouts, outputs, registers, parameters: [...new Set(parameters)] };
}
