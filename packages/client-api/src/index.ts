import { FRONTEND, type Plugin } from '@muster/core-ir';
import { OPEN_HOST, type OpenHost } from '@muster/runtime/internal';
import { bootImageFrontend } from './image/container.js';
import { ServingClient } from './ir/instructions.js';
import { CLIENT_INSTRUCTIONS } from './tables/instructions.js';
import { clientInstructions } from './tables/plugin.js';

export type { MuIRBuilder } from './builder/ir-builder.js';
export type {
  MuDoubleValue,
  MuFCRefValue,
  MuFloatValue,
  MuFuncRefValue,
  MuGenRefValue,
  MuID,
  MuIntValue,
  MuIRefValue,
  MuNode,
  MuRefValue,
  MuSeqValue,
  MuStackRefValue,
  MuStructValue,
  MuTagRef64Value,
  MuThreadRefValue,
  MuUFPValue,
  MuUPtrValue,
  MuValue,
} from './calls/mu-value.js';
export { MuError, type MuErrorCode } from './state/misuse.js';
export type { MuCtx, MuTrapHandler, MuTrapResult } from './typescript/context.js';
export { MuVM, type MuVmOptions } from './typescript/mu-vm.js';

const SERVED = new Set(CLIENT_INSTRUCTIONS.map(({ name }) => name));

const HOST: OpenHost = {
  isNeededBy: ({ intrinsics }) => intrinsics.some(({ definition }) => SERVED.has(definition.name)),
  open: (opening) => new ServingClient(opening),
};

/** The instructions through which IR is a client of its own VM, what serves them, and the reader of boot images. */
export function clientApi(): Plugin {
  const instructions = clientInstructions();
  return {
    ...instructions,
    register(registry) {
      instructions.register(registry);
      registry.add(OPEN_HOST, HOST);
      registry.addFactory(FRONTEND, bootImageFrontend);
    },
  };
}
