import { API_VERSION, INTRINSICS, type Plugin } from '@muster/core-ir';
import { CLIENT_INSTRUCTIONS } from './instructions.js';

/** All of `clientApi()` that a job needs if it runs nothing. It does not load the runtime. */
export function clientInstructions(): Plugin {
  return {
    name: 'client-api',
    apiVersion: API_VERSION,
    trusted: true,
    register: (registry) => registry.add(INTRINSICS, CLIENT_INSTRUCTIONS),
  };
}
