import { type Module, type ModuleSymbol, referencesOf } from '@muster/core-ir';

/** All that some symbols lead to, each after what it refers to, but for cycles. */
export function postOrder(roots: Iterable<ModuleSymbol>): ModuleSymbol[] {
  const order: ModuleSymbol[] = [];
  const seen = new Set<ModuleSymbol>();
  const path: { symbol: ModuleSymbol | undefined; left: ModuleSymbol[] }[] = [
    { symbol: undefined, left: [...roots].reverse() },
  ];
  while (path.length > 0) {
    const top = path[path.length - 1];
    const next = top.left.pop();
    if (!next) {
      path.pop();
      if (top.symbol) order.push(top.symbol);
    } else if (!seen.has(next)) {
      seen.add(next);
      path.push({ symbol: next, left: referencesOf(next) });
    }
  }
  return order;
}

export function isRoot(symbol: ModuleSymbol): boolean {
  if (symbol.retained || (symbol.linkage !== 'internal' && symbol.linkage !== 'private')) return true;
  if (symbol.kind === 'function') return symbol.attributes.used === true;
  return symbol.kind !== 'data' || symbol.used === true || symbol.sectionName !== undefined;
}

/** Removes the internal functions and data that nothing refers to. */
export function removeDeadSymbols(module: Module): void {
  const all = [...module.liveSymbols()];
  const needed = new Set(postOrder(all.filter(isRoot)));
  for (const symbol of all) if (!needed.has(symbol)) module.remove(symbol);
}
