import { type Body, type Edge, Effect, Emitter, effectsOf, type Instruction, Op } from '@muster/core-ir';
import { AffineAddress, Aliases, isTraced, type LoopShape, shapedLoops } from '@muster/pass-opt';

/** The address of a load that reads, in each turn, just what a store wrote in the turn before. */
function trailingAddress(shape: LoopShape, load: Instruction, store: Instruction): AffineAddress | undefined {
  const { body } = shape;
  const type = body.typeArgument(load);
  if (type !== body.typeArgument(store) || isTraced(body, body.arg(load, 0))) return undefined;
  const [from, to] = [load, store].map((access) => AffineAddress.of(shape, body.arg(access, 0)));
  if (!from?.stride || from.key !== to?.key || from.offset + from.stride !== to.offset) return undefined;
  return Math.abs(from.stride) >= body.module.layout.accessSize(type) ? from : undefined;
}

/** The header takes the value as a parameter: loaded for the first turn, and handed on by each turn after. */
function carry(shape: LoopShape, load: Instruction, store: Instruction, from: AffineAddress): void {
  const { body } = shape;
  const emit = new Emitter(body).at(body.last(shape.preheader));
  const first = emit.load(body.typeArgument(load), from.emitStart(emit, from.offset), body.flags(load));
  const carried = body.addParam(shape.loop.header, body.type(load));
  body.addArg(shape.entry, first);
  body.addArg(shape.backEdge as Edge, body.arg(store, 1));
  body.replace(load, [carried]);
}

export function carryStores(body: Body): void {
  const aliases = new Aliases(body);
  for (const shape of shapedLoops(body).filter(({ loop }) => loop.blocks.length === 1)) {
    const all = shape.instructions();
    const stores = all.filter(
      (inst) => body.op(inst) === Op.STORE && effectsOf(body, inst) === Effect.WRITES,
    );
    const loads = all.filter((inst) => body.op(inst) === Op.LOAD && effectsOf(body, inst) === Effect.READS);
    // A call, a fault or an atomic access could end the turn early, or change memory unseen.
    if (all.filter((inst) => effectsOf(body, inst) & Effect.ANY).length > stores.length + loads.length)
      continue;
    for (const load of loads) {
      const place = aliases.placeOf(load);
      const writers = stores.filter((store) => aliases.mayShareObject(place, aliases.placeOf(store)));
      const from = writers.length === 1 ? trailingAddress(shape, load, writers[0]) : undefined;
      if (from) carry(shape, load, writers[0], from);
    }
  }
}
