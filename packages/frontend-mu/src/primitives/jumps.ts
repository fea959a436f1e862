import type { Condition, Direction } from '../lower/blocks.js';
import type { Test } from '../lower/flags.js';
import { type Lowering, type Primitive, primitive } from './primitive.js';

/** The word for a test, and the word for its opposite. */
const CONDITIONS: readonly (readonly [Test, string, string])[] = [
  ['equal', '=', '!='],
  ['less', '<', '>='],
  ['lessOrEqual', '<=', '>'],
  ['below', 'addr<', 'addr>='],
  ['belowOrEqual', 'addr<=', 'addr>'],
  ['below', 'float<', 'float>='],
  ['belowOrEqual', 'float<=', 'float>'],
  ['below', 'carry', 'not-carry'],
  ['overflow', 'overflow', 'not-overflow'],
];

function jumps(direction: Direction, suffix: string, condition?: Condition): Primitive[] {
  const lower: Lowering = (c, label) => c.blocks.jump(c.operation, direction, label?.word, condition);
  return [primitive(`${direction}${suffix}`, lower), primitive(`${direction}${suffix} name`, lower)];
}

export const JUMP_PRIMITIVES: readonly Primitive[] = (['break', 'loop'] as const).flatMap((direction) => [
  ...jumps(direction, ''),
  ...CONDITIONS.flatMap(([test, word, opposite]) => [
    ...jumps(direction, `-if-${word}`, { test, holds: true }),
    ...jumps(direction, `-if-${opposite}`, { test, holds: false }),
  ]),
]);
