/**
 * Objects are cut from large pieces that `calloc` gives, and no memory is used twice, so an `addr` never dangles.
 * Each object has a number of its own just before it, which its handles repeat. 0 marks one that was freed.
 */
import { Emitter, ENTRY, type FunctionSymbol, Op, Types, type Value } from '@muster/core-ir';
import type { Symbols } from '../program/symbols.js';
import { elementOf, type MuType } from '../types/mu-type.js';
import type { Context } from './context.js';

/** Also every object's alignment. */
const HEADER_BYTES = 8;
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

/** `(handle, bytes) -> object`, or null if there is no memory. */
function defineAllocator(symbols: Symbols, symbol: FunctionSymbol, position: number): void {
  const { module } = symbols;
  const { word } = module.layout;
  const body = module.define(symbol);
  const emit = new Emitter(body);
  emit.position = position;
  const [handle, bytes] = body.params(ENTRY);
  const state = (offset: number): Value => body.address(symbols.variable('heap', STATE.size), offset);
  const [refill, failed, cut] = [body.addBlock(), body.addBlock(), body.addBlock()];
  const [start, available] = [body.addParam(cut, Types.ptr), body.addParam(cut, word)];

  const size = emit.withConstant(
    Op.AND,
    emit.withConstant(Op.ADD, bytes, 2 * HEADER_BYTES - 1),
    -HEADER_BYTES,
  );
  const [next, room] = [emit.load(Types.ptr, state(STATE.next)), emit.load(word, state(STATE.room))];
  emit.branchRarely(emit.compare(Op.ULT, room, size), refill, [cut, next, room]);

  const wanted = emit.atEnd(refill).withConstant(Op.ADD, size, PIECE_BYTES);
  const piece = symbols.callC(emit, 'calloc', [wanted, emit.word(1)], [Types.ptr]);
  emit.branchRarely(emit.compare(Op.EQ, piece, emit.like(piece, 0)), failed, [cut, piece, wanted]);
  emit.atEnd(failed).ret(piece);

  emit.atEnd(cut).store(state(STATE.next), emit.ptrAdd(start, size));
  emit.store(state(STATE.room), emit.sub(available, size));
  const number = emit.withConstant(Op.ADD, emit.load(Types.i32, state(STATE.count)), 1);
  for (const place of [state(STATE.count), start, numberInHandle(emit, handle)]) emit.store(place, number);
  const object = emit.offset(start, HEADER_BYTES);
  emit.store(handle, object);
  emit.ret(object);
}

/** Makes the handle refer to a new, zeroed object, which it gives. */
export function allocate(c: Context, handle: Value, bytes: Value): Value {
  const { symbols, module } = c.program;
  const allocator = symbols.helper('allocate', [Types.ptr, module.layout.word], [Types.ptr]);
  if (!allocator.body) defineAllocator(symbols, allocator, c.emit.position);
  const object = c.emit.call(allocator, [handle, c.word(bytes)]);
  c.failIf(c.isNull(object), 'there is no memory left');
  return object;
}

/** As `allocate`, for an array or a stream of `count` elements. */
export function allocateSequence(c: Context, handle: Value, type: MuType, count: Value): Value {
  const { emit, layout } = c;
  const size = layout.sizeOf(elementOf(type));
  const most = c.int(Math.floor(MAX_OBJECT_BYTES / size));
  c.failIf(emit.compare(Op.UGT, count, most), 'the length is negative, or needs more than 1 GiB');
  const object = allocate(c, handle, emit.add(emit.mul(count, c.int(size)), c.int(layout.headerSize(type))));
  emit.store(emit.offset(object, layout.lengthOffset(type)), count);
  return object;
}
