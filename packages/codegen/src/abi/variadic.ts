import type { Reg } from '../machine/registers.js';
import type { StartList, VariadicEntry } from '../target/convention.js';

/** The unnamed arguments are made one run in memory, which a `va_list` of one pointer walks. */
export function joinArguments(entry: VariadicEntry, registers: readonly Reg[]): StartList {
  const unnamed = registers.slice(entry.integersTaken);
  for (const register of unnamed) entry.storeBelowArguments(register);
  const { pointerBytes } = entry.emit.body.module.layout;
  const start = unnamed.length > 0 ? -unnamed.length * pointerBytes : entry.stackBytes;
  return (list) => void entry.emit.store(list, entry.incoming(start));
}
