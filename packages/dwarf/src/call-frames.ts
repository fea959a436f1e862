/**
 * Unwind rows as DWARF call frame information: one common entry (CIE), and for each function an
 * entry (FDE) whose instructions give the difference from each row to the next. `.eh_frame` and
 * `.debug_frame` differ only in how those entries refer to each other and to the code.
 */
import type { FunctionChunk, Machine, UnwindRow } from '@muster/core-ir';
import { ByteWriter } from '@muster/linker';
import type { Table, TableFixup } from './table-writer.js';

const CFA = {
  advanceLoc: 0x40,
  offset: 0x80,
  advanceLoc4: 0x04,
  offsetExtended: 0x05,
  restoreExtended: 0x06,
  defCfa: 0x0c,
  defCfaOffset: 0x0e,
} as const;

/** Operands below this fit in the low bits of their opcode. */
const INLINE_LIMIT = 0x40;
/** Saved registers' offsets are stored as multiples of this. */
const DATA_ALIGNMENT = -4;
const PC_RELATIVE_SIGNED_32 = 0x1b;

/** `.eh_frame` is for a program that unwinds its own stack, and `.debug_frame` for debuggers alone. */
export function callFrames(
  functions: readonly FunctionChunk[],
  { layout, object }: Machine,
  name: '.eh_frame' | '.debug_frame',
): Table {
  const loaded = name === '.eh_frame';
  const out = new ByteWriter(loaded ? 4 : layout.pointerBytes);
  const fixups: TableFixup[] = [];
  const addressKind = loaded ? object.relativeRelocation : object.pointerRelocation;

  writeEntry(out, () => {
    const version = 1;
    const augmentation = new TextEncoder().encode(loaded ? 'zR' : '');
    out
      .word(loaded ? 0 : -1)
      .u8(version)
      .bytes(augmentation)
      .u8(0);
    out
      .uleb(1)
      .u8(DATA_ALIGNMENT & 0x7f)
      .u8(object.dwarf.returnAddress);
    if (loaded) out.uleb(1).u8(PC_RELATIVE_SIGNED_32);
  });
  for (const target of functions) {
    writeEntry(out, () => {
      if (!loaded) fixups.push({ offset: out.length, kind: addressKind, target: name, addend: 0 });
      out.word(loaded ? out.length : 0);
      fixups.push({ offset: out.length, kind: addressKind, target, addend: 0 });
      out.word(0).word(target.size);
      if (loaded) out.uleb(0);
      writeRows(out, target.frame.unwind);
    });
  }
  return { name, bytes: out.finish(), align: 4, isLoaded: loaded, fixups };
}

/** Puts the length before an entry. With 8-byte fields this is DWARF's 64-bit format. */
function writeEntry(out: ByteWriter, writeBody: () => void): void {
  const start = out.length;
  if (out.wordSize === 8) out.u32(-1);
  const bodyStart = out.word(0).length;
  writeBody();
  while ((out.length - start) % out.wordSize !== 0) out.u8(0);
  out.patchU32(bodyStart - out.wordSize, out.length - bodyStart);
}

function writeRows(out: ByteWriter, rows: readonly UnwindRow[]): void {
  let previous: UnwindRow = { start: 0, baseRegister: -1, baseOffset: 0, saved: [] };
  for (const row of rows) {
    const distance = row.start - previous.start;
    if (distance >= INLINE_LIMIT) out.u8(CFA.advanceLoc4).u32(distance);
    else if (distance > 0) out.u8(CFA.advanceLoc | distance);

    if (row.baseRegister !== previous.baseRegister) {
      out.u8(CFA.defCfa).uleb(row.baseRegister).uleb(row.baseOffset);
    } else if (row.baseOffset !== previous.baseOffset) {
      out.u8(CFA.defCfaOffset).uleb(row.baseOffset);
    }
    writeSavedRegisters(out, previous, row);
    previous = row;
  }
}

function writeSavedRegisters(out: ByteWriter, before: UnwindRow, after: UnwindRow): void {
  for (const { register } of before.saved) {
    if (!after.saved.some((saved) => saved.register === register)) out.u8(CFA.restoreExtended).uleb(register);
  }
  for (const { register, offset } of after.saved) {
    if (before.saved.some((saved) => saved.register === register && saved.offset === offset)) continue;
    if (register < INLINE_LIMIT) out.u8(CFA.offset | register);
    else out.u8(CFA.offsetExtended).uleb(register);
    out.uleb(offset / DATA_ALIGNMENT);
  }
}
