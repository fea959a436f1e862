import type { FunctionSymbol, Module } from '@muster/core-ir';
import { listedFunctions } from '@muster/core-ir/internal';
import { zeroOf } from '../memory/values.js';
import type { Vm } from '../vm/vm.js';

export interface ConstructorLists {
  readonly constructors: readonly FunctionSymbol[];
  readonly destructors: readonly FunctionSymbol[];
}

/** Ask before the module is loaded, which uses it up. */
export function constructorListsOf(module: Module): ConstructorLists {
  return {
    constructors: listedFunctions(module, '.init_array'),
    destructors: listedFunctions(module, '.fini_array'),
  };
}

/** The constructors and destructors of C code that have yet to run. Each runs once. */
export class PendingConstructors {
  private readonly constructors: FunctionSymbol[] = [];
  private readonly destructors: FunctionSymbol[] = [];

  constructor(private readonly vm: Vm) {}

  add({ constructors, destructors }: ConstructorLists): void {
    this.constructors.push(...constructors);
    this.destructors.push(...destructors);
  }

  construct(): void {
    while (this.constructors.length > 0) this.run(this.constructors.shift() as FunctionSymbol);
  }

  destruct(): void {
    while (this.destructors.length > 0) this.run(this.destructors.pop() as FunctionSymbol);
  }

  private run(callee: FunctionSymbol): void {
    const { types } = this.vm.module;
    const zeros = types.info(callee.signature).fields.map((type) => zeroOf(types, type));
    this.vm.runner.call(callee, zeros);
  }
}
