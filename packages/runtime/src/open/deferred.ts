/**
 * Compiles functions at their first call. Calls reach a function's code through a word of memory (see versions.ts).
 * At first that word points at a stand-in: a few instructions that ask the host to compile the real body, and then
 * make the call again. The host keeps the function's module for this. It empties the module of all but that one
 * body, compiles and loads it, and stores the new address in the word.
 */
import { type Body, isInternal, type Module, type ModuleSymbol, referencesOf } from '@muster/core-ir';
import type { Bundle, Version } from './bundle.js';
import { addCompilingVersion } from './versions.js';

/** Up to this many nodes, a function costs less to compile than its stand-in and a second loading do. */
const MOST_EAGER_NODES = 100;

export interface Deferred {
  readonly standIn: Version;
  readonly version: Version;
  /** Makes the bundle's module hold only this function. */
  restore(): Module;
}

function keepForLater(symbol: ModuleSymbol): void {
  if (symbol.kind === 'function') symbol.attributes.used = true;
  else if (symbol.kind === 'data') symbol.used = true;
}

function defer(bundle: Bundle, version: Version): Deferred {
  const { module } = bundle;
  const { of, symbol } = version;
  for (const named of referencesOf(symbol).filter(isInternal)) keepForLater(named);
  const standIn = addCompilingVersion(module, of, bundle.uniqueName(`${symbol.name}.pending`));
  module.remove(symbol);
  const restore = (): Module => {
    module.startPart(symbol);
    return module;
  };
  return { standIn: { ...version, symbol: standIn, places: new Map() }, version, restore };
}

/** Takes out of a bundle's module the functions that are worth compiling only if they are called. */
export function deferFunctions(bundle: Bundle): Deferred[] {
  const isWorthIt = ({ of, symbol, key }: Version): boolean =>
    of !== symbol && key !== undefined && (symbol.body as Body).nodeCount > MOST_EAGER_NODES;
  return bundle.versions.filter(isWorthIt).map((version) => defer(bundle, version));
}
