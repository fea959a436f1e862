import { type Block, type Instruction, Op, type Type } from '@muster/core-ir';
import { isTraced } from '../analysis/addresses.js';
import { type Aliases, untagged } from '../analysis/aliases.js';
import { AffineAddress } from '../loops/affine.js';
import type { LoopShape } from '../loops/loop-shape.js';

/**
 * How an access moves from turn to turn: not at all; by its own size, up or down; by a few times that, so that one
 * wide access and a shuffle do; or else, for a load, so that each lane has one of its own.
 */
export type Movement = 'uniform' | 'dense' | 'reversed' | 'interleaved' | 'scattered';

export interface Access {
  readonly inst: Instruction;
  readonly isStore: boolean;
  readonly type: Type;
  readonly size: number;
  /** Nothing if it is uniform. */
  readonly address: AffineAddress | undefined;
  /** The same for accesses that stay a constant distance apart. */
  readonly stream: string;
  readonly offset: number;
  /** Bytes for each turn; NaN if that is known only at run time. */
  readonly stride: number;
  movement: Movement;
  /**
   * For one that some turns leave out. `blended`: those turns touch the place elsewhere, so all lanes may be.
   * `masked`: only the lanes of the other turns may be. `merged`: a store that is done together with those others.
   */
  guard: 'blended' | 'masked' | 'merged' | undefined;
  /** If it is interleaved, the accesses to the same record, by their offsets; if merged, the stores in order. */
  group: readonly Access[];
}

const MAX_INTERLEAVING = 4;

function movementOf(stride: number, size: number): Movement {
  if (stride === 0) return 'uniform';
  if (Math.abs(stride) === size) return stride > 0 ? 'dense' : 'reversed';
  return stride > 0 && stride % size === 0 && stride <= MAX_INTERLEAVING * size ? 'interleaved' : 'scattered';
}

function accessOf(shape: LoopShape, inst: Instruction): Access | undefined {
  const { body } = shape;
  const [pointer, type, isStore] = [body.arg(inst, 0), body.typeArgument(inst), body.op(inst) === Op.STORE];
  const address = shape.isInvariant(pointer) ? undefined : AffineAddress.of(shape, pointer);
  if (!address && (isStore || !shape.isInvariant(pointer))) return undefined;
  const size = body.module.layout.size(type);
  const stride = address ? (address.stride ?? Number.NaN) : 0;
  if (address && Math.abs(stride) < size) return undefined;
  const [stream, offset] = [address?.key ?? `${pointer}`, address?.offset ?? 0];
  const movement = movementOf(stride, size);
  if (isStore && movement === 'scattered') return undefined;
  return {
    inst,
    isStore,
    type,
    size,
    address,
    stream,
    offset,
    stride,
    movement,
    guard: undefined,
    group: [],
  };
}

/** Whether every turn goes through one of these blocks. */
function isUnavoidable({ body, loop }: LoopShape, blocks: readonly Block[]): boolean {
  const reached = new Set([loop.header]);
  for (const block of reached) {
    if (blocks.includes(block)) continue;
    if (block === loop.latches[0]) return false;
    for (const edge of body.edges(body.last(block))) reached.add(body.target(edge));
  }
  return true;
}

function guardOf(
  shape: LoopShape,
  aliases: Aliases,
  access: Access,
  all: readonly Access[],
): Access['guard'] {
  const { body } = shape;
  if (shape.runsEachTurn(body.block(access.inst))) return undefined;
  if (access.movement === 'uniform' && aliases.isAlwaysValid(aliases.placeOf(access.inst))) return undefined;
  const covers = (other: Access): boolean =>
    other.stream === access.stream &&
    other.offset === access.offset &&
    other.size >= access.size &&
    (other.isStore || !access.isStore);
  if (
    !isUnavoidable(
      shape,
      all.filter(covers).map(({ inst }) => body.block(inst)),
    )
  )
    return 'masked';
  return access.isStore ? 'blended' : undefined;
}

/** Stores to one place on different ways become one, if they are all its stores and nothing between them could tell. */
function mergeStores(aliases: Aliases, accesses: readonly Access[]): void {
  for (const first of accesses) {
    if (first.guard !== 'blended') continue;
    const group = accesses.filter(
      ({ isStore, stream, offset }) => isStore && stream === first.stream && offset === first.offset,
    );
    const between = accesses.slice(accesses.indexOf(group[0]), accesses.indexOf(group[group.length - 1]));
    const isApart = ({ inst }: Access): boolean =>
      !aliases.mayShareObject(untagged(aliases.placeOf(inst)), aliases.placeOf(first.inst));
    const isAlike = group.every(({ guard, type }) => guard === 'blended' && type === first.type);
    if (!isAlike || !between.every((each) => group.includes(each) || isApart(each))) continue;
    for (const member of group) Object.assign(member, { guard: 'merged', group });
  }
}

/** Puts interleaved accesses with those that share their record. Stores must fill it. */
function formGroups(accesses: readonly Access[]): void {
  const waiting = accesses
    .filter(({ movement }) => movement === 'interleaved')
    .sort((a, b) => a.offset - b.offset);
  for (const first of waiting) {
    if (first.group.length > 0) continue;
    const belongs = ({ stream, isStore, type, offset, group }: Access): boolean =>
      group.length === 0 &&
      stream === first.stream &&
      isStore === first.isStore &&
      type === first.type &&
      offset - first.offset < first.stride &&
      (offset - first.offset) % first.size === 0;
    const group = waiting.filter(belongs);
    const isFull =
      group.length * first.size === first.stride &&
      group.every(({ offset }, index) => offset === first.offset + index * first.size);
    for (const member of group) {
      member.group = group;
      if (first.isStore && !isFull) member.movement = 'scattered';
    }
  }
}

/** The loads and stores of a loop in order, if vectors can do them all. */
export function accessesOf(
  shape: LoopShape,
  aliases: Aliases,
  instructions: readonly Instruction[],
): Access[] | undefined {
  const accesses: Access[] = [];
  for (const inst of instructions) {
    const access = accessOf(shape, inst);
    if (!access) return undefined;
    accesses.push(access);
  }
  for (const access of accesses) access.guard = guardOf(shape, aliases, access, accesses);
  formGroups(accesses);
  mergeStores(aliases, accesses);
  // The masked intrinsics take pointers, not references.
  if (accesses.some(({ guard, inst }) => guard === 'masked' && isTraced(shape.body, shape.body.arg(inst, 0))))
    return undefined;
  const isPossible = ({ guard, movement, isStore }: Access): boolean =>
    movement === 'dense' || (guard === undefined && !(isStore && movement === 'scattered'));
  return accesses.every(isPossible) ? accesses : undefined;
}

/** Whether an interleaved load reads past the last thing that its turns would. The turn after them reads further. */
export function readsAhead({ movement, group, stride, size }: Access): boolean {
  return movement === 'interleaved' && group[group.length - 1].offset + size < group[0].offset + stride;
}

/** The access at whose place in the loop this one is done: interleaved stores wait for the last of them. */
export function leaderOf(access: Access, all: readonly Access[]): Access {
  const waits = access.isStore && access.movement === 'interleaved';
  return waits ? (all.findLast((each) => access.group.includes(each)) as Access) : access;
}
