import { API_VERSION, PASS, type Plugin } from '@muster/core-ir';
import { optimisationPasses } from './pipeline.js';

export { isTraced } from './analysis/addresses.js';
export { Aliases, type Place, untagged } from './analysis/aliases.js';
export { AffineAddress } from './loops/affine.js';
export {
  addInduction,
  type Counter,
  constantBackEdges,
  counterOf,
  emitBackEdges,
  type Induction,
  inductionOf,
  isCountable,
  replaceTest,
} from './loops/induction.js';
export { type LoopShape, shapedLoops } from './loops/loop-shape.js';

/** The target-independent optimiser. */
export function passOpt(): Plugin {
  return {
    name: 'pass-opt',
    apiVersion: API_VERSION,
    trusted: true,
    register(registry) {
      for (const pass of optimisationPasses()) registry.add(PASS, pass);
    },
  };
}
