import {
  Emitter,
  ENTRY,
  type ExposedSymbol,
  type Module,
  type ModuleSymbol,
  Op,
  Types,
  type Value,
} from '@muster/core-ir';
import { stateAddress } from '@muster/core-ir/internal';

function addWrapper(module: Module, exposed: ExposedSymbol, setsCookie: boolean): ModuleSymbol {
  module.remove(exposed);
  const body = module.define(module.addFunction(exposed.name, exposed.target.signature, 'c', exposed));
  const emit = new Emitter(body);
  emit.position = exposed.position;
  if (setsCookie) emit.store(stateAddress(body, 'cookie'), body.bigConstant(Types.i64, exposed.cookie));
  emit.ret(...body.results(emit.call(exposed.target, body.params(ENTRY))));
  return body.owner;
}

function redirect(module: Module, replacements: ReadonlyMap<ModuleSymbol, ModuleSymbol>): void {
  for (const body of module.bodies()) {
    for (let value = 1 as Value; value < body.nodeCount; value++) {
      const replacement = body.op(value) === Op.SYMBOL && replacements.get(body.symbol(value));
      if (replacement)
        body.replaceUses(value, body.address(replacement, body.symbolOffset(value), body.type(value)));
    }
  }
  for (const symbol of module.liveSymbols()) {
    if (symbol.kind === 'alias') symbol.target = replacements.get(symbol.target) ?? symbol.target;
    if (symbol.kind !== 'data' || !symbol.contents) continue;
    const addresses = symbol.contents.addresses.map((each) => ({
      ...each,
      symbol: replacements.get(each.symbol) ?? each.symbol,
    }));
    symbol.contents = { ...symbol.contents, addresses };
  }
}

/** Turns each `.expose` into a C function that calls its target. */
export function lowerExposed(module: Module, setsCookie: boolean): void {
  const exposed = [...module.liveSymbols()].filter((symbol) => symbol.kind === 'exposed');
  if (exposed.length === 0) return;
  redirect(module, new Map(exposed.map((symbol) => [symbol, addWrapper(module, symbol, setsCookie)])));
}
