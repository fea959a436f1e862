import type { Chunk, ObjectDescriptor, RuntimeDescriptor, RuntimeRegister } from '@muster/core-ir';

/** Code that a static Linux executable needs. */
export interface LinuxSupport {
  /** The entry point. It calls the C function `start(initialStackPointer)`, which never returns. */
  readonly entry: (start: string) => Pick<Chunk, 'bytes' | 'relocations'>;
  /** A C function `(number, a, b, c, d, e, f) -> result` on words, which makes a system call. */
  readonly systemCall: Uint8Array;
  readonly systemCallNumbers: Readonly<Record<'read' | 'write' | 'brk' | 'exit', number>>;
}

/** What a machine's `object` holds if there are Linux executables for it. */
export interface LinuxExecutables extends ObjectDescriptor {
  readonly linux: LinuxSupport;
}

/** A register that the native engine reads or writes in a signal handler. */
export interface SignalRegister {
  /** Its offset in Linux's `ucontext_t`. */
  readonly signalContext: number;
}

/** What a machine's `runtime` holds if its code can run inside a Linux process. */
export interface LinuxProcess extends RuntimeDescriptor {
  /** The `process.arch` of such a process. */
  readonly hostArch: string;
  /** Why this computer's processor cannot run this CPU's code, if it cannot. */
  readonly notNative?: string | undefined;
  readonly programCounter: SignalRegister;
  readonly stackPointer: RuntimeRegister & SignalRegister;
  readonly framePointer: RuntimeRegister & SignalRegister;
}

/** Whether `--emit exe` works for a machine. */
export function hasLinuxExecutables(object: ObjectDescriptor): object is LinuxExecutables {
  return 'linux' in object;
}

/** Whether the machine's code can run inside this very process. */
export function runsInThisProcess(runtime: RuntimeDescriptor): runtime is LinuxProcess {
  return process.platform === 'linux' && runtime.hostArch === process.arch;
}
