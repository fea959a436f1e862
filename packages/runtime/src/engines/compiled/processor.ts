import type { Backing } from '../../memory/guest-memory.js';

export interface Registers {
  readonly pc: number;
  readonly sp: number;
  readonly fp: number;
  /** Only where the target has a link register. */
  readonly link: number | undefined;
}

/** Why machine code stopped without switching to the host. */
export interface Crash {
  readonly cause: 'access' | 'jump' | 'division' | 'instruction' | 'timeout';
  /** For an access. */
  readonly address: number;
  readonly registers: Registers;
}

/** What executes machine code: this process's own processor, or an emulated one. */
export interface Processor {
  readonly backing: Backing;
  /**
   * Switches from the `{sp, pc}` cell `host` to the one at `target`, and returns when guest code switches
   * back. `deadline` is by `performance.now()`, and may be infinite.
   */
  run(host: number, target: number, deadline: number): Crash | undefined;
  /** The address of one of the process's own C symbols, on a processor that can use it. */
  findSymbol?(name: string): number | undefined;
  /** Calls `watcher` before each instruction. It can be asked for once, before the first run. */
  watchInstructions?(watcher: (address: number, size: number) => void): void;
  /** `isLent` says that a user may still have a view of the memory. */
  dispose(isLent: boolean): void;
}
