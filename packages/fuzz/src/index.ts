export { bisect } from './bisect.js';
export { differentialFuzzer, type Finding, type FuzzOptions } from './differential.js';
export { generateProgram } from './generate/program.js';
export { mutationFuzzer } from './mutate.js';
export { generatedTrial, interpreted, outcomeOf, type Trial } from './outcome.js';
export { reduce } from './reduce.js';
export type { Variant } from './variants.js';
