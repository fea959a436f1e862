import type { RuntimeDescriptor, RuntimeRegister } from '@muster/core-ir';

/** A register that the `unicorn` engine reads or writes. */
export interface UnicornRegister {
  /** Its number in Unicorn's header for the architecture. */
  readonly unicorn: number;
}

/** What a machine's `runtime` holds if Unicorn can emulate it. */
export interface UnicornDescriptor extends RuntimeDescriptor {
  /** Why Unicorn cannot run this CPU's code correctly, if it cannot. */
  readonly notEmulated?: string | undefined;
  readonly unicorn: {
    readonly arch: number;
    readonly mode: number;
    readonly cpuModel: number;
    /** Register writes that switch on units such as the FPU. */
    readonly setup: readonly { readonly register: number; readonly value: number }[];
  };
  /** An instruction that stops the emulator cleanly. */
  readonly stopInstruction: Uint8Array;
  readonly programCounter: UnicornRegister;
  readonly stackPointer: RuntimeRegister & UnicornRegister;
  readonly framePointer: RuntimeRegister & UnicornRegister;
  readonly linkRegister?: RuntimeRegister & UnicornRegister;
}

/** Whether a machine describes itself to Unicorn. */
export function isEmulated(runtime: RuntimeDescriptor): runtime is UnicornDescriptor {
  return 'unicorn' in runtime;
}
