import { API_VERSION, FRONTEND, type Frontend, type Module, type Plugin } from '@muster/core-ir';
import { parseFile } from './syntax/parser.js';
import type { Definition } from './syntax/tree.js';
import { translate } from './translate/translate.js';

function frontend(): Frontend {
  // A file may use the functions and types of a later one, so nothing is translated until all are read.
  const parsed = new WeakMap<Module, Definition[]>();
  return {
    name: 'mu',
    extensions: ['.mu'],
    text: { comment: '#' },
    read(file, module, { diagnostics }) {
      parsed.set(module, (parsed.get(module) ?? []).concat(parseFile(file, diagnostics)));
    },
    finish(module, { diagnostics, syntaxOnly }) {
      if (!syntaxOnly && diagnostics.errorCount === 0)
        translate(parsed.get(module) ?? [], module, diagnostics);
      parsed.delete(module);
    },
  };
}

/** Reads the Mu statement language (`.mu`). */
export function frontendMu(): Plugin {
  return {
    name: 'frontend-mu',
    apiVersion: API_VERSION,
    trusted: true,
    register: (registry) => registry.add(FRONTEND, frontend()),
  };
}
