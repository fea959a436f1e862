/** For Muster's own packages. Any release may change it. */
export { COMMON_INSTRUCTIONS, onSignature, plain, row } from './ir/common-instructions.js';
export { META_TYPES } from './ir/meta-types.js';
export { instructionProblem } from './verify/instruction-rules.js';
export { TYPE_CLASSES } from './verify/type-fit.js';
