import { API_VERSION, FRONTEND, type Plugin, PRINTER } from '@muster/core-ir';
import { printFunction, printModule } from './print/module-printer.js';
import { readFile } from './read/file.js';

export { printFunction, printModule };

/** Reads `.uir` files, and prints any IR in the same form. */
export function frontendText(): Plugin {
  return {
    name: 'frontend-text',
    apiVersion: API_VERSION,
    register(registry) {
      registry.add(FRONTEND, { name: 'uir', extensions: ['.uir'], read: readFile });
      registry.add(PRINTER, { printModule, printFunction });
    },
  };
}
