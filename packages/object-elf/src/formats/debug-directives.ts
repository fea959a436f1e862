/**
 * Debugging information in assembly. The assembler makes the line and unwind tables from directives. The other
 * tables are data, which names the code by labels, since the assembler may choose instructions of other lengths.
 */
import type { FunctionChunk, LineRow, Machine, ObjectCode, UnwindRow } from '@muster/core-ir';
import {
  type FileNumbers,
  isDescribed,
  LINE_SECTION,
  numberFiles,
  type Table,
  textBytes,
  unitTables,
} from '@muster/dwarf';
import { elfOf } from '@muster/platform';
import { unwindInstructions } from '../elf/arm-unwinding.js';
import { appendBytes, directive, quoted } from '../text/assembly-text.js';

/** A line that belongs before the instruction at an offset. */
interface Insertion {
  readonly start: number;
  readonly text: string;
}

function lineDirective({ start, location, endsPrologue }: LineRow, files: FileNumbers): Insertion {
  const { file, line, column } = location;
  return {
    start,
    text: directive(`.loc ${files.get(file)} ${line} ${column}${endsPrologue ? ' prologue_end' : ''}`),
  };
}

function unwindDirectives(row: UnwindRow, previous: UnwindRow | undefined): Insertion[] {
  const before = previous?.saved ?? [];
  const restored = before.filter(({ register }) => !row.saved.some((saved) => saved.register === register));
  const added = row.saved.filter(
    ({ register, offset }) => !before.some((saved) => saved.register === register && saved.offset === offset),
  );
  const texts = [
    `.cfi_def_cfa ${row.baseRegister},${row.baseOffset}`,
    ...restored.map(({ register }) => `.cfi_restore ${register}`),
    ...added.map(({ register, offset }) => `.cfi_offset ${register},${offset}`),
  ];
  return texts.map((text) => ({ start: row.start, text: directive(text) }));
}

function sectionLabel(name: string): string {
  return `.L${name}`;
}

/** It adds nothing unless there are line tables, or the code asks for unwind tables. */
export class DebugDirectives {
  private readonly files: FileNumbers;
  /** By function and offset. */
  private readonly labels = new Map<FunctionChunk, Map<number, string>>();
  private labelCount = 0;
  private readonly hasFrames: boolean;
  private readonly hasArmIndex: boolean;
  /** The sections that end the file. */
  readonly sections: readonly string[];

  constructor(
    { functions, isUnwound = false }: ObjectCode,
    private readonly machine: Machine,
  ) {
    const described = functions.filter(isDescribed);
    const { unwindSection, armIndexRelocation } = elfOf(machine);
    this.files = numberFiles(described);
    this.hasFrames = described.length > 0 || (isUnwound && unwindSection === '.eh_frame');
    this.hasArmIndex = isUnwound && armIndexRelocation !== undefined;
    this.sections =
      described.length === 0
        ? []
        : [
            ...unitTables(described, this.files, machine).flatMap((table) => this.tableLines(table)),
            ...this.sectionStart(LINE_SECTION),
          ];
  }

  header(): string[] {
    if (this.files.size === 0) return [];
    const names = [...this.files].map(([name, number]) => `.file ${number} ${quoted(textBytes(name))}`);
    return [`.cfi_sections ${elfOf(this.machine).unwindSection}`, ...names].map(directive);
  }

  /** A function's listing, with each directive and label before the instruction that it is about. */
  describe(chunk: FunctionChunk, listing: readonly string[]): readonly string[] {
    const described = this.hasFrames ? this.withFrames(chunk, listing) : listing;
    if (!this.hasArmIndex) return described;
    const codes = unwindInstructions(chunk);
    const raw = codes.length > 0 ? [directive(`.unwind_raw 0,${codes.join()}`)] : [];
    return [directive('.fnstart'), ...raw, ...described, directive('.fnend')];
  }

  private withFrames(chunk: FunctionChunk, listing: readonly string[]): readonly string[] {
    const { listingOffsets, lines, frame } = chunk;
    if (listingOffsets === undefined) return listing;
    const insertions = [
      ...[...(this.labels.get(chunk) ?? [])].map(([start, label]) => ({ start, text: `${label}:` })),
      ...frame.unwind.flatMap((row, index) => unwindDirectives(row, frame.unwind[index - 1])),
      ...(lines?.rows ?? []).map((row) => lineDirective(row, this.files)),
    ].sort((a, b) => a.start - b.start);
    const described = [directive('.cfi_startproc simple')];
    let next = 0;
    for (const [index, line] of listing.entries()) {
      while (next < insertions.length && insertions[next].start <= listingOffsets[index])
        described.push(insertions[next++].text);
      described.push(line);
    }
    return [...described, ...insertions.slice(next).map(({ text }) => text), directive('.cfi_endproc')];
  }

  private sectionStart(name: string): string[] {
    return [
      '',
      directive(`.section ${name},"",${this.machine.object.assembly.typeSigil}progbits`),
      `${sectionLabel(name)}:`,
    ];
  }

  private tableLines({ name, bytes, fixups }: Table): string[] {
    const lines = this.sectionStart(name);
    let done = 0;
    for (const { offset, target, addend } of fixups) {
      appendBytes(lines, bytes.subarray(done, offset));
      const isOffset = typeof target === 'string';
      const size = isOffset ? 4 : this.machine.layout.pointerBytes;
      const value = isOffset ? `${sectionLabel(target)}+${addend}` : this.labelAt(target, addend);
      lines.push(directive(`.${size}byte ${value}`));
      done = offset + size;
    }
    appendBytes(lines, bytes.subarray(done));
    return lines;
  }

  private labelAt(chunk: FunctionChunk, offset: number): string {
    const labels = this.labels.get(chunk) ?? new Map<number, string>();
    const label = labels.get(offset) ?? `.Lplace${this.labelCount++}`;
    this.labels.set(chunk, labels.set(offset, label));
    return label;
  }
}
