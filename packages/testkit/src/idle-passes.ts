import { isDeepStrictEqual } from 'node:util';
import {
  type Chunk,
  type Compiler,
  isCompileError,
  type Level,
  type Machine,
  PASS,
  type PassSchedule,
  readSources,
  token,
} from '@muster/core-ir';
import type { FileTest } from './file-test.js';

/** The back-end kit's token, which is known by its name. */
const MACHINE_PASS = token<PassSchedule<string>>('machine-pass');

/** The names of the passes that one compiler has beyond another's, but for those that nothing compiles without. */
export function addedPassNames(compiler: Compiler, without: Compiler): string[] {
  const passesOf = ({ services }: Compiler): PassSchedule<string>[] => [
    ...services.all(PASS),
    ...services.all(MACHINE_PASS),
  ];
  const usual = new Set(passesOf(without).map(({ name }) => name));
  const added = passesOf(compiler).filter(({ name, required }) => !required && !usual.has(name));
  return [...new Set(added.map(({ name }) => name))];
}

function essence({ name, size, bytes, relocations }: Chunk): unknown {
  return { name, size, bytes, relocations };
}

/**
 * Whether a program comes out otherwise without a pass. The IR right after the pass would not tell, since a loop pass
 * adds preheaders even where it finds nothing to do.
 */
export function makesDifference(
  pass: string,
  program: FileTest,
  compiler: Compiler,
  machine: Machine,
  level: Level,
): boolean {
  const compiled = (disablePasses: string[]): unknown[] => {
    const { module } = readSources(compiler, machine, [{ name: program.name, contents: program.text }]);
    const { functions, data } = compiler.compile(module, machine, {
      level,
      disablePasses,
      destination: 'memory',
    });
    return [...functions, ...data].map(essence);
  };
  const usual = compiled([]);
  try {
    return !isDeepStrictEqual(usual, compiled([pass]));
  } catch (error) {
    // The program needs the pass.
    if (isCompileError(error)) return true;
    throw error;
  }
}
