import {
  ATOMIC_OPERATORS,
  type AtomicOperator,
  describeType,
  type Emitter,
  Flag,
  type Instruction,
  MEMORY_ORDERS,
  Op,
  type Opcode,
  orderFlags,
  orderOf,
  type Type,
  Types,
  type Value,
} from '@muster/core-ir';
import { ALIGN_FLAGS } from '@muster/core-ir/internal';
import type { Expander, Expansion } from './expansion.js';

type Combine = (emit: Emitter, old: Value, operand: Value) => Value;

const applies =
  (op: Opcode): Combine =>
  (emit, old, operand) =>
    emit.binary(op, old, operand);
const keepsIf =
  (op: Opcode): Combine =>
  (emit, old, operand) =>
    emit.select(emit.compare(op, old, operand), old, operand);

const COMBINE: Record<AtomicOperator, Combine> = {
  XCHG: (_emit, _old, operand) => operand,
  ADD: applies(Op.ADD),
  SUB: applies(Op.SUB),
  AND: applies(Op.AND),
  NAND: (emit, old, operand) => emit.not(emit.and(old, operand)),
  OR: applies(Op.OR),
  XOR: applies(Op.XOR),
  MAX: keepsIf(Op.SGT),
  MIN: keepsIf(Op.SLT),
  UMAX: keepsIf(Op.UGT),
  UMIN: keepsIf(Op.ULT),
};

const LIBRARY_WIDTHS = [8, 16, 32, 64, 128];
/** C's `memory_order_seq_cst`. */
const STRONGEST = MEMORY_ORDERS.indexOf('SEQ_CST') - 1;

function combine({ body, emit }: Expander, rmw: Instruction, old: Value): Value {
  return COMBINE[ATOMIC_OPERATORS[body.immediate(rmw)]](emit, old, body.arg(rmw, 1));
}

function compareAndSwapLoop(expander: Expander, rmw: Instruction): Value {
  const { body, emit } = expander;
  const type = body.type(rmw);
  const address = body.arg(rmw, 0);
  const guess = emit.load(type, address, Flag.VOLATILE);
  const done = emit.split();
  const loop = body.addBlock();
  const old = body.addParam(loop, type);
  emit.jump(loop, guess);
  emit.atEnd(loop);
  const swap = emit.variadic(Op.CMPXCHG, [type, Types.i1], [address, old, combine(expander, rmw, old)]);
  body.setTypeArgument(swap, type);
  body.setFlags(swap, body.flags(rmw) | orderFlags('NOT_ATOMIC', 'RELAXED'));
  emit.branchRarely(emit.not(body.result(swap, 1)), [loop, body.result(swap, 0)], done);
  return old;
}

/** The same access on the integer with the float's bits. */
function onBits({ body, emit }: Expander, inst: Instruction, type: Type): Value[] {
  const bits = body.types.int(body.types.bits(type));
  const cast = (value: Value, from: Type, to: Type): Value =>
    body.type(value) === from ? emit.convert(Op.BITCAST, to, value) : value;
  const results = body.results(inst).map((result) => (body.type(result) === type ? bits : body.type(result)));
  const access = emit.variadic(
    body.op(inst),
    results,
    body.args(inst).map((value) => cast(value, type, bits)),
  );
  body.setTypeArgument(access, bits);
  body.setFlags(access, body.flags(inst));
  return body.results(access).map((result) => cast(result, bits, type));
}

/** Right wherever threads change only at the runtime's own calls, or there is only one. */
function plainly(expander: Expander, inst: Instruction, type: Type): Value[] {
  const { body, emit } = expander;
  const op = body.op(inst);
  const [address, expected, desired] = body.args(inst);
  const flags = (body.flags(inst) & ALIGN_FLAGS) | Flag.VOLATILE;
  if (op === Op.STORE) return body.results(emit.store(address, expected, flags));
  const old = emit.load(type, address, flags);
  if (op === Op.LOAD) return [old];
  const isSame = op === Op.CMPXCHG ? emit.compare(Op.EQ, old, expected) : undefined;
  emit.store(address, isSame ? emit.select(isSame, desired, old) : combine(expander, inst, old), flags);
  return isSame ? [old, isSame] : [old];
}

