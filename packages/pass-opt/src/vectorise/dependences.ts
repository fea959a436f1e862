/**
 * A vector loop does an access for several turns before it does the next access for any. So of two accesses, the
 * earlier one of a later turn now comes before the later one of an earlier turn, and those must not touch one place.
 * Within a stream that is arithmetic. Between streams the alias analysis decides, or else a check before the loop.
 */
import { type Emitter, NONE, Op, type Value } from '@muster/core-ir';
import { type Aliases, untagged } from '../analysis/aliases.js';
import { type Access, leaderOf } from './accesses.js';

/** Pairs of an earlier access in one stream and a later one in another. */
type Conflict = (readonly [earlier: Access, later: Access])[];

export interface Dependences {
  /** The most turns that may be done at once. */
  readonly maxLanes: number;
  readonly conflicts: readonly Conflict[];
}

/** Within one stream: the fewest turns after which `earlier` reaches what `later` has touched. */
function turnsApart(earlier: Access, later: Access): number {
  const { stride } = earlier;
  if (Number.isNaN(stride)) return 1;
  const distance = later.offset - earlier.offset;
  const [near, far] =
    stride > 0
      ? [distance - earlier.size, distance + later.size]
      : [-distance - later.size, earlier.size - distance];
  const turns = Math.max(Math.floor(near / Math.abs(stride)) + 1, 1);
  return turns * Math.abs(stride) < far ? turns : Number.POSITIVE_INFINITY;
}

function overlapInOneTurn(a: Access, b: Access): boolean {
  return a.offset < b.offset + b.size && b.offset < a.offset + a.size;
}

export function dependencesOf(aliases: Aliases, accesses: readonly Access[]): Dependences {
  const places = accesses.map((access) => accesses.indexOf(leaderOf(access, accesses)));
  const conflicts = new Map<string, Conflict>();
  let maxLanes = Number.POSITIVE_INFINITY;
  const note = (earlier: Access, later: Access): void => {
    if (earlier.stream === later.stream) {
      maxLanes = Math.min(maxLanes, turnsApart(earlier, later));
      return;
    }
    // Tags let only a load move up, since a store may give the memory another type.
    const moved = earlier.isStore ? untagged(aliases.placeOf(earlier.inst)) : aliases.placeOf(earlier.inst);
    if (!aliases.mayShareObject(moved, aliases.placeOf(later.inst))) return;
    if (Number.isNaN(earlier.stride + later.stride)) maxLanes = 1;
    const streams = [earlier.stream, later.stream];
    const key = `${isInStep([[earlier, later]]) ? streams : streams.sort()}`;
    conflicts.set(key, [...(conflicts.get(key) ?? []), [earlier, later]]);
  };
  for (const [first, a] of accesses.entries()) {
    for (const [second, b] of accesses.entries()) {
      if (second <= first || !(a.isStore || b.isStore)) continue;
      const isExchanged = places[first] > places[second];
      if (isExchanged && a.stream === b.stream && overlapInOneTurn(a, b)) maxLanes = 1;
      if (isExchanged) note(b, a);
      else note(a, b);
    }
  }
  return { maxLanes, conflicts: [...conflicts.values()] };
}

/** Whether both streams move alike, so that only their distance matters, and a loop may work in place. */
function isInStep(conflict: Conflict): boolean {
  return conflict.every(([a, b]) => a.movement === 'dense' && b.movement === 'dense' && a.size === b.size);
}

/** An access's address in the first turn, with some other offset than its own, as an integer. */
function startOf(emit: Emitter, { address, inst }: Access, offset: number): Value {
  const { body } = emit;
  const pointer = address ? address.emitStart(emit, offset) : body.arg(inst, 0);
  return emit.convert(Op.PTRCAST, body.module.layout.word, pointer);
}

/** The later access of some pair is ahead of the earlier one by less than a vector. */
function areTooClose(emit: Emitter, conflict: Conflict, lanes: number): Value {
  const [[earlier, later]] = conflict;
  const distances = conflict.map(([a, b]) => b.offset - a.offset);
  const [least, most] = [Math.min(...distances), Math.max(...distances)];
  const ahead = emit.sub(startOf(emit, later, most - 1), startOf(emit, earlier, 0));
  return emit.compare(Op.ULT, ahead, emit.word(lanes * earlier.size + most - least - 1));
}

/** The bytes that each stream touches in all the turns have something in common. */
function doOverlap(emit: Emitter, conflict: Conflict, backEdges: Value): Value {
  const [first, second] = conflict[0].map((one) => {
    const own = conflict.flat().filter(({ stream }) => stream === one.stream);
    const start = Math.min(...own.map(({ offset }) => offset));
    const length = Math.max(...own.map(({ offset, size }) => offset + size)) - start;
    const begins = startOf(emit, one, start);
    const travel = emit.withConstant(Op.MUL, backEdges, Math.abs(one.stride));
    const low = one.stride < 0 ? emit.sub(begins, travel) : begins;
    return { low, span: emit.withConstant(Op.ADD, travel, length) };
  });
  // By distances, since the addresses of the turns that leave an access out may wrap.
  const startsIn = (inner: typeof first, outer: typeof first): Value =>
    emit.compare(Op.ULT, emit.sub(inner.low, outer.low), outer.span);
  return emit.or(startsIn(first, second), startsIn(second, first));
}

/** A condition that holds if so many turns must not be done at once; `NONE` if they always may. */
export function emitOverlapCheck(
  emit: Emitter,
  { conflicts }: Dependences,
  lanes: number,
  backEdges: Value,
): Value {
  const checks = conflicts.map((conflict) =>
    isInStep(conflict) ? areTooClose(emit, conflict, lanes) : doOverlap(emit, conflict, backEdges),
  );
  return checks.length === 0 ? NONE : checks.reduce((any, check) => emit.or(any, check));
}
