/**
 * What selection may rely on in legalised IR, besides a sound graph: every value fits a register; only opcodes that a
 * rule can match are left; calls, returns and parameters have just the registers of their plans; and a block has either
 * one edge, or edges without arguments to blocks that have no other way in.
 */
import {
  type Block,
  type Body,
  Diagnostics,
  describeType,
  ENTRY,
  type Instruction,
  isShift,
  NONE,
  OPCODES,
  Op,
  type Opcode,
  Types,
  type Value,
} from '@muster/core-ir';
import { type Form, verifyBody } from '@muster/core-ir/internal';
import type { FunctionPlan } from '../abi/place-arguments.js';
import type { Legality } from './legality.js';

interface Subject {
  readonly body: Body;
  readonly plan: FunctionPlan;
  readonly legality: Legality;
}

type Check = (subject: Subject, inst: Instruction) => string | undefined;

const ANY: Check = () => undefined;
const REPLACED: readonly Opcode[] = [Op.FREEZE, Op.REFCAST, Op.PTRCAST, Op.STACKALLOC, Op.VASTART];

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

const call: Check = ({ body, plan }, inst) => {
  const placed = plan.calls.get(inst);
  if (!placed) return 'has no plan';
  if (placed.arguments.length !== body.operandCount(inst) - 1) return 'has other arguments than its plan';
  return unless(
    body.op(inst) === Op.TAILCALL || placed.results.length === body.resultCount(inst),
    'has other results than its plan',
  );
};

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
  call,
  ccall: call,
  return: ({ body, plan }, inst) =>
    unless(body.argCount(inst) === plan.results.length, 'has other results than its plan'),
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
    : `meets a ${describeType(body.types, body.type(illegal))}, which no register holds`;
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

/** All calls of a function share one area for their stack arguments. */
const keepsArguments: Check = ({ body, plan }, inst) => {
  if (body.op(inst) !== Op.STORE || body.op(body.arg(inst, 0)) !== Op.OUTGOING) return undefined;
  let next = body.next(inst);
  while (next !== NONE && !plan.calls.has(next)) next = body.next(next);
  const offset = body.immediate(body.arg(inst, 0));
  return unless(
    next === NONE || offset < (plan.calls.get(next)?.stackBytes ?? 0),
    'stores an argument that the next call does not take',
  );
};

function problemWith(subject: Subject, inst: Instruction): string | undefined {
  const { body, plan } = subject;
  const op = body.op(inst);
  const check = REPLACED.includes(op) ? undefined : CHECKS[OPCODES[op].form];
  if (!check) return 'should have been replaced';
  if (inst === body.first(ENTRY) && body.params(ENTRY).length !== plan.parameters.length)
    return 'follows other parameters than the plan has';
  return [hasLegalValues, check, hasSeparateEdges, keepsArguments]
    .map((each) => each(subject, inst))
    .find(Boolean);
}

export function verifyLegal(body: Body, plan: FunctionPlan, legality: Legality): void {
  const found = new Diagnostics(body.module.sources);
  verifyBody(body, found, (_body, inst) => problemWith({ body, plan, legality }, inst));
  if (found.errorCount > 0)
    throw new Error(`legalising left @${body.owner.name} invalid: ${found.all[0].message}`);
}
