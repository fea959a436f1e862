import { alignFlags, alignOf, Flag, type Instruction, Op, type Type } from '@muster/core-ir';
import { OBJECT_ALIGN } from '@muster/core-ir/internal';
import type { Lowering } from './lowering.js';
import { yieldNowAndThen } from './threads.js';

function advance({ body, emit }: Lowering, inst: Instruction, bytes: number): void {
  body.replace(inst, [emit.offset(body.arg(inst, 0), bytes)]);
}

function advanceByElements({ body, emit, word }: Lowering, inst: Instruction, element: Type): void {
  const index = emit.resize(body.arg(inst, 1), word, true);
  const bytes = emit.withConstant(Op.MUL, index, body.module.layout.size(element));
  body.replace(inst, [emit.ptrAdd(body.arg(inst, 0), bytes, Flag.INBOUNDS)]);
}

export function lowerGetIref(lowering: Lowering, inst: Instruction): void {
  advance(lowering, inst, 0);
}

export function lowerGetField(lowering: Lowering, inst: Instruction): void {
  const { body } = lowering;
  advance(lowering, inst, body.module.layout.offset(body.typeArgument(inst), body.immediate(inst)));
}

export function lowerGetVarPart(lowering: Lowering, inst: Instruction): void {
  const { body } = lowering;
  advance(lowering, inst, body.module.layout.variablePartOffset(body.typeArgument(inst)));
}

export function lowerGetElement(lowering: Lowering, inst: Instruction): void {
  const { body } = lowering;
  advanceByElements(lowering, inst, body.types.info(body.typeArgument(inst)).element);
}

export function lowerShift(lowering: Lowering, inst: Instruction): void {
  advanceByElements(lowering, inst, lowering.body.typeArgument(inst));
}

export function lowerAccess(lowering: Lowering, inst: Instruction): void {
  const { body } = lowering;
  yieldNowAndThen(lowering, inst);
  const flags = body.flags(inst);
  if (
    !(flags & Flag.PTR) &&
    alignOf(flags, 0) === 0 &&
    body.module.layout.align(body.typeArgument(inst)) > OBJECT_ALIGN
  ) {
    body.setFlags(inst, flags | alignFlags(OBJECT_ALIGN));
  }
}
