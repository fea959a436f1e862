/**
 * What a back end may rely on in legalised IR, besides a sound graph: every value has a legal type; only opcodes that a
 * machine can have are left; and a block has either one edge, or edges without arguments to blocks that have no other
 * way in.
 */
import {
  type Block,
  type Body,
  Diagnostics,
  describeType,
  type Instruction,
  isShift,
  OPCODES,
  Op,
  type Opcode,
  Types,
  type Value,
} from '@muster/core-ir';
import { type Form, verifyBody } from '@muster/core-ir/internal';
import type { Legality } from './legality.js';

interface Subject {
  readonly body: Body;
  readonly legality: Legality;
}

type Check = (subject: Subject, inst: Instruction) => string | undefined;

const ANY: Check = () => undefined;
const REPLACED: readonly Opcode[] = [Op.FREEZE, Op.REFCAST, Op.PTRCAST];

function unless(holds: boolean, problem: string): string | undefined {
  return holds ? undefined : problem;
}

const arithmetic: Check = ({ body }, inst) => {
  const operands = body.args(inst, 0, isShift(body.op(inst)) ? 1 : 2);
  return unless(
    operands.every((value) => body.type(value) === body.type(inst)),
    'has an operand of another type than its result',
  );
};

const onCondition: Check = ({ body }, inst) =>
  unless(body.type(body.arg(inst, 0)) === Types.i32, 'needs an int<32> condition');

const onAddress: Check = ({ body, legality }, inst) =>
  unless(body.type(body.arg(inst, 0)) === legality.word, 'needs a word as its address');

/** A form without a row must be gone. */
const CHECKS: Partial<Record<Form, Check>> = {
  unary: ANY,
  binary: arithmetic,
  compare: ({ body }, inst) =>
    unless(
      body.type(inst) === Types.i32 && body.type(body.arg(inst, 0)) === body.type(body.arg(inst, 1)),
      'must give an int<32> for two operands of one type',
    ),
  convert: ANY,
  select: (subject, inst) =>
    onCondition(subject, inst) ??
    unless(
      subject.body.args(inst, 1).every((value) => subject.body.type(value) === subject.body.type(inst)),
      'has a choice of another type than its result',
    ),
  branch: ANY,
  branch2: onCondition,
  call: ANY,
  ccall: ANY,
  return: ANY,
  nullary: ANY,
  load: onAddress,
  store: onAddress,
  cmpxchg: onAddress,
  atomicRmw: onAddress,
  fence: ANY,
  extractValue: ({ body }, inst) =>
    unless(body.type(body.arg(inst, 0)) === Types.f64, 'can take only a half of a double'),
  intrinsic: ANY,
  slot: ANY,
  fixed: ANY,
  machine: ANY,
};

const hasLegalValues: Check = ({ body, legality }, inst) => {
  const params = body.first(body.block(inst)) === inst ? body.params(body.block(inst)) : [];
  const illegal = [...params, ...body.args(inst), ...body.results(inst)].find(
    (value: Value) => !legality.isLegal(body.type(value)),
  );
  return illegal === undefined
    ? undefined
    : `meets a ${describeType(body.types, body.type(illegal))}, which is no legal type`;
};

const hasSeparateEdges: Check = ({ body }, inst) => {
  const isAlone = (target: Block): boolean =>
    body.params(target).length === 0 &&
    body.incoming(target).every((edge) => body.block(edge) === body.block(inst));
  return unless(
    body.edgeCount(inst) < 2 || body.edges(inst).every((edge) => isAlone(body.target(edge))),
    'has a critical edge',
  );
};

function problemWith(subject: Subject, inst: Instruction): string | undefined {
  const op = subject.body.op(inst);
  const check = REPLACED.includes(op) ? undefined : CHECKS[OPCODES[op].form];
  if (!check) return 'should have been replaced';
  return [hasLegalValues, check, hasSeparateEdges].map((each) => each(subject, inst)).find(Boolean);
}

/** `further` gives what else is wrong with an instruction. */
export function verifyLegal(
  body: Body,
  legality: Legality,
  further?: (inst: Instruction) => string | undefined,
): void {
  const found = new Diagnostics(body.module.sources);
  verifyBody(body, found, (_body, inst) => problemWith({ body, legality }, inst) ?? further?.(inst));
  if (found.errorCount > 0)
    throw new Error(`legalising left @${body.owner.name} invalid: ${found.all[0].message}`);
}
