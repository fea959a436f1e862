/**
 * System V AMD64 ABI, section 3.2.2: an over-aligned stack argument is aligned in memory, and `va_arg` finds it by
 * that. Aligning the stack takes a frame pointer, which a frame that the runtime looks at cannot have. Such a function
 * leaves the call to a small C function.
 */
import { type Body, Emitter, ENTRY, type Instruction, Op, Types } from '@muster/core-ir';
import { memberOf } from './reinterpret.js';

/** Whether the runtime may look at the frame during a call, or resume it afterwards. */
export function isOpen(body: Body, call: Instruction): boolean {
  return body.keptCount(call) > 0 || body.edgeCount(call) > 0;
}

export function canRealign(body: Body): boolean {
  const needsFixedFrame = (inst: Instruction): boolean =>
    body.op(inst) === Op.CALL ||
    body.op(inst) === Op.SWITCHSTACK ||
    (body.op(inst) === Op.CCALL && isOpen(body, inst));
  return body.owner.convention === 'c' && !body.instructionsIn(body.blocks()).some(needsFixedFrame);
}

/** Makes a call give its callee and arguments, in memory, to a new function that passes them on. */
export function callThroughThunk(emit: Emitter, call: Instruction): void {
  const { body } = emit;
  const { module, types } = body;
  const operands = body.args(call, 0, body.operandCount(call));
  const record = types.struct(operands.map((value) => body.type(value)));
  const original = body.typeArgument(call);
  const { results, resultExtend, memberwise } = types.info(original);
  const signature = types.signature([Types.ptr], results, { resultExtend, memberwise });
  const thunk = module.addFunction(module.unusedName('muster.aligned_call'), signature, 'c', {
    linkage: 'internal',
  });
  thunk.attributes = { cpu: body.owner.attributes.cpu, features: body.owner.attributes.features };

  const inner = new Emitter(module.define(thunk));
  const given = inner.load(record, inner.body.params(ENTRY)[0]);
  const [callee, ...args] = operands.map((_, index) => memberOf(inner, given, index));
  inner.ret(...inner.body.results(inner.callValue(Op.CCALL, original, callee, args)));

  const slot = emit.slot(module.layout.size(record), module.layout.align(record));
  emit.store(slot, emit.variadic(Op.BUILD, [record], operands));
  body.setArgs(call, [body.address(thunk), slot, ...body.args(call, operands.length)]);
  body.setTypeArgument(call, signature);
  body.setFlags(call, 0);
}
