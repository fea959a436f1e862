import type { Value } from '@muster/core-ir';
import { Mistake } from '../syntax/mistake.js';
import type { Word } from '../syntax/tree.js';
import type { MuType } from '../types/mu-type.js';

/** A register only decides when a variable may be used. Each has a slot, which the optimiser makes into values. */
export interface Variable {
  readonly name: Word;
  readonly type: MuType;
  readonly register: string | undefined;
  readonly slot: Value;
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
