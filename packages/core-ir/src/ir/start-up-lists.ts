import type { Module } from './module.js';
import type { DataSymbol, FunctionSymbol } from './symbols.js';

const DEFAULT_PRIORITY = 65535;

/**
 * C's constructors or destructors, in the order of the priorities in their sections' names. Constructors run from the
 * first to the last, and destructors the other way.
 */
export function listedFunctions(module: Module, section: '.init_array' | '.fini_array'): FunctionSymbol[] {
  const priority = ({ sectionName = '' }: DataSymbol): number =>
    Number(sectionName.slice(section.length + 1) || DEFAULT_PRIORITY);
  return [...module.liveSymbols()]
    .filter(
      (symbol): symbol is DataSymbol => symbol.kind === 'data' && !!symbol.sectionName?.startsWith(section),
    )
    .sort((a, b) => priority(a) - priority(b))
    .flatMap((list) => list.contents?.addresses ?? [])
    .flatMap(({ symbol }) => (symbol.kind === 'function' ? [symbol] : []));
}
