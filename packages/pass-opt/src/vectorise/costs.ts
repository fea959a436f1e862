import {
  type Body,
  isDivision,
  OPCODES,
  Op,
  type Type,
  Types,
  type Value,
  type VectorCosts,
} from '@muster/core-ir';
import { instructionCost } from '../analysis/code-size.js';
import { intrinsicName, selectedExtremum } from '../analysis/extrema.js';
import { constantBackEdges } from '../loops/induction.js';
import type { Access } from './accesses.js';
import { narrowedInduction, type Plan } from './plan.js';

/** Vectors must save at least this share of a turn's instructions. */
const LEAST_SAVING = 0.25;
/** Taking a lane out of a vector, or putting one in. */
const LANE_MOVE = 1.5;
const MAX_REGISTERS_IN_VALUE = 4;
/** The rest are left for invariants and temporaries. */
const REGISTER_SHARE = 0.75;
/** A division by a constant is a multiplication and about this much more. */
const DIVISION_EXTRA = 4;
/** A loop of unknown length is taken to have this many turns, over which its checks are spread. */
const USUAL_TURNS = 64;
const CHECK_COST = 5;
const GATHERING_COST = 6;

function laneTypeOf(body: Body, value: Value): Type {
  const op = body.op(value);
  if (op === Op.STORE) return body.typeArgument(value);
  return OPCODES[op].form === 'compare' ? body.type(body.arg(value, 0)) : body.type(value);
}

/** The widest lanes that computing a value involves. */
function widestOf(plan: Plan, value: Value): number {
  const { body } = plan.shape;
  const isConversion = OPCODES[body.op(value)].form === 'convert' && !narrowedInduction(plan, value);
  const source = isConversion ? body.types.bits(body.type(body.arg(value, 0))) : 0;
  return Math.max(body.types.bits(laneTypeOf(body, value)), source, 8);
}

/** Instructions for each register; nothing if the lanes must be done one by one. */
function registerCost(plan: Plan, costs: VectorCosts, value: Value): number | undefined {
  const { body } = plan.shape;
  const op = body.op(value);
  const lane = laneTypeOf(body, value);
  if (narrowedInduction(plan, value) || lane === Types.i1) return 1;
  if (plan.recurrences.some(({ param }) => param === value))
    return costs.cost('SHUFFLEVECTOR', lane, lane, false);
  if (op === Op.PARAM) {
    const isMerge = body.block(value) !== plan.shape.loop.header;
    return isMerge
      ? (body.incoming(body.block(value)).length - 1) * (costs.cost('SELECT', lane, lane, false) ?? 1)
      : 0;
  }
  if (isDivision(op)) {
    const high = costs.cost(
      OPCODES[op].signed ? 'SMUL_HIGH' : 'UMUL_HIGH',
      lane === Types.i8 ? Types.i16 : lane,
      lane,
      true,
    );
    return high === undefined ? undefined : high + DIVISION_EXTRA;
  }
  const operand = op === Op.SELECT ? lane : body.type(body.arg(value, 0));
  const name = intrinsicName(body, value) ?? selectedExtremum(body, value) ?? OPCODES[op].name;
  return costs.cost(name, operand, lane, plan.shape.isInvariant(body.arg(value, body.argCount(value) - 1)));
}

/** In instructions for each turn. */
function accessCost({ movement, guard, isStore, type, size, stride }: Access, costs: VectorCosts): number {
  const share = (8 * size) / costs.registerBits;
  const cost = (name: string): number => costs.cost(name, type, type, false) ?? Number.POSITIVE_INFINITY;
  if (guard === 'masked') return share * cost(`muster.masked.${isStore ? 'store' : 'load'}`);
  if (guard === 'merged') return (share * (1 + cost('SELECT'))) / 2;
  if (guard === 'blended') return share * (2 + cost('SELECT'));
  if (movement === 'scattered') return LANE_MOVE + Number(Number.isNaN(stride));
  if (movement === 'uniform') return share * 2;
  return share * (1 + (movement === 'dense' ? 0 : cost('SHUFFLEVECTOR') * Math.abs(stride / size)));
}

