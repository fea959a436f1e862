import { Mistake } from '../syntax/mistake.js';
import type { Word } from '../syntax/tree.js';
import { fitsRegister, isScalar, type MuType, typeText } from './mu-type.js';

const BYTE_REGISTERS = ['eax', 'ecx', 'edx', 'ebx'];
const INTEGER_REGISTERS = [...BYTE_REGISTERS, 'esi', 'edi'];
const FLOAT_REGISTERS = Array.from({ length: 8 }, (_, index) => `xmm${index}`);

/** The register after a name's slash, which must suit the type. */
export function registerOf(name: Word, type: MuType): string {
  if (!fitsRegister(type) && type.kind !== 'parameter')
    throw new Mistake(
      name,
      `${typeText(type)} does not fit in a register`,
      'keep it on the stack, and take its address',
    );
  const integers = isScalar(type, 'byte') ? BYTE_REGISTERS : INTEGER_REGISTERS;
  const floats = isScalar(type, 'float') ? FLOAT_REGISTERS : undefined;
  const choices = type.kind === 'parameter' ? [...integers, ...FLOAT_REGISTERS] : (floats ?? integers);
  const register = name.metadata;
  if (register && choices.includes(register)) return register;
  const problem = register ? `${typeText(type)} cannot be in ${register}` : `${name.text} needs a register`;
  throw new Mistake(name, problem, `choose from ${choices.join(', ')}`);
}
