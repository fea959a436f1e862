import { alignFlags, type Emitter, Flag, Op, Types, type Value } from '@muster/core-ir';

const MAX_UNROLLED_WORDS = 16;

function copyWordsInLoop(emit: Emitter, to: Value, from: Value, bytes: number, flags: number): void {
  const { body } = emit;
  const { word, pointerBytes } = body.module.layout;
  const following = emit.before;
  const done = emit.split();
  const loop = body.addBlock();
  const offset = body.addParam(loop, word);
  emit.jump(loop, emit.word(0));
  emit.atEnd(loop).store(emit.add(to, offset), emit.load(word, emit.add(from, offset), flags));
  const next = emit.withConstant(Op.ADD, offset, pointerBytes);
  emit.branch(emit.compare(Op.NE, next, emit.word(bytes)), [loop, next], done);
  emit.at(following);
}

/**
 * Copies memory in promoted IR, and without a call, which would overwrite the arguments placed so far.
 * `align` is that of the source.
 */
export function copyBytes(emit: Emitter, to: Value, from: Value, size: number, align: number): void {
  const { body } = emit;
  const { word, pointerBytes } = body.module.layout;
  const flags = align < pointerBytes ? alignFlags(align) : 0;
  const inWords = size - (size % pointerBytes);
  const isLong = inWords > MAX_UNROLLED_WORDS * pointerBytes;
  if (isLong) copyWordsInLoop(emit, to, from, inWords, flags);
  for (let offset = 0; offset < inWords && !isLong; offset += pointerBytes) {
    emit.store(emit.offset(to, offset), emit.load(word, emit.offset(from, offset), flags));
  }
  for (let offset = inWords; offset < size; offset++) {
    const byte = emit.instruction(Op.LOAD_ZEXT, Types.i32, emit.offset(from, offset));
    for (const access of [
      byte,
      emit.instruction(Op.STORE_TRUNC, Types.void, emit.offset(to, offset), byte),
    ]) {
      body.setTypeArgument(access, Types.i8);
      body.setFlags(access, Flag.PTR);
    }
  }
}
