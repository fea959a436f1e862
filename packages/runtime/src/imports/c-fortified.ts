/** What `_FORTIFY_SOURCE` calls instead of a function: the same, but told how much room its destination has. */
import { GuestFault } from '../faults/fault.js';
import type { CEnvironment, CFunction, CFunctions } from './c-library.js';
import { MEMORY_FUNCTIONS, STRING_FUNCTIONS } from './c-strings.js';

/** How many bytes a function writes from the start of its destination. */
type Need = (c: CEnvironment, ...args: number[]) => number;

/** A size with its top bit set arrives as a negative number. So does the room when it is not known. */
export function checkRoom(needed: number, room: number): void {
  if (room >= 0 && (needed < 0 || needed > room)) throw new GuestFault('abort', 'buffer overflow detected');
}

const bySize: Need = (_c, _destination, _source, size) => size;
const byText: Need = ({ memory }, _destination, source, limit) => memory.cString(source, limit).length + 1;
const byBoth: Need = (c, destination, ...rest) =>
  c.memory.cString(destination).length + byText(c, destination, ...rest);

const NEEDS: Readonly<Record<string, Need>> = {
  memcpy: bySize,
  memmove: bySize,
  memset: bySize,
  strncpy: bySize,
  strcpy: byText,
  stpcpy: byText,
  strcat: byBoth,
  strncat: byBoth,
};

function fortified(plain: CFunction, need: Need): CFunction {
  return (c, ...given) => {
    const args = given.slice(0, -1);
    checkRoom(need(c, ...args), given[args.length]);
    return plain(c, ...args);
  };
}

export const FORTIFIED_FUNCTIONS: CFunctions = Object.fromEntries(
  Object.entries(NEEDS).map(([name, need]) => [
    `__${name}_chk`,
    fortified(MEMORY_FUNCTIONS[name] ?? STRING_FUNCTIONS[name], need),
  ]),
);
