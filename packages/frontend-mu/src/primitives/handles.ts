import { Op, Types, type Value } from '@muster/core-ir';
import type { Context } from '../lower/context.js';
import { allocate, allocateSequence, numberInHandle, numberInObject } from '../lower/heap.js';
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
  lookUp(c, c.object(handle), (object) => c.emit.store(numberInObject(c.emit, object), c.int(0)));
};

const allocateOne: Lowering = (c, handle) => {
  const type = sizedTarget(handle, elementOf(elementOf(handle.type)));
  allocate(c, c.object(handle), c.int(c.layout.sizeOf(type)));
};

const populate: Lowering = (c, handle, count) => {
  allocateSequence(c, c.object(handle), elementOf(elementOf(handle.type)), c.read(count));
};

const areEqual: Lowering = (c, target, ...handles) => {
  const [a, b] = handles.map((handle) => c.emit.load(Types.i32, numberInHandle(c.emit, c.addressOf(handle))));
  c.write(target, c.emit.resize(c.emit.compare(Op.EQ, a, b), Types.i32));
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
