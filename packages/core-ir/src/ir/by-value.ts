import type { Passing } from '../types/type-table.js';
import type { Emitter } from './emitter.js';
import type { Value } from './ids.js';

/** A slot with the callee's own copy of an argument that is passed by value. */
export function copyByValue(
  emit: Emitter,
  source: Value,
  { size, align }: NonNullable<Passing['byValue']>,
): Value {
  const copy = emit.slot(size, align);
  const memcpy = emit.body.module.intrinsic('muster.memcpy', { flags: align > 1 ? [`ALIGN${align}`] : [] });
  emit.callIntrinsic(memcpy, [copy, source, emit.word(size)]);
  return copy;
}
