import type { Value } from '@muster/core-ir';
import { Mistake } from '../syntax/mistake.js';
import type { Word } from '../syntax/tree.js';
import { fitsRegister, isScalar, type MuType, typeText } from '../types/mu-type.js';

const BYTE_REGISTERS = ['eax', 'ecx', 'edx', 'ebx'];
const INTEGER_REGISTERS = [...BYTE_REGISTERS, 'esi', 'edi'];
const FLOAT_REGISTERS = Array.from({ length: 8 }, (_, index) => `xmm${index}`);

/** A register only decides when a variable may be used. Each has a slot, which the optimiser makes into values. */
export interface Variable {
  readonly name: Word;
  readonly type: MuType;
  readonly register: string | undefined;
  readonly slot: Value;
}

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

/** What each name means, and which variable each register holds, as blocks open and close. */
export class Variables {
  private readonly byName = new Map<string, Variable | undefined>();
  private readonly byRegister = new Map<string, Variable | undefined>();
  private readonly undo: (() => unknown)[] = [];

  declare(variable: Variable): void {
    this.replace(this.byName, variable.name.text, variable);
    if (variable.register) this.replace(this.byRegister, variable.register, variable);
  }

  inBlock(act: () => void): void {
    const outer = this.undo.length;
    act();
    while (this.undo.length > outer) this.undo.pop()?.();
  }

  inRegister(register: string): Variable | undefined {
    return this.byRegister.get(register);
  }

  find(name: string, use: Word): Variable {
    const variable = this.byName.get(name);
    if (!variable) throw new Mistake(use, `there is no variable ${name}`);
    const holder = (variable.register && this.byRegister.get(variable.register)) || variable;
    if (holder === variable) return variable;
    throw new Mistake(
      use,
      `${name} was in ${holder.register}, which ${holder.name.text} took on line ${holder.name.line}`,
      'give one of them another register',
    );
  }

  private replace(map: Map<string, Variable | undefined>, key: string, variable: Variable): void {
    const earlier = map.get(key);
    this.undo.push(() => map.set(key, earlier));
    map.set(key, variable);
  }
}
