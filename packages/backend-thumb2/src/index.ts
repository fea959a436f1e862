import { API_VERSION, type Plugin, TARGET } from '@muster/core-ir';
import { THUMB2 } from './target.js';

/** The `thumb2` target: Cortex-M3, M4, M7 and A8. */
export function backendThumb2(): Plugin {
  return {
    name: 'backend-thumb2',
    apiVersion: API_VERSION,
    trusted: true,
    register: (registry) => registry.add(TARGET, THUMB2),
  };
}
