import { API_VERSION, FRONTEND, type Plugin } from '@muster/core-ir';
import { readModule } from './file/read-module.js';

/** Clang writes the triple among a file's first lines. */
const HEADER_BYTES = 1 << 16;

function tripleOf(bytes: Uint8Array): string | undefined {
  const header = new TextDecoder().decode(bytes.subarray(0, HEADER_BYTES));
  return /^\s*target\s+triple\s*=\s*"([^"]*)"/m.exec(header)?.[1];
}

/** Reads LLVM's textual IR (`.ll`), as clang writes it. */
export function frontendLlvm(): Plugin {
  return {
    name: 'frontend-llvm',
    apiVersion: API_VERSION,
    trusted: true,
    register: (registry) =>
      registry.add(FRONTEND, {
        name: 'llvm',
        extensions: ['.ll'],
        text: { comment: ';' },
        tripleOf,
        read: readModule,
      }),
  };
}
