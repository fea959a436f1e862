import { createRequire } from 'node:module';

export type Koffi = typeof import('koffi');

/** koffi is optional and slow to load, so only the engines that run machine code ask for it. */
export function loadKoffi(): Koffi {
  return createRequire(import.meta.url)('koffi');
}

/** Why koffi cannot be used here, if it cannot. */
export function koffiProblem(): string | undefined {
  try {
    loadKoffi();
    return undefined;
  } catch {
    return 'the koffi package cannot be loaded; install it with `npm install koffi`';
  }
}
