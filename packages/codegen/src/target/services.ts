import { type Machine, type Token, token } from '@muster/core-ir';
import type { MachineCode } from '../machine/machine-code.js';
import type { MachineModel } from './machine-model.js';

export interface RegisterAllocator {
  readonly name: string;
  /** Leaves no virtual register and no `COPY`. `standard` runs the kit's own allocator on the same code. */
  allocate(code: MachineCode, standard: () => void): void;
}

export interface ModelChooser {
  readonly name: string;
  /** The model to schedule for, given the back end's own. With none, nothing is scheduled. */
  modelFor(machine: Machine, own: MachineModel | undefined): MachineModel | undefined;
}

/** The last of each that a plugin gives takes the place of the kit's or the back end's. */
export const REGISTER_ALLOCATOR: Token<RegisterAllocator> = token('register-allocator');
export const MACHINE_MODEL: Token<ModelChooser> = token('machine-model');
