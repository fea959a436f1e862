/**
 * Objects are cut from large pieces that `calloc` gives, or else are recycled. Before each is a header: an odd number of
 * its own, which its handles repeat, and its size with that header. A freed object has an address there, which is even.
 */
import { Emitter, ENTRY, Op, type Type, Types, type Value } from '@muster/core-ir';
import type { Symbols } from '../program/symbols.js';
import { elementOf, type MuType } from '../types/mu-type.js';
import type { Context } from './context.js';
import { putInBin, takeFromBin } from './recycling.js';

/** Also every object's alignment. */
const HEADER_BYTES = 8;
const SIZE_OFFSET = 4;
const PIECE_BYTES = 1 << 16;
const MAX_OBJECT_BYTES = 1 << 30;
/** The allocator's variables. */
const STATE = { next: 0, room: 8, count: 16, size: 24 } as const;

export function numberInObject(emit: Emitter, object: Value): Value {
  return emit.offset(object, -HEADER_BYTES);
}

export function numberInHandle(emit: Emitter, handle: Value): Value {
  return emit.offset(handle, emit.body.module.layout.pointerBytes);
}

/** With the header. Rounding up, by at most an eighth, keeps the bins few. */
function roundedSize(emit: Emitter, bytes: Value): Value {
  const bits = 8 * emit.body.module.layout.pointerBytes;
  const zeros = emit.intrinsic('muster.ctlz', emit.withConstant(Op.OR, bytes, 8 * HEADER_BYTES));
  const step = emit.binary(Op.SHL, emit.word(1), emit.sub(emit.word(bits - 4), zeros));
  const rounded = emit.and(emit.add(bytes, emit.withConstant(Op.SUB, step, 1)), emit.sub(emit.word(0), step));
  return emit.withConstant(Op.ADD, rounded, HEADER_BYTES);
}

/** Gives the start of `size` bytes that were never used. Without memory, it returns null. */
function cutFresh(symbols: Symbols, emit: Emitter, size: Value): Value {
  const { body } = emit;
  const { word } = body.module.layout;
  const state = (offset: number): Value => body.address(symbols.variable('heap', STATE.size), offset);
  const [refill, failed, cut] = [body.addBlock(), body.addBlock(), body.addBlock()];
  const [start, available] = [body.addParam(cut, Types.ptr), body.addParam(cut, word)];
  const [next, room] = [emit.load(Types.ptr, state(STATE.next)), emit.load(word, state(STATE.room))];
  emit.branchRarely(emit.compare(Op.ULT, room, size), refill, [cut, next, room]);

  const wanted = emit.atEnd(refill).withConstant(Op.ADD, size, PIECE_BYTES);
  const piece = symbols.callC(emit, 'calloc', [wanted, emit.word(1)], [Types.ptr]);
  emit.branchRarely(emit.compare(Op.EQ, piece, emit.like(piece, 0)), failed, [cut, piece, wanted]);
  emit.atEnd(failed).ret(piece);

  emit.atEnd(cut).store(state(STATE.next), emit.ptrAdd(start, size));
  emit.store(state(STATE.room), emit.sub(available, size));
  return start;
}

/** `(handle, bins, bytes) -> object`, or null if there is no memory. */
function writeAllocator(symbols: Symbols, emit: Emitter, [handle, bins, bytes]: readonly Value[]): void {
  const { body } = emit;
  const [fresh, done] = [body.addBlock(), body.addBlock()];
  const start = body.addParam(done, Types.ptr);
  const size = roundedSize(emit, bytes);
  emit.jump(done, takeFromBin(emit, bins, size, fresh));
  emit.jump(done, cutFresh(symbols, emit.atEnd(fresh), size));

  const counter = body.address(symbols.variable('heap', STATE.size), STATE.count);
  const count = emit.withConstant(Op.ADD, emit.atEnd(done).load(Types.i32, counter), 2);
  emit.store(counter, count);
  const number = emit.withConstant(Op.OR, count, 1);
  for (const place of [start, numberInHandle(emit, handle)]) emit.store(place, number);
  emit.store(emit.offset(start, SIZE_OFFSET), emit.resize(size, Types.i32));
  const object = emit.offset(start, HEADER_BYTES);
  emit.store(handle, object);
  emit.ret(object);
}

/** `(object, bins)` */
function writeReleaser(symbols: Symbols, emit: Emitter, [object, bins]: readonly Value[]): void {
  const start = emit.offset(object, -HEADER_BYTES);
  const size = emit.resize(emit.load(Types.i32, emit.offset(start, SIZE_OFFSET)), symbols.module.layout.word);
  putInBin(symbols, emit, bins, start, size);
}

/** Calls a helper, which `write` defines at its first use. */
function callHelper(
  c: Context,
  name: string,
  args: readonly Value[],
  results: readonly Type[],
  write: typeof writeAllocator,
): Value {
  const { symbols, module } = c.program;
  const helper = symbols.helper(
    name,
    args.map((arg) => c.emit.body.type(arg)),
    results,
  );
  if (!helper.body) {
    const emit = new Emitter(module.define(helper));
    emit.position = c.emit.position;
    write(symbols, emit, emit.body.params(ENTRY));
  }
  return c.emit.call(helper, args);
}

function binsOf({ program, emit, layout }: Context, type: MuType): Value {
  return emit.body.address(program.symbols.variable(`bins of ${program.keyOf(type)}`, layout.pointerBytes));
}

/** Makes the handle refer to a new, zeroed object, which it gives. */
export function allocate(c: Context, handle: Value, type: MuType, bytes: Value): Value {
  const object = callHelper(
    c,
    'allocate',
    [handle, binsOf(c, type), c.word(bytes)],
    [Types.ptr],
    writeAllocator,
  );
  c.failIf(c.isNull(object), 'there is no memory left');
  return object;
}

/** Frees an object, which makes all its handles stale. */
export function release(c: Context, object: Value, type: MuType): void {
  callHelper(c, 'release', [object, binsOf(c, type)], [], writeReleaser);
}

/** As `allocate`, for an array or a stream of `count` elements. */
export function allocateSequence(c: Context, handle: Value, type: MuType, count: Value): Value {
  const { emit, layout } = c;
  const size = layout.sizeOf(elementOf(type));
  const most = c.int(Math.floor(MAX_OBJECT_BYTES / size));
  c.failIf(emit.compare(Op.UGT, count, most), 'the length is negative, or needs more than 1 GiB');
  const object = allocate(
    c,
    handle,
    type,
    emit.add(emit.mul(count, c.int(size)), c.int(layout.headerSize(type))),
  );
  emit.store(emit.offset(object, layout.lengthOffset(type)), count);
  return object;
}
