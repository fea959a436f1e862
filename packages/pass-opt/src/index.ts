import { API_VERSION, PASS, type Plugin } from '@muster/core-ir';
import { optimisationPasses } from './pipeline.js';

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
