import { type HostValue, Instance, type InstanceOptions } from '@muster/runtime';
import { type Input, isProgram, moduleOf } from './compile.js';
import { type EngineOptions, enginePartsFor } from './engine.js';

export interface JitOptions extends EngineOptions, InstanceOptions {}

export type Exports = Record<string, (...args: HostValue[]) => HostValue | undefined>;

export interface Jitted {
  /** For guest memory, handles and the collector. */
  readonly instance: Instance;
  dispose(): void;
}

/** Compiles and loads a program, and gives its exported functions by name. */
export function jit<Functions = Exports>(input: Input, options: JitOptions = {}): Functions & Jitted {
  const { compiler, machine, engine } = enginePartsFor(options);
  const imports = { ...(isProgram(input) ? input.imports : {}), ...options.imports };
  const instance = new Instance(
    { compiler, machine, engine, module: moduleOf(input, compiler, machine) },
    { ...options, imports },
  );
  const own: Jitted = { instance, dispose: () => instance.dispose() };
  const clash = instance.exportNames.find((name) => Object.hasOwn(own, name));
  if (clash) throw new TypeError(`jit() cannot export a function named ${clash}`);
  const functions = instance.exportNames.map((name) => [
    name,
    (...args: unknown[]) => instance.call(name, args),
  ]);
  return { ...Object.fromEntries(functions), ...own };
}
