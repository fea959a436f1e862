/**
 * Freed objects wait in bins, one for each type and size, to become objects of that very type and size again. So even
 * an `addr` that outlives its object points to a value of its own type. A bin is a queue, linked through the objects'
 * headers, and keeps its newest objects back. The bins of one type are a list.
 */
import { type Block, type Emitter, Op, Types, type Value } from '@muster/core-ir';
import type { Symbols } from '../program/symbols.js';

const KEPT_BACK_BYTES = 1 << 16;
/** Each field takes eight bytes. `tail` is where the link to the next object goes, and `waiting` counts bytes. */
const BIN = { next: 0, size: 8, head: 16, tail: 24, waiting: 32 } as const;
const BIN_BYTES = 40;

/** Goes on in a block that has the bin for a size, which it gives, or else at `missing`. */
function findBin(emit: Emitter, bins: Value, size: Value, missing: Block): Value {
  const { body } = emit;
  const [search, compare, found] = [body.addBlock(), body.addBlock(), body.addBlock()];
  const link = body.addParam(search, Types.ptr);
  emit.jump(search, bins);
  const bin = emit.atEnd(search).load(Types.ptr, link);
  emit.branch(emit.compare(Op.EQ, bin, emit.like(bin, 0)), missing, compare);
  const own = emit.atEnd(compare).load(body.type(size), emit.offset(bin, BIN.size));
  emit.branch(emit.compare(Op.EQ, own, size), found, [search, emit.offset(bin, BIN.next)]);
  emit.atEnd(found);
  return bin;
}

/** Goes on with the start of a cleared piece of `size` bytes, which it gives, or else at `missing`. */
export function takeFromBin(emit: Emitter, bins: Value, size: Value, missing: Block): Value {
  const bin = findBin(emit, bins, size, missing);
  const take = emit.body.addBlock();
  const left = emit.sub(emit.load(emit.body.type(size), emit.offset(bin, BIN.waiting)), size);
  emit.branch(emit.compare(Op.ULT, left, emit.word(KEPT_BACK_BYTES)), missing, take);
  const start = emit.atEnd(take).load(Types.ptr, emit.offset(bin, BIN.head));
  emit.store(emit.offset(bin, BIN.head), emit.load(Types.ptr, start));
  emit.store(emit.offset(bin, BIN.waiting), left);
  emit.intrinsic('muster.memset', start, emit.body.constant(Types.i8, 0), size);
  return start;
}

/** Adds a piece to its bin, and returns. Without memory for a new bin, the piece is left where it is. */
export function putInBin(symbols: Symbols, emit: Emitter, bins: Value, start: Value, size: Value): void {
  const { body } = emit;
  const [missing, setUp, append, done] = [body.addBlock(), body.addBlock(), body.addBlock(), body.addBlock()];
  const bin = body.addParam(append, Types.ptr);
  emit.store(start, emit.like(start, 0));
  const known = findBin(emit, bins, size, missing);
  emit.jump(append, known);

  const made = symbols.callC(
    emit.atEnd(missing),
    'calloc',
    [emit.word(BIN_BYTES), emit.word(1)],
    [Types.ptr],
  );
  emit.branchRarely(emit.compare(Op.EQ, made, emit.like(made, 0)), done, setUp);
  emit.atEnd(setUp).store(emit.offset(made, BIN.next), emit.load(Types.ptr, bins));
  emit.store(emit.offset(made, BIN.size), size);
  emit.store(emit.offset(made, BIN.tail), emit.offset(made, BIN.head));
  emit.store(bins, made);
  emit.jump(append, made);

  const [tail, waiting] = [BIN.tail, BIN.waiting].map((field) => emit.atEnd(append).offset(bin, field));
  emit.store(emit.load(Types.ptr, tail), start);
  emit.store(tail, start);
  emit.store(waiting, emit.add(emit.load(body.type(size), waiting), size));
  emit.jump(done);
  emit.atEnd(done).ret();
}
