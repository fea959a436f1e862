import { CompileError } from '@muster/core-ir';
import type { ElfRelocation } from '@muster/platform';
import type { Mode } from '../hardware/mode.js';

export interface Relocations {
  readonly pointer: ElfRelocation;
  /** A whole address in a 32-bit displacement. */
  readonly absolute: ElfRelocation;
  /** The same without a sign, for offsets in debugging information. */
  readonly offset: ElfRelocation;
  readonly relative: ElfRelocation;
  readonly call: ElfRelocation;
  /** The distance to a GOT entry, in a `mov` that the linker may turn into a `lea`. */
  readonly got: ElfRelocation;
}

function field32(name: string, elfType: number, isRelative: boolean, wraps: boolean): ElfRelocation {
  return {
    name,
    elfType,
    apply: (bytes, offset, target, place) => {
      const value = isRelative ? target - place : target;
      if (!wraps && value !== (value | 0))
        throw new CompileError(`an address is out of the reach of ${name}`);
      bytes.setInt32(offset, value, true);
    },
    storeAddend: (bytes, offset, addend) => bytes.setInt32(offset, addend, true),
  };
}

const X86_64: Relocations = {
  pointer: {
    name: 'R_X86_64_64',
    elfType: 1,
    apply: (bytes, offset, target) => bytes.setBigInt64(offset, BigInt(target), true),
    storeAddend: (bytes, offset, addend) => bytes.setBigInt64(offset, BigInt(addend), true),
  },
  absolute: field32('R_X86_64_32S', 11, false, false),
  offset: field32('R_X86_64_32', 10, false, false),
  relative: field32('R_X86_64_PC32', 2, true, false),
  call: { ...field32('R_X86_64_PLT32', 4, true, false), isCall: true },
  got: { ...field32('R_X86_64_REX_GOTPCRELX', 42, true, false), viaGot: true },
};

const ABSOLUTE_386 = field32('R_386_32', 1, false, true);
const RELATIVE_386 = field32('R_386_PC32', 2, true, true);

/** i386 code is never position-independent, so it has no use for `got`. */
const I386: Relocations = {
  pointer: ABSOLUTE_386,
  absolute: ABSOLUTE_386,
  offset: ABSOLUTE_386,
  relative: RELATIVE_386,
  call: { ...RELATIVE_386, isCall: true },
  got: ABSOLUTE_386,
};

export function relocationsOf(mode: Pick<Mode, 'is64'>): Relocations {
  return mode.is64 ? X86_64 : I386;
}
