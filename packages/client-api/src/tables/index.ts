export { FLAG_SETS, type FlagName, type FlagSet } from './flags.js';
export { instructionNumbers, methodOfInstruction } from './instructions.js';
export { type ApiMethod, type ApiOwner, type ApiParam, apiMethods } from './methods.js';
