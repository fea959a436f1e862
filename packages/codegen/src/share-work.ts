/**
 * Lets several threads compile one module. Each has read, optimised and legalised all of it in the same way, so all
 * that passes between them is finished functions. The thread that wants the result never waits: it compiles whatever
 * has not arrived, so a helper that fails or lags costs only time, and every diagnostic comes from that one thread.
 */
import type { Body, FunctionChunk, Module, PassContext, Relocation, RelocationKind } from '@muster/core-ir';
import type { WorkShare } from '@muster/core-ir/internal';
import { isLiteral, literalSymbol } from './emit/data.js';

type Compile = (body: Body) => FunctionChunk;

/** A function as plain data, with the literals that it was the first in its thread to need. */
interface Parcel {
  readonly index: number;
  readonly chunk: Omit<FunctionChunk, 'relocations'>;
  readonly relocations: readonly (Omit<Relocation, 'kind'> & { readonly kind: string })[];
  readonly literals: readonly Uint8Array[];
}

/** The places in `bodies` that this thread gets. The largest go first, so that all threads end at about one time. */
function* claimed(bodies: readonly Body[], share: WorkShare): Generator<number> {
  const order = [...bodies.keys()].sort((a, b) => bodies[b].nodeCount - bodies[a].nodeCount);
  for (let turn = share.nextTurn(); turn < order.length; turn = share.nextTurn()) yield order[turn];
}

/** Stops at a function that leaves more behind than a parcel holds. */
function helpWith(
  module: Module,
  bodies: readonly Body[],
  compile: Compile,
  share: WorkShare,
  { diagnostics }: PassContext,
): void {
  for (const index of claimed(bodies, share)) {
    const [symbolCount, diagnosticCount] = [module.symbols.length, diagnostics.all.length];
    const { relocations, ...chunk } = compile(bodies[index]);
    const added = module.symbols.slice(symbolCount);
    if (!added.every(isLiteral) || diagnostics.all.length > diagnosticCount) return;
    const parcel: Parcel = {
      index,
      chunk,
      relocations: relocations.map((each) => ({ ...each, kind: each.kind.name })),
      literals: added.map(({ contents }) => contents.bytes),
    };
    share.send?.(parcel);
  }
}

function compileWithHelp(
  module: Module,
  bodies: readonly Body[],
  compile: Compile,
  share: WorkShare,
): FunctionChunk[] {
  const chunks = new Map<number, FunctionChunk>();
  // A kind holds functions, so it cannot be sent. It is known from the first relocation that is made here.
  const kinds = new Map<string, RelocationKind>();
  const compileHere = (index: number): FunctionChunk => {
    const chunk = compile(bodies[index]);
    for (const { kind } of chunk.relocations) kinds.set(kind.name, kind);
    return chunk;
  };
  const parcels = new Map<number, Parcel>();
  const received = (index: number): FunctionChunk | undefined => {
    for (const parcel of share.receive() as Parcel[]) parcels.set(parcel.index, parcel);
    const parcel = parcels.get(index);
    if (!parcel?.relocations.every(({ kind }) => kinds.has(kind))) return undefined;
    for (const bytes of parcel.literals) literalSymbol(module, bytes);
    const relocations = parcel.relocations.map((each) => ({
      ...each,
      kind: kinds.get(each.kind) as RelocationKind,
    }));
    return { ...parcel.chunk, relocations };
  };
  for (const index of claimed(bodies, share)) chunks.set(index, compileHere(index));
  return bodies.map((_, index) => chunks.get(index) ?? received(index) ?? compileHere(index));
}

/** Gives the code of all of a legalised module's functions, in order; none if this thread only helps. */
export function compileAll(module: Module, compile: Compile, context: PassContext): FunctionChunk[] {
  const { share } = context.options;
  const bodies = [...module.bodies()];
  if (!share) return bodies.map(compile);
  if (!share.send) return compileWithHelp(module, bodies, compile, share);
  helpWith(module, bodies, compile, share, context);
  return [];
}
