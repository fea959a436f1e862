import { Flag, type Instruction, Op, orderOf, Types, type Value } from '@muster/core-ir';
import {
  readyState,
  receiveValues,
  type ServiceName,
  StackField,
  StackState,
  sendValues,
} from '@muster/core-ir/internal';
import type { Lowering } from './lowering.js';

/** Counts down before an atomic operation, so that a thread that spins on one lets the others run. */
export function yieldNowAndThen(lowering: Lowering, inst: Instruction): void {
  const { body, emit } = lowering;
  if (!lowering.hasThreads || orderOf(body.flags(inst)) === 'NOT_ATOMIC') return;
  const fuel = emit.withConstant(Op.SUB, lowering.readState('fuel', Types.i32), 1);
  lowering.writeState('fuel', fuel);
  lowering.guard(emit.compare(Op.SLT, fuel, emit.like(fuel, 0)), (rest) => {
    lowering.callService('yield', [], []);
    emit.jump(rest);
  });
}

function withFlags(lowering: Lowering, inst: Instruction, service: ServiceName): void {
  lowering.becomeService(inst, service, [lowering.body.constant(Types.i32, lowering.body.flags(inst))]);
}

export function lowerNewThread(lowering: Lowering, inst: Instruction): void {
  withFlags(lowering, inst, 'new_thread');
}

/** A plain swap is inline. One comparison shows that the target is alive, idle, and waits for these types. */
export function lowerSwapStack(lowering: Lowering, inst: Instruction): void {
  const { body, emit, word } = lowering;
  if (body.hasFlag(inst, Flag.KILL_OLD | Flag.THROW_EXC)) {
    withFlags(lowering, inst, 'swap_stack');
    return;
  }
  lowering.requireRuntime(inst);
  const failure = lowering.detachFailure(inst);
  const [target, ...values] = body.args(inst, 0, body.operandCount(inst));
  const results = lowering.resultTypes(inst);
  const record = (stack: Value): Value => emit.convert(Op.PTRCAST, Types.ptr, stack);
  const field = (stack: Value, index: number): Value =>
    emit.offset(emit.convert(Op.PTRCAST, Types.iref, stack), index * body.module.layout.pointerBytes);

  const awaited = emit.word(
    readyState(
      body.types,
      values.map((value) => body.type(value)),
    ),
  );
  lowering.guard(emit.compare(Op.NE, emit.load(word, field(target, StackField.STATE)), awaited), () => {
    lowering.callService('bad_swap', [target], []);
    emit.unreachable();
  });
  const current = lowering.readState('stack', Types.stackref);
  emit.store(field(current, StackField.STATE), emit.word(readyState(body.types, results)));
  emit.store(field(target, StackField.STATE), emit.word(StackState.RUNNING));
  lowering.writeState('stack', target);
  lowering.writeState('stackLimit', emit.load(word, field(target, StackField.LIMIT)));
  sendValues(emit, values);
  const site = emit.instruction(Op.SWITCHSTACK, Types.void, record(current), record(target));
  lowering.takeOverSite(inst, site);
  if (failure) emit.leadTo(site, [emit.split(), failure]);
  body.replace(inst, receiveValues(emit.at(inst), results));
}

type Inline = (lowering: Lowering, operands: readonly Value[]) => Value[];

const INLINE_INSTRUCTIONS: Readonly<Record<string, Inline>> = {
  'uvm.current_stack': (lowering) => [lowering.readState('stack', Types.stackref)],
  'uvm.get_threadlocal': (lowering) => [lowering.readState('threadLocal', Types.ref)],
  'uvm.native.get_cookie': (lowering) => [lowering.readState('cookie', Types.i64)],
  'uvm.set_threadlocal'(lowering, [value]) {
    lowering.writeState('threadLocal', value);
    return [];
  },
};

/** Those for `tagref64` wait until the stack maps are made. */
export function lowerCommonInstruction(lowering: Lowering, inst: Instruction): void {
  const { body } = lowering;
  const { name } = body.intrinsic(inst).definition;
  if (!name.startsWith('uvm.')) return;
  const isPure = name.startsWith('uvm.tr64.') || name === 'uvm.kill_dependency';
  if (!isPure && !(name in INLINE_INSTRUCTIONS)) {
    lowering.becomeService(inst, name as ServiceName);
    return;
  }
  lowering.detachFailure(inst);
  if (!isPure) lowering.requireRuntime(inst);
  if (name in INLINE_INSTRUCTIONS) body.replace(inst, INLINE_INSTRUCTIONS[name](lowering, body.args(inst)));
  else if (name === 'uvm.kill_dependency') body.replace(inst, [body.arg(inst, 0)]);
}
