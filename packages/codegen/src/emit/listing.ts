import type { FunctionChunk } from '@muster/core-ir';
import type { Inst, MachineCode } from '../machine/machine-code.js';
import type { Offsets } from '../machine/row.js';

type Listing = Pick<FunctionChunk, 'listing' | 'listingOffsets' | 'rowTexts'>;

const NO_OFFSET = -1;

/** A function that has been laid out, as assembly. */
export function listingOf(code: MachineCode, offsets: Offsets & { sizeOf(inst: Inst): number }): Listing {
  const lines: { start: number; text: string }[] = [];
  const rowTexts: { start: number; size: number; text: string }[] = [];
  for (const id of code.order) {
    const { align } = code.blocks[id];
    if (align > 1) lines.push({ start: NO_OFFSET, text: `\t.balign ${align}` });
    lines.push({ start: NO_OFFSET, text: `${code.labelName(id)}:` });
    for (const inst of code.instructions(id)) {
      const [start, text] = [offsets.ofInstruction(inst), code.row(inst).print(code, inst)];
      if (text !== '') rowTexts.push({ start, size: offsets.sizeOf(inst), text });
      for (const line of text.split('\n')) if (line !== '') lines.push({ start, text: `\t${line}` });
    }
  }
  return {
    listing: lines.map(({ text }) => text),
    listingOffsets: lines.map(({ start }) => start),
    rowTexts,
  };
}
