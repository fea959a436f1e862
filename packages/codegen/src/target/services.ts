import { type Machine, type Token, token } from '@muster/core-ir';
import type { MachineCode } from '../machine/machine-code.js';
import type { MachineModel } from './machine-model.js';

/** What a plugin gives under `REGISTER_ALLOCATOR`. */
export interface RegisterAllocator {
  readonly name: string;
  /** Leaves no virtual register and no `COPY`. `standard` runs the kit's own allocator on the same code. */
  allocate(code: MachineCode, standard: () => void): void;
}

/** What a plugin gives under `MACHINE_MODEL`. */
export interface ModelChooser {
  readonly name: string;
  /** The model to schedule for, given the back end's own. With none, nothing is scheduled. */
  modelFor(machine: Machine, own: MachineModel | undefined): MachineModel | undefined;
}

/** Replaces the kit's allocator. The last that a plugin gives counts. */
export const REGISTER_ALLOCATOR: Token<RegisterAllocator> = token('register-allocator');
/** Replaces the model that is scheduled for. The last that a plugin gives counts. */
export const MACHINE_MODEL: Token<ModelChooser> = token('machine-model');
