export type { MuCtx, MuTrapHandler, MuTrapResult } from './typescript/context.js';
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
export { MuVM, type MuVmOptions } from './typescript/mu-vm.js';
export type { MuIRBuilder } from './builder/ir-builder.js';
export { MuError, type MuErrorCode } from './state/misuse.js';