function scalarCost({ shape }: Plan, value: Value): number {
  const { body } = shape;
  const op = body.op(value);
  const isFree =
    op === Op.PARAM || ((op === Op.ZEXT || op === Op.SEXT) && body.op(body.arg(value, 0)) === Op.LOAD);
  const cost = isFree ? 0 : instructionCost(body, value) + (isDivision(op) ? DIVISION_EXTRA : 0);
  return shape.runsEachTurn(body.block(value)) ? cost : cost / 2;
}

function isProfitable(plan: Plan, costs: VectorCosts, lanes: number, turns: number): boolean {
  const { body, loop } = plan.shape;
  const accesses = new Map(plan.accesses.map((access) => [access.inst, access]));
  const once = plan.dependences.conflicts.length * CHECK_COST + plan.reductions.length * GATHERING_COST;
  let [scalar, vector] = [loop.blocks.length, once / turns + 1 / lanes];
  for (const value of plan.work) {
    const access = accesses.get(value);
    const forRegister = access ? undefined : registerCost(plan, costs, value);
    const share = Math.max(widestOf(plan, value) / costs.registerBits, 1 / lanes);
    scalar += scalarCost(plan, value);
    if (access) vector += accessCost(access, costs);
    else if (forRegister !== undefined) vector += forRegister * share;
    else vector += 1 + scalarCost(plan, value) + LANE_MOVE * (body.argCount(value) + 1);
  }
  return vector <= scalar * (1 - LEAST_SAVING);
}

/** The most bits of one turn's values that are alive at once. A load that is used next needs no register. */
function liveBits(plan: Plan): number {
  const { body } = plan.shape;
  const live = new Set(plan.reductions.map(({ next }) => next));
  const isWork = new Set(plan.work);
  let most = 0;
  for (const value of plan.work.toReversed()) {
    if (body.op(value) !== Op.LOAD)
      most = Math.max(
        most,
        [...live].reduce((sum, each) => sum + widestOf(plan, each), 0),
      );
    if (body.op(value) !== Op.PARAM) live.delete(value);
    for (const operand of body.args(value)) if (isWork.has(operand)) live.add(operand);
  }
  return most;
}

/** The lanes of each vector loop, most first; none if vectors would not pay. */
export function chooseLanes(plan: Plan, costs: VectorCosts): number[] {
  const backEdges = constantBackEdges(plan.shape, plan.counter);
  const widest = Math.max(...plan.work.map((value) => widestOf(plan, value)));
  const narrowest = Math.min(widest, ...plan.accesses.map(({ size }) => 8 * size));
  const most = (MAX_REGISTERS_IN_VALUE * costs.registerBits) / widest;
  let lanes = Math.min(costs.registerBits / narrowest, most);
  // More registers to a value do the work of unrolling, and give a sum several accumulators.
  const room = REGISTER_SHARE * costs.registers * costs.registerBits;
  const isSmall =
    plan.work.length <= 24 &&
    plan.accesses.every(({ movement }) => movement === 'dense' || movement === 'uniform');
  const live = liveBits(plan);
  while (isSmall && lanes < most && 2 * lanes * live <= room) lanes *= 2;
  while (lanes > Math.min(plan.dependences.maxLanes, (backEdges ?? Number.POSITIVE_INFINITY) + 1)) lanes /= 2;
  if (lanes < 2 || !isProfitable(plan, costs, lanes, (backEdges ?? USUAL_TURNS) + 1)) return [];
  const fewer = Math.max(lanes / 4, costs.registerBits / 2 / widest, 2);
  return lanes >= 8 && fewer < lanes ? [lanes, fewer] : [lanes];
}
