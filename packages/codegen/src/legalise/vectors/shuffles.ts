import { constantMember, type Instruction, NONE, Op, splatOf, type Type, type Value } from '@muster/core-ir';
import { range } from '@muster/core-ir/internal';
import type { Held, Pieces } from './pieces.js';
import { isConditions } from './support.js';

/** Where a lane of the result comes from. */
interface Source {
  readonly register: Value;
  readonly index: number;
}

/** Merges the registers that the lanes come from, two at a time. */
function gather(p: Pieces, lane: Type, sources: readonly (Source | undefined)[], type: Type): Value {
  const registers = [...new Set(sources.flatMap((source) => source?.register ?? []))];
  const [first = p.body.constant(type, 0), second = first, ...more] = registers;
  const indexIn = (source: Source | undefined, register: Value, base: number): number =>
    source?.register === register ? base + source.index : -1;
  let taken = sources.map((source) =>
    source?.register === first ? source.index : indexIn(source, second, sources.length),
  );
  let merged = p.machine.shuffle(lane, first, second, taken);
  for (const register of more) {
    taken = sources.map((source, place) =>
      taken[place] >= 0 ? place : indexIn(source, register, sources.length),
    );
    merged = p.machine.shuffle(lane, merged, register, taken);
  }
  return merged;
}

/** For a shuffle with a constant mask. */
export function packShuffle(p: Pieces, inst: Instruction): Held {
  const { body } = p;
  const [left, right, mask] = body.args(inst);
  const length = body.types.memberCount(body.type(inst));
  const scalar = splatOf(body, inst);
  if (scalar !== NONE) return p.built(p.laneFor(body.type(inst)), new Array(length).fill(scalar));
  const sourceLength = body.types.memberCount(body.type(left));
  const first = p.of(left);
  const operands = [first, p.of(right, isConditions(body, body.type(right)) ? first.lane : undefined)];
  return p.make(first.lane, length, (start, count, type) => {
    const width = p.bitsOf(type) / p.bitsOf(first.lane);
    // A short result is cut from the operands at its own length, so that one run of lanes needs no shuffle.
    const run = Math.min(first.load === undefined ? width : count, first.length);
    const slices = new Map<number, Value>();
    const sourceOf = (place: number): Source | undefined => {
      const chosen =
        place < count && start + place < length ? constantMember(body, mask, start + place) : NONE;
      if (body.op(chosen) !== Op.CONST) return undefined;
      const given = Number(body.unsignedValue(chosen) % BigInt(2 * sourceLength));
      const operand = Math.floor(given / sourceLength);
      const index = operand * first.length + (given % sourceLength);
      if (body.op(body.arg(inst, operand)) === Op.UNDEF) return undefined;
      const base = index - (index % run);
      const register =
        slices.get(base) ?? p.machine.widen(p.slice(operands[operand], base % first.length, run), type);
      slices.set(base, register);
      return { register, index: index % run };
    };
    return gather(p, first.lane, range(width).map(sourceOf), type);
  });
}
