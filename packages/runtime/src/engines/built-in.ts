import { type Compiler, type Machine, unknownName } from '@muster/core-ir';
import { portableBacking } from '../memory/portable-backing.js';
import { CompiledProgram } from './compiled/compiled-program.js';
import { koffiProblem } from './compiled/koffi.js';
import { hasMapped, relocatedBacking } from './compiled/mapped-backing.js';
import { NativeProcessor } from './compiled/native-processor.js';
import { unicornLibrary } from './compiled/unicorn-library.js';
import { UnicornProcessor } from './compiled/unicorn-processor.js';
import { ENGINE, type Engine } from './engine.js';
import { Interpreter } from './interpreter/interpreter.js';

function runsOnHost({ runtime }: Machine): boolean {
  return process.platform === 'linux' && runtime.hostArch === process.arch;
}

function unicornProblem(): string | undefined {
  try {
    unicornLibrary();
    return undefined;
  } catch {
    return 'libunicorn 2 is missing; install it with `sudo apt-get install libunicorn2`';
  }
}

export const BUILT_IN_ENGINES: readonly Engine[] = [
  {
    name: 'native',
    cpuKind: 'native',
    problem: (machine) =>
      runsOnHost(machine)
        ? (machine.runtime.notNative ?? koffiProblem())
        : `${machine.target} code does not run natively on ${process.platform}-${process.arch}`,
    load: (request) =>
      new CompiledProgram(request, ({ compiler, machine }) => new NativeProcessor(compiler, machine)),
  },
  {
    name: 'unicorn',
    cpuKind: 'emulated',
    problem: (machine) => machine.runtime.notEmulated ?? koffiProblem() ?? unicornProblem(),
    load: (request) => new CompiledProgram(request, ({ machine }) => new UnicornProcessor(machine)),
  },
  {
    name: 'interp',
    cpuKind: 'emulated',
    problem: () => undefined,
    // V8 answers each new buffer of this size with a full collection, which also undoes its optimised code.
    load: (request) => new Interpreter(request, hasMapped() ? relocatedBacking() : portableBacking()),
  },
];

/** By default, native code for the host's own target and Unicorn for any other. */
export function chooseEngine({ services }: Compiler, machine: Machine, name?: string): Engine {
  const engines = services.all(ENGINE);
  const wanted = name ?? (runsOnHost(machine) ? 'native' : 'unicorn');
  const engine = engines.findLast((each) => each.name === wanted);
  if (engine) return engine;
  throw unknownName(
    'engine',
    wanted,
    engines.map((each) => each.name),
  );
}
