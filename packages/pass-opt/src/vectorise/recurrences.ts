import { type Edge, Op, type Value } from '@muster/core-ir';
import type { LoopShape } from '../loops/loop-shape.js';

/** A parameter that is just what another value was in the turn before. Its lanes are that value's, moved up by one. */
export interface Recurrence {
  readonly param: Value;
  readonly start: Value;
  readonly next: Value;
}

/** `order` lists the loop's values. The other value must be computed before the parameter is first used. */
export function recurrenceOf(
  shape: LoopShape,
  param: Value,
  order: readonly Value[],
): Recurrence | undefined {
  const { body, entry, loop } = shape;
  const next = body.arg(shape.backEdge as Edge, body.immediate(param));
  const place = order.indexOf(next);
  const isLater = (user: Value): boolean =>
    !shape.has(body.block(user)) ||
    (body.op(user) === Op.EDGE ? order.indexOf(body.last(body.block(user))) : order.indexOf(user)) > place;
  if (place < body.params(loop.header).length || !body.uses(param).every((use) => isLater(body.user(use))))
    return undefined;
  return { param, start: body.arg(entry, body.immediate(param)), next };
}
