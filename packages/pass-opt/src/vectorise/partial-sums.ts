import { type Body, type Edge, type Emitter, isComparison, NONE, Op, type Value } from '@muster/core-ir';
import { range } from '@muster/core-ir/internal';
import { intrinsicName } from '../analysis/extrema.js';
import { asNarrow, laneBits } from './narrowing.js';
import { conditionCounted, type Idiom } from './vector-idioms.js';

const MAX_SUMS = 64;
const LEAST_BITS = 128;

/** Whether all that ever comes of a vector is the total of its lanes, so that it does not matter which lane has what. */
function isOnlyTotalled(body: Body, first: Value): boolean {
  const sums = new Set([first]);
  for (const sum of sums) {
    if (sums.size > MAX_SUMS) return false;
    for (const use of body.uses(sum)) {
      const user = body.user(use);
      if (body.op(user) === Op.ADD) sums.add(user);
      else if (body.op(user) === Op.EDGE)
        sums.add(body.params(body.target(user as number as Edge))[body.useIndex(use)]);
      else if (intrinsicName(body, user) !== 'muster.vector.reduce.add') return false;
    }
  }
  return true;
}

/** The two vectors of bytes whose distances a term is. Any other bytes are their own distances from zero. */
function byteOperands(emit: Emitter, term: Value): Value[] | undefined {
  const { body } = emit;
  const counted = conditionCounted(body, term);
  const isOfBytes = isComparison(body.op(counted)) && laneBits(body, body.arg(counted, 0)) === 8;
  const [bytes] = counted === NONE || isOfBytes ? (asNarrow(emit, [term], 8, false) ?? []) : [];
  if (bytes === undefined) return undefined;
  const [greatest, least] = body.op(bytes) === Op.SUB ? body.args(bytes) : [NONE, NONE];
  const isDistance =
    intrinsicName(body, greatest) === 'muster.umax' &&
    intrinsicName(body, least) === 'muster.umin' &&
    `${body.args(greatest)}` === `${body.args(least)}`;
  return isDistance ? body.args(greatest) : [bytes, emit.like(bytes, 0)];
}

function wordOperands(emit: Emitter, term: Value): Value[] | undefined {
  const { body } = emit;
  if (body.op(term) === Op.MUL) return asNarrow(emit, body.args(term), 16, true);
  return body.op(term) === Op.SEXT ? asNarrow(emit, [term, emit.like(term, 1)], 16, true) : undefined;
}

/** Fewer lanes with the same total as a term's. */
function gatheredTerm(emit: Emitter, term: Value): Value | undefined {
  const { body } = emit;
  const { types } = body;
  const [length, bits] = [types.memberCount(body.type(term)), laneBits(body, term)];
  const bytes = 8 * length >= LEAST_BITS ? byteOperands(emit, term) : undefined;
  // Each distance fits the lowest 16 of its 64 bits, so any narrower lanes that it is cut into have the same total.
  if (bytes)
    return emit.convert(
      Op.BITCAST,
      types.vector(types.int(bits), (8 * length) / bits),
      emit.intrinsic('muster.vector.distance', ...bytes),
    );
  const words = bits === 32 && 16 * length >= LEAST_BITS ? wordOperands(emit, term) : undefined;
  return words && emit.intrinsic('muster.vector.dot', ...words);
}

/** A term of a sum that is only ever totalled may add neighbouring lanes up while they are still narrow. */
export const partialSumIdiom: Idiom = (emit, sum) => {
  const { body } = emit;
  const length = body.types.memberCount(body.type(sum));
  if (
    ![16, 32, 64].includes(laneBits(body, sum)) ||
    (length & (length - 1)) !== 0 ||
    !isOnlyTotalled(body, sum)
  )
    return undefined;
  const terms = body.args(sum).map((term) => {
    const fewer = body.isConstant(term) ? undefined : gatheredTerm(emit, term);
    if (fewer === undefined) return term;
    const count = body.types.memberCount(body.type(fewer));
    return emit.shuffle(
      fewer,
      emit.like(fewer, 0),
      range(length).map((lane) => (lane < count ? lane : count + (lane % count))),
    );
  });
  return `${terms}` === `${body.args(sum)}` ? undefined : emit.add(terms[0], terms[1]);
};
