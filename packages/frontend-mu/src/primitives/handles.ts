import { Op, Types, type Value } from '@muster/core-ir';
import type { Context } from '../lower/context.js';
import { allocate, allocateSequence, numberInHandle, numberInObject, release } from '../lower/heap.js';
import { elementOf } from '../types/mu-type.js';
import { sizedTarget } from './memory.js';
import { type Lowering, type Primitive, primitive } from './primitive.js';

/** The address in a handle, which may be null. Otherwise `onObject` runs, once the handle is known not to be stale. */
function lookUp(c: Context, handle: Value, onObject?: (object: Value) => void): Value {
  const { emit } = c;
  const object = emit.load(Types.ptr, handle);
  const [present, done] = [emit.body.addBlock(), emit.body.addBlock()];
  emit.branch(c.isNull(object), done, present);
  const actual = emit.atEnd(present).load(Types.i32, numberInObject(emit, object));
  c.failIf(
    emit.compare(Op.NE, actual, emit.load(Types.i32, numberInHandle(emit, handle))),
    'the handle is stale',
  );
  onObject?.(object);
  emit.jump(done);
  emit.atEnd(done);
  return object;
}

const free: Lowering = (c, handle) => {
  lookUp(c, c.object(handle), (object) => release(c, object, elementOf(elementOf(handle.type))));
};

const allocateOne: Lowering = (c, handle) => {
  const type = sizedTarget(handle, elementOf(elementOf(handle.type)));
  allocate(c, c.object(handle), type, c.int(c.layout.sizeOf(type)));
};

const populate: Lowering = (c, handle, count) => {
  allocateSequence(c, c.object(handle), elementOf(elementOf(handle.type)), c.read(count));
};

const areEqual: Lowering = (c, target, ...handles) => {
  const { emit } = c;
  const places = handles.map((handle) => c.addressOf(handle));
  const [a, b] = places.map((place) => emit.load(Types.i32, numberInHandle(emit, place)));
  // In a long run the numbers come round again.
  const [first, second] = places.map((place) => emit.load(Types.ptr, place));
  c.write(
    target,
    emit.resize(emit.and(emit.compare(Op.EQ, a, b), emit.compare(Op.EQ, first, second)), Types.i32),
  );
};

export const HANDLE_PRIMITIVES: readonly Primitive[] = [
  primitive('allocate reg|mem (addr handle _T)', allocateOne),
  primitive('populate reg|mem (addr handle array _T), any int', populate),
  primitive('populate-stream reg|mem (addr handle stream _T), any int', populate),
  primitive('reg (addr _T) <- lookup mem (handle _T)', (c, target, handle) =>
    c.write(target, lookUp(c, c.addressOf(handle))),
  ),
  primitive('reg boolean <- handle-equal? mem (handle _T), mem (handle _T)', areEqual),
  primitive('free-object reg|mem (addr handle _T)', free),
];
