import { alignFlags, type Emitter, Flag, type Instruction, Op, Types, type Value } from '@muster/core-ir';
import type { Legality } from '../legalise/legality.js';

const MAX_UNROLLED_UNITS = 16;

/** Copies one word or one byte. */
type Step = (to: Value, from: Value) => void;

function copyByte(emit: Emitter, to: Value, from: Value): void {
  const narrow = (access: Instruction): Instruction => {
    emit.body.setTypeArgument(access, Types.i8);
    emit.body.setFlags(access, Flag.PTR);
    return access;
  };
  narrow(
    emit.instruction(Op.STORE_TRUNC, Types.void, to, narrow(emit.instruction(Op.LOAD_ZEXT, Types.i32, from))),
  );
}

function copyUnits(emit: Emitter, to: Value, from: Value, bytes: number, unit: number, step: Step): void {
  const { body } = emit;
  if (bytes <= MAX_UNROLLED_UNITS * unit) {
    for (let offset = 0; offset < bytes; offset += unit)
      step(emit.offset(to, offset), emit.offset(from, offset));
    return;
  }
  const following = emit.before;
  const done = emit.split();
  const loop = body.addBlock();
  const offset = body.addParam(loop, body.module.layout.word);
  emit.jump(loop, emit.word(0));
  step(emit.atEnd(loop).add(to, offset), emit.add(from, offset));
  const next = emit.withConstant(Op.ADD, offset, unit);
  emit.branch(emit.compare(Op.NE, next, emit.word(bytes)), [loop, next], done);
  emit.at(following);
}

/** Copies memory in promoted IR, and without a call, which would overwrite the arguments placed so far. */
export function copyBytes(
  emit: Emitter,
  { can, word, wordBits }: Legality,
  to: Value,
  from: Value,
  { size, align }: { readonly size: number; readonly align: number },
): void {
  const wordBytes = wordBits / 8;
  const flags = align < wordBytes ? alignFlags(align) : 0;
  const inWords = flags !== 0 && can.needsAlignment ? 0 : size - (size % wordBytes);
  copyUnits(emit, to, from, inWords, wordBytes, (there, here) =>
    emit.store(there, emit.load(word, here, flags)),
  );
  if (inWords < size)
    copyUnits(emit, emit.offset(to, inWords), emit.offset(from, inWords), size - inWords, 1, (there, here) =>
      copyByte(emit, there, here),
    );
}
