import { createHash } from 'node:crypto';
import { type Compiler, isCompileError, readSources, type Source } from '@muster/core-ir';
import { chooseEngine, GuestFault, Instance, ProgramExit, type Trap } from '@muster/runtime';
import type { Variant } from './variants.js';

/** A program, and the calls whose results are compared. */
export interface Trial {
  readonly sources: readonly Source[];
  readonly entry: string;
  /** The arguments of each call, as the command line writes them. */
  readonly calls: readonly (readonly string[])[];
  /** For each call. */
  readonly seconds?: number | undefined;
}

/** A generated program ends in far less. */
const TIMEOUT_SECONDS = 20;
const HEAP_BYTES = 2 ** 24;
const STACK_BYTES = 2 ** 17;

/** The result depends on each keep-alive, so a wrong one shows. */
function answer(trap: Trap): bigint {
  return createHash('sha1').update(JSON.stringify(trap.texts())).digest().readBigInt64LE();
}

function resultOf(instance: Instance, entry: string, args: readonly string[]): string {
  try {
    return instance.callWithText(entry, args).join(' ');
  } catch (error) {
    if (error instanceof ProgramExit) return `exit ${error.status}`;
    if (error instanceof GuestFault) return `fault ${error.kind}`;
    throw error;
  }
}

/**
 * What a program gives and prints, or how compiling it failed. The collector
 * runs at each allocation. Watchpoint 1 is on.
 */
export function outcomeOf(
  compiler: Compiler,
  { sources, entry, calls, seconds = TIMEOUT_SECONDS }: Trial,
  variant: Variant,
): string {
  const { machine, engine, ...pipeline } = variant;
  const printed: Uint8Array[] = [];
  const settings = {
    heap: HEAP_BYTES,
    stack: STACK_BYTES,
    timeout: seconds,
    exports: [entry],
    onTrap: answer,
  };
  let instance: Instance | undefined;
  try {
    const { module } = readSources(compiler, machine, sources);
    const loaded = new Instance(
      { compiler, machine, engine, module },
      {
        ...settings,
        ...pipeline,
        exploratory: true,
        gcStress: engine.name !== 'interp',
        write: (_, bytes) => printed.push(bytes.slice()),
      },
    );
    instance = loaded;
    loaded.setWatchpoint(1, true);
    const results = calls.map((args) => resultOf(loaded, entry, args));
    return [...results, ...(printed.length > 0 ? [Buffer.concat(printed)] : [])].join('; ');
  } catch (error) {
    return `${isCompileError(error) ? 'refused' : 'crashed'}: ${(error as Error).message.split('\n')[0]}`;
  } finally {
    instance?.dispose();
  }
}

/** The oracle for a variant: the same machine's layout, on the interpreter. */
export function interpreted(compiler: Compiler, { machine }: Pick<Variant, 'machine'>): Variant {
  return { machine, engine: chooseEngine(compiler, machine, 'interp'), level: '0' };
}
