import { MuVM as BareMuVM, type MuVmOptions as BareOptions } from '@muster/client-api';
import { type EngineOptions, enginePartsFor } from './engine.js';

/** The options of `jit()`, but for `exports` and `onTrap`. */
export interface MuVmOptions extends EngineOptions, BareOptions {}

/** A micro VM with the default plugins, behind the Mu client API. */
export class MuVM extends BareMuVM {
  constructor(options: MuVmOptions = {}) {
    super(enginePartsFor(options), options);
  }
}
