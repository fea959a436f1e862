import {
  type Body,
  byOpcode,
  type Edge,
  type Emitter,
  Flag,
  Op,
  type Opcode,
  type Type,
  type Value,
} from '@muster/core-ir';
import { intrinsicName, selectedExtremum } from '../analysis/extrema.js';
import type { LoopShape } from '../loops/loop-shape.js';

/** How a loop gathers a result. Each lane can gather its own, since the order makes no difference. */
interface Gathering {
  /** After `muster.vector.reduce.`. */
  readonly name: string;
  /** The operation that joins two results; without one, the intrinsic `muster.` and the name. */
  readonly op?: Opcode;
  /** What changes no result. Without one, a result may be gathered twice. */
  readonly identity?: number;
  /** For a result that is only ever set, and always to this. */
  readonly setTo?: Value;
}

const SUM: Gathering = { name: 'add', op: Op.ADD, identity: 0 };
const FLOAT_SUM: Gathering = { name: 'fadd', op: Op.FADD, identity: -0 };

const BY_OPCODE = byOpcode<Gathering>({
  ADD: SUM,
  SUB: SUM,
  MUL: { name: 'mul', op: Op.MUL, identity: 1 },
  AND: { name: 'and', op: Op.AND, identity: -1 },
  OR: { name: 'or', op: Op.OR, identity: 0 },
  XOR: { name: 'xor', op: Op.XOR, identity: 0 },
  FADD: FLOAT_SUM,
  FSUB: FLOAT_SUM,
  FMUL: { name: 'fmul', op: Op.FMUL, identity: 1 },
});

const EXTREMA = new Map(
  ['smin', 'smax', 'umin', 'umax'].map((name): [string, Gathering] => [`muster.${name}`, { name }]),
);

export interface Reduction {
  readonly param: Value;
  readonly start: Value;
  readonly next: Value;
  readonly gathering: Gathering;
  /** The parameter and all that is made from it. */
  readonly chain: ReadonlySet<Value>;
}

/** The values in a loop that depend on one of its parameters within a turn. */
function chainFrom(shape: LoopShape, param: Value): Set<Value> {
  const { body, loop } = shape;
  const chain = new Set([param]);
  for (const value of chain) {
    for (const use of body.uses(value)) {
      const user = body.user(use);
      const block = body.op(user) === Op.EDGE ? body.target(user as number as Edge) : body.block(user);
      if (!shape.has(block) || !shape.has(body.block(user))) continue;
      if (body.op(user) !== Op.EDGE) chain.add(user);
      else if (block !== loop.header) chain.add(body.params(block)[body.useIndex(use)]);
    }
  }
  return chain;
}

/** What a link of a chain does to the result so far: `passes` for one that only chooses among its states. */
function stepOf(body: Body, link: Value, chain: ReadonlySet<Value>): Gathering | 'passes' | undefined {
  const op = body.op(link);
  if (op === Op.PARAM) {
    const isInChain = (edge: Edge): boolean => chain.has(body.arg(edge, body.immediate(link)));
    return body.incoming(body.block(link)).every(isInChain) ? 'passes' : undefined;
  }
  const inChain = body.args(link).map((operand) => chain.has(operand));
  if (op === Op.SELECT && !inChain[0]) return inChain[1] && inChain[2] ? 'passes' : undefined;
  const user = body.user(body.firstUse(link));
  if (body.hasOneUse(link) && selectedExtremum(body, user) && body.arg(user, 0) === link) return 'passes';
  const [first, second] = inChain.slice(-2);
  if (first === second || (second && (op === Op.SUB || op === Op.FSUB))) return undefined;
  if (body.types.isFloat(body.type(link)) && !body.hasFlag(link, Flag.REASSOC)) return undefined;
  return BY_OPCODE[op] ?? EXTREMA.get(intrinsicName(body, link) ?? selectedExtremum(body, link) ?? '');
}

export function reductionOf(shape: LoopShape, param: Value): Reduction | undefined {
  const { body, entry } = shape;
  const chain = chainFrom(shape, param);
  const handedOn = body.args(shape.backEdge as Edge);
  const next = handedOn[body.immediate(param)];
  if (!chain.has(next) || handedOn.filter((value) => chain.has(value)).length > 1) return undefined;
  const start = body.arg(entry, body.immediate(param));
  const setTo =
    chain.size === 2 && body.op(next) === Op.SELECT
      ? body.args(next, 1).find((way) => shape.isInvariant(way))
      : undefined;
  if (setTo !== undefined && body.types.isInt(body.type(param)) && body.arg(next, 0) !== param)
    return { param, start, next, gathering: { name: 'or', setTo }, chain };
  const steps = new Set([...chain].slice(1).map((link) => stepOf(body, link, chain)));
  steps.delete('passes');
  const [gathering] = steps;
  if (steps.size !== 1 || typeof gathering !== 'object') return undefined;
  return { param, start, next, gathering, chain };
}

/** The lanes with which a vector loop starts, given the result so far. */
export function firstLanes(
  emit: Emitter,
  { gathering: { identity } }: Reduction,
  type: Type,
  soFar: Value,
): Value {
  const { body } = emit;
  if (identity === undefined) return emit.splat(type, soFar);
  return body.types.isFloat(body.type(soFar))
    ? body.floatConstant(type, identity)
    : body.constant(type, identity);
}

/** Joins the lanes with which a vector loop ends to the result from before it. */
export function gathered(emit: Emitter, reduction: Reduction, lanes: Value, soFar: Value): Value {
  const { body } = emit;
  const { name, op, setTo } = reduction.gathering;
  if (setTo !== undefined) {
    const changed = emit.compare(Op.NE, lanes, emit.splat(body.type(lanes), soFar));
    return emit.select(emit.intrinsic(`muster.vector.reduce.${name}`, changed), setTo, soFar);
  }
  if (op !== Op.FADD && op !== Op.FMUL) {
    const reduced = emit.intrinsic(`muster.vector.reduce.${name}`, lanes);
    return op === undefined ? reduced : emit.binary(op, soFar, reduced);
  }
  // The intrinsics for floats keep the lanes' order, and so would go one lane at a time.
  const length = body.types.memberCount(body.type(lanes)) / 2;
  if (length === 1) return emit.binary(op, soFar, emit.binary(op, emit.lane(lanes, 0), emit.lane(lanes, 1)));
  const half = (first: number): Value =>
    emit.shuffle(
      lanes,
      lanes,
      Array.from({ length }, (_, index) => first + index),
    );
  return gathered(emit, reduction, emit.binary(op, half(0), half(length)), soFar);
}