/** On one core, nothing else can run in between. */
function withoutInterrupts(expander: Expander, inst: Instruction, type: Type): Value[] {
  const { emit } = expander;
  const state = emit.instruction(Op.MASK_INTERRUPTS, Types.i32);
  const results = plainly(expander, inst, type);
  emit.instruction(Op.RESTORE_INTERRUPTS, Types.void, state);
  return results;
}

/** Calls libatomic, as GCC does for what the machine cannot do atomically. */
function byLibrary(expander: Expander, inst: Instruction, type: Type): Value[] {
  const { body, emit } = expander;
  const { module, types } = body;
  const op = body.op(inst);
  const size = module.layout.size(type);
  const [address, operand, desired] = body.args(inst);
  const order = body.constant(Types.i32, STRONGEST);
  const call = (verb: string, results: Type[], args: Value[]): Instruction => {
    const name = `__atomic_${verb}_${size}`;
    const signature = types.signature(
      args.map((arg) => body.type(arg)),
      results,
    );
    return emit.callValue(
      Op.CCALL,
      signature,
      body.address(module.find(name) ?? module.addFunction(name, signature, 'c')),
      args,
    );
  };
  if (op === Op.LOAD) return [call('load', [type], [address, order])];
  if (op === Op.STORE) return body.results(call('store', [], [address, operand, order]));
  if (op === Op.ATOMICRMW) return [compareAndSwapLoop(expander, inst)];
  const expected = emit.slot(size, size);
  emit.store(expected, operand);
  const succeeded = call('compare_exchange', [Types.i1], [address, expected, desired, order, order]);
  return [emit.load(type, expected), succeeded];
}

/** For an access that no instruction does atomically. */
function byOtherMeans(expander: Expander, inst: Instruction, type: Type, bits: number): Value[] {
  const { body, legality } = expander;
  const { options, diagnostics, machine } = legality.context;
  const { destination = 'object', isBareMetal } = options;
  const isOneByte =
    body.module.layout.accessSize(type) === 1 && (body.op(inst) === Op.LOAD || body.op(inst) === Op.STORE);
  if (isOneByte || (destination !== 'object' && !isBareMetal)) return plainly(expander, inst, type);
  if (destination === 'object' && LIBRARY_WIDTHS.includes(bits)) return byLibrary(expander, inst, type);
  if (isBareMetal && legality.covers(Op.MASK_INTERRUPTS, Types.i32))
    return withoutInterrupts(expander, inst, type);
  const place = isBareMetal ? 'a flat image' : 'an object';
  diagnostics.error(
    body.position(inst),
    `in ${place}, ${machine.target} has no atomic access to ${describeType(body.types, type)}`,
  );
  return plainly(expander, inst, type);
}

export const expandAtomic: Expansion = (expander, inst) => {
  const { body, legality } = expander;
  const op = body.op(inst);
  if ((op === Op.LOAD || op === Op.STORE) && orderOf(body.flags(inst)) === 'NOT_ATOMIC') return undefined;
  const type = body.types.strong(body.typeArgument(inst));
  if (body.types.isFloat(type)) return onBits(expander, inst, type);
  const bits = body.types.isAggregate(type) ? 0 : body.widthOf(type);
  const fitsRegister = bits >= 8 && bits <= legality.wordBits && (bits & (bits - 1)) === 0;
  const isPlainAccess = op === Op.LOAD || op === Op.STORE;
  if (!fitsRegister || !(isPlainAccess || legality.covers(Op.CMPXCHG, legality.promoted(type))))
    return byOtherMeans(expander, inst, type, bits);
  if (op !== Op.ATOMICRMW || legality.can.updatesAtomically?.(body, inst, legality.promoted(type)))
    return undefined;
  return compareAndSwapLoop(expander, inst);
};
