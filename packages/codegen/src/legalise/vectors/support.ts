import {
  type Body,
  byOpcode,
  constantMember,
  type Emitter,
  type Instruction,
  OPCODES,
  Op,
  splatOf,
  type Type,
  Types,
  type Value,
} from '@muster/core-ir';
import { lanesFit, nextPowerOfTwo } from '@muster/core-ir/internal';
import type { LaneOperation } from '../../target/vector-unit.js';
import type { Legality } from '../legality.js';

export const MIN_REGISTER_BITS = 128;

export function laneBits({ types }: Body, type: Type): number {
  return types.bits(types.lane(type));
}

export function totalBits(body: Body, vector: Type): number {
  return laneBits(body, vector) * body.types.memberCount(vector);
}

export function isConditions(body: Body, type: Type): boolean {
  return body.types.lane(type) === Types.i1;
}

export function laneOperation(
  body: Body,
  name: string,
  operands: readonly Value[],
  result: Type,
): LaneOperation {
  return {
    name,
    lane: body.types.lane(body.type(operands[0])),
    resultLane: body.types.lane(result),
    scalar: (index) => splatOf(body, operands[index]),
    fits: (index, bits, isSigned) => lanesFit(body, operands[index], bits, isSigned),
  };
}

export function operationName(body: Body, inst: Instruction): string {
  return body.op(inst) === Op.COMMINST ? body.intrinsic(inst).definition.name : OPCODES[body.op(inst)].name;
}

/** Whether an instruction whose vectors all fit registers can be done in them. */
type Support = (body: Body, inst: Instruction, legality: Legality) => boolean;

const always: Support = () => true;

const byUnit: Support = (body, inst, { can }) => {
  const operation = laneOperation(body, operationName(body, inst), body.args(inst), body.type(inst));
  return operation.lane !== Types.i1 && (can.vectors?.supports(operation) ?? false);
};

const WHOLE_SCALARS: readonly Type[] = [Types.i16, Types.i32, Types.i64, Types.f32, Types.f64];
const MAX_SIGN_BITS = 64;

const bitCast: Support = (body, inst) => {
  const { types } = body;
  const [from, to] = [body.type(body.arg(inst, 0)), body.type(inst)];
  if (isConditions(body, from)) return types.isInt(to) && types.bits(to) <= MAX_SIGN_BITS;
  const isHeld = (type: Type): boolean =>
    types.isVector(type) || types.kind(type) === 'packed' || WHOLE_SCALARS.includes(type);
  return !isConditions(body, to) && isHeld(from) && isHeld(to);
};

function fillsRegisters(body: Body, vector: Type): boolean {
  const bits = totalBits(body, vector);
  return bits >= MIN_REGISTER_BITS && bits === nextPowerOfTwo(bits);
}

export const PARTIAL_SUMS = ['muster.vector.dot', 'muster.vector.distance'];
export const MASKED_ACCESSES = ['muster.masked.load', 'muster.masked.store'];

const intrinsic: Support = (body, inst, legality) => {
  const { definition, types } = body.intrinsic(inst);
  if (definition.lanewise || PARTIAL_SUMS.includes(definition.name))
    return body.resultCount(inst) === 1 && byUnit(body, inst, legality);
  if (!MASKED_ACCESSES.includes(definition.name) || !fillsRegisters(body, types[0])) return false;
  const operation = laneOperation(body, definition.name, [body.undefined(types[0])], types[0]);
  return legality.can.vectors?.supports(operation) ?? false;
};

const SUPPORTS = byOpcode<Support>({
  AND: always,
  OR: always,
  XOR: always,
  FREEZE: always,
  SELECT: always,
  SEXT: always,
  ZEXT: (body, inst) => !isConditions(body, body.type(body.arg(inst, 0))),
  TRUNC: (body, inst) => !isConditions(body, body.type(inst)),
  BITCAST: bitCast,
  SHUFFLEVECTOR: (body, inst) => body.isConstant(body.arg(inst, 2)),
  COMMINST: intrinsic,
});

/** Whether an operation on vectors is left for `packVectors`, instead of being expanded. */
export function staysInRegisters(body: Body, inst: Instruction, legality: Legality): boolean {
  const op = body.op(inst);
  const values = [...body.args(inst, 0, op === Op.SHUFFLEVECTOR ? 2 : undefined), ...body.results(inst)];
  const vectors = values.map((value) => body.type(value)).filter((type) => body.types.isVector(type));
  if (vectors.length === 0 || !vectors.every((type) => legality.isPackable(type))) return false;
  return (SUPPORTS[op] ?? byUnit)(body, inst, legality);
}

/** A lane of a vector; a scalar stands for itself in every lane. */
export function laneOf(emit: Emitter, value: Value, index: number): Value {
  const { body } = emit;
  if (!body.types.isVector(body.type(value))) return value;
  if (body.isConstant(value)) return constantMember(body, value, index);
  if (body.op(value) === Op.BUILD) return body.arg(value, index);
  return emit.lane(value, index);
}
