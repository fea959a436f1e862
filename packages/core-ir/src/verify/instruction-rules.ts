import type { Body } from '../ir/body.js';
import { Flag, failureOrderOf, type MemoryOrder, orderOf } from '../ir/flags.js';
import type { Edge, Instruction, Value } from '../ir/ids.js';
import type { ImmediateRange } from '../ir/intrinsic.js';
import type { Form } from '../ir/opcode-table.js';
import { byOpcode, OPCODES, Op } from '../ir/opcodes.js';

/** Says what is wrong with an instruction, apart from its types, as words that follow its name. */
type Rule = (body: Body, inst: Instruction) => string | undefined;

const LOAD_ORDERS: readonly MemoryOrder[] = ['RELAXED', 'CONSUME', 'ACQUIRE', 'SEQ_CST'];
const UPDATE_ORDERS: readonly MemoryOrder[] = [...LOAD_ORDERS, 'RELEASE', 'ACQ_REL'];
const NAMED_FLAGS = Object.values(Flag).reduce((all, flag) => all | flag, 0);

function ordered(allowed: readonly MemoryOrder[], orderIn: typeof orderOf = orderOf): Rule {
  return (body, inst) => {
    const order = orderIn(body.flags(inst));
    return allowed.includes(order) ? undefined : `cannot be ${order}; choose from ${allowed.join(', ')}`;
  };
}

const onlyInC: Rule = (body) => (body.owner.convention === 'c' ? undefined : 'is only for C functions');

const distinctConstantCases: Rule = (body, inst) => {
  const cases = body.args(inst, 1);
  if (!cases.every((value) => body.isConstant(value))) return 'needs constants as its cases';
  return new Set(cases).size === cases.length ? undefined : 'has two cases with the same value';
};

function immediateProblem(body: Body, value: Value, range: ImmediateRange): string | undefined {
  const isRange = 'min' in range;
  const allowed = isRange ? `from ${range.min} to ${range.max}` : `one of ${range.join(', ')}`;
  if (body.op(value) !== Op.CONST) return `a constant, ${allowed}`;
  const given = Number(body.signedValue(value));
  const fits = isRange ? given >= range.min && given <= range.max : range.includes(given);
  return fits ? undefined : `${allowed}, not ${given}`;
}

const immediatesInRange: Rule = (body, inst) => {
  for (const [index, range] of body.intrinsic(inst).definition.immediates?.entries() ?? []) {
    const isGiven = range !== undefined && index < body.operandCount(inst);
    const problem = isGiven ? immediateProblem(body, body.arg(inst, index), range) : undefined;
    if (problem) return `needs operand ${index + 1} to be ${problem}`;
  }
  return undefined;
};

const updateOrder = ordered(UPDATE_ORDERS);
const failureOrder = ordered(LOAD_ORDERS, failureOrderOf);

const RULES = byOpcode<Rule>({
  LOAD: ordered(['NOT_ATOMIC', ...LOAD_ORDERS]),
  STORE: ordered(['NOT_ATOMIC', 'RELAXED', 'RELEASE', 'SEQ_CST']),
  CMPXCHG: (body, inst) => updateOrder(body, inst) ?? failureOrder(body, inst),
  ATOMICRMW: updateOrder,
  FENCE: updateOrder,
  COMMINST: immediatesInRange,
  SWITCH: distinctConstantCases,
  STACKALLOC: onlyInC,
  STACKRESTORE: onlyInC,
  VASTART: (body) =>
    body.types.info(body.owner.signature).fixedCount < 0 ? 'needs a variadic function' : undefined,
});

const EDGE_COUNTS: Partial<Record<Form, (body: Body, inst: Instruction, count: number) => boolean>> = {
  branch: (_body, _inst, count) => count === 1,
  branch2: (_body, _inst, count) => count === 2,
  wpbranch: (_body, _inst, count) => count === 2,
  watchpoint: (_body, _inst, count) => count === 2 || count === 3,
  switch: (body, inst, count) => count === body.argCount(inst),
  machine: () => true,
};

function edgeProblem(body: Body, inst: Instruction): string | undefined {
  const { form, catchable } = OPCODES[body.op(inst)];
  const count = body.edgeCount(inst);
  const isRight = EDGE_COUNTS[form];
  if (isRight) return isRight(body, inst, count) ? undefined : `cannot have ${count} destinations`;
  return count === 0 || (count === 2 && catchable) ? undefined : 'cannot have an EXC clause';
}

export function instructionProblem(body: Body, inst: Instruction): string | undefined {
  const info = OPCODES[body.op(inst)];
  const stray = body.flags(inst) & NAMED_FLAGS & ~info.flags;
  if (stray !== 0) return `cannot be ${Object.entries(Flag).find(([, flag]) => flag & stray)?.[0]}`;
  if (body.keptCount(inst) > 0 && !info.keeps) return 'cannot have a KEEPALIVE clause';
  return edgeProblem(body, inst) ?? RULES[info.code]?.(body, inst);
}

/** The index of the one edge along which a block's last instruction has its results. */
export function normalEdgeIndex(body: Body, inst: Instruction): number {
  return body.op(inst) === Op.WATCHPOINT ? 1 : 0;
}

export function isExceptionalEdge(body: Body, edge: Edge): boolean {
  const inst = body.last(body.block(edge));
  const canFail = OPCODES[body.op(inst)].catchable || body.op(inst) === Op.WATCHPOINT;
  return canFail && body.edgeIndex(edge) > normalEdgeIndex(body, inst);
}
