import type { FunctionChunk, Machine } from '@muster/core-ir';
import { callFrames, debugTables, type Table } from '@muster/dwarf';
import { elfOf } from '@muster/platform';
import { type Section, SectionFlag, SectionType } from './elf-file.js';

/** The unwind table of the functions that have rows, and what `-g` has asked for. */
export function describingTables(functions: readonly FunctionChunk[], machine: Machine): Table[] {
  const framed = functions.filter(({ frame }) => frame.unwind.length > 0);
  return [callFrames(framed, machine, elfOf(machine).unwindSection), ...debugTables(functions, machine)];
}

export function sectionOf({ name, bytes, align, isLoaded }: Table): Section {
  return { name, type: SectionType.progbits, flags: isLoaded ? SectionFlag.alloc : 0, align, bytes };
}
