import type { Narrowing } from '@muster/codegen';
import type { Type, Value } from '@muster/core-ir';
import { range } from '@muster/core-ir/internal';
import type { Mode } from '../hardware/mode.js';
import { greater } from './conditions.js';
import { letter, type Natives } from './natives.js';
import { shuffle, UNPACKED } from './shuffles.js';

/** The `shufps` control that takes the even lanes of both sources. */
const EVEN_LANES = 0x88;

export function extend(
  x: Natives,
  value: Value,
  from: number,
  to: number,
  isSigned: boolean,
  type: Type,
): Value {
  if (x.has('sse4.1'))
    return x.make(`pmov${isSigned ? 's' : 'z'}x${letter(from)}${letter(to)}`, x.body.types.bits(type), type, [
      value,
    ]);
  if (from === to) return value;
  const fill = isSigned ? greater(x, from, x.zero(value), value) : x.zero(value);
  return extend(x, x.op(`punpckl${UNPACKED[from]}`, value, fill), 2 * from, to, isSigned, type);
}

export function saturates({ features }: Mode, from: number, narrowing: Narrowing): boolean {
  return from === 16 || (from === 32 && (narrowing === 'signed' || features.has('sse4.1')));
}

/** Within each 128-bit block. The instructions all saturate, so lanes that must wrap are first brought into range. */
function pack(x: Natives, low: Value, high: Value, from: number, narrowing: Narrowing): Value {
  if (from === 64) return x.controlled('shufps', EVEN_LANES, low, high);
  if (narrowing !== 'wraps')
    return x.op(`pack${narrowing === 'signed' ? 'ss' : 'us'}${from === 16 ? 'wb' : 'dw'}`, low, high);
  const byMask = saturates(x.mode, from, 'unsigned');
  const inRange = (value: Value): Value =>
    byMask
      ? x.and(value, x.each(value, from, 2 ** (from / 2) - 1))
      : x.controlled('psrad.i', 16, x.controlled('pslld.i', 16, value));
  return pack(x, inRange(low), inRange(high), from, byMask ? 'unsigned' : 'signed');
}

export function narrow(x: Natives, low: Value, high: Value, from: number, narrowing: Narrowing): Value {
  const packed = pack(x, low, high, from, narrowing);
  const blocks = x.bitsOf(low) / 128;
  const inOrder = range(2 * blocks).map((place) => 2 * (place % blocks) + Math.floor(place / blocks));
  return shuffle(x, 64, packed, packed, inOrder);
}
