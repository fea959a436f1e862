/** Calls, returns and parameters have just the registers of their plans, and nothing is left that needs a convention. */
import { type Body, ENTRY, type Instruction, isCall, NONE, Op } from '@muster/core-ir';
import type { FunctionPlan } from './place-arguments.js';

function problemWithCall(body: Body, plan: FunctionPlan, call: Instruction): string | undefined {
  const placed = plan.calls.get(call);
  if (!placed) return 'has no plan';
  if (placed.arguments.length !== body.operandCount(call) - 1) return 'has other arguments than its plan';
  const hasResults = body.op(call) === Op.TAILCALL || placed.results.length === body.resultCount(call);
  return hasResults ? undefined : 'has other results than its plan';
}

/** All calls of a function share one area for their stack arguments. */
function isStrayArgument(body: Body, plan: FunctionPlan, store: Instruction): boolean {
  if (body.op(body.arg(store, 0)) !== Op.OUTGOING) return false;
  let next = body.next(store);
  while (next !== NONE && !plan.calls.has(next)) next = body.next(next);
  return next !== NONE && body.immediate(body.arg(store, 0)) >= (plan.calls.get(next)?.stackBytes ?? 0);
}

export function problemWithPlan(body: Body, plan: FunctionPlan, inst: Instruction): string | undefined {
  const op = body.op(inst);
  if (inst === body.first(ENTRY) && body.params(ENTRY).length !== plan.parameters.length)
    return 'follows other parameters than the plan has';
  if (op === Op.STACKALLOC || op === Op.VASTART) return 'should have been replaced';
  if (op === Op.RET && body.argCount(inst) !== plan.results.length) return 'has other results than its plan';
  if (op === Op.STORE && isStrayArgument(body, plan, inst))
    return 'stores an argument that the next call does not take';
  return isCall(op) ? problemWithCall(body, plan, inst) : undefined;
}
