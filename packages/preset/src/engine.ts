import { chooseEngine, type InstanceParts } from '@muster/runtime';
import { compilerFor, type MachineOptions, machineFor } from './compile.js';

export interface EngineOptions extends MachineOptions {
  /** `native` where the target is the host's, and otherwise `unicorn`; or `interp`. */
  readonly engine?: string | undefined;
}

/** Unless a CPU is named, it is the best that the engine can run. */
export function enginePartsFor(options: EngineOptions): Omit<InstanceParts, 'module'> {
  const compiler = compilerFor(options);
  const usual = machineFor(options);
  const engine = chooseEngine(compiler, usual, options.engine);
  const defaultCpu = options.defaultCpu ?? compiler.target(usual.target).cpuFor(engine.cpuKind);
  return { compiler, engine, machine: machineFor({ ...options, defaultCpu }) };
}
