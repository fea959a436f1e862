/**
 * The least that lets a debugger name functions and show inlined calls as frames: one compilation unit with an
 * entry for each function and each inlined call. There are no variables or types.
 */
import type { ByteRange, FunctionChunk, Machine, SourceLocation } from '@muster/core-ir';
import { type InlinedScopes, inlinedScopes } from './inlined-scopes.js';
import { LINE_SECTION, lineProgram } from './line-program.js';
import { type DescribedFunction, type FileNumbers, isDescribed, numberFiles } from './source-files.js';
import { DWARF_VERSION, type Table, TableWriter } from './table-writer.js';

const Form = {
  address: 0x01,
  text: 0x08,
  byte: 0x0b,
  flag: 0x0c,
  number: 0x0f,
  entry: 0x13,
  offset: 0x17,
} as const;

/** Each attribute's code, and the one form that it is given here. */
const ATTRIBUTES = {
  name: [0x03, Form.text],
  lineProgram: [0x10, Form.offset],
  lowPc: [0x11, Form.address],
  highPc: [0x12, Form.address],
  language: [0x13, Form.byte],
  directory: [0x1b, Form.text],
  inline: [0x20, Form.byte],
  producer: [0x25, Form.text],
  origin: [0x31, Form.entry],
  file: [0x3a, Form.number],
  line: [0x3b, Form.number],
  isExternal: [0x3f, Form.flag],
  ranges: [0x55, Form.offset],
  callColumn: [0x57, Form.number],
  callFile: [0x58, Form.number],
  callLine: [0x59, Form.number],
} as const;

interface Abbreviation {
  readonly code: number;
  readonly tag: number;
  readonly hasChildren: boolean;
  readonly attributes: readonly (keyof typeof ATTRIBUTES)[];
}

const Tag = { unit: 0x11, inlinedCall: 0x1d, function: 0x2e } as const;
const FUNCTION = ['name', 'isExternal', 'file', 'line', 'lowPc', 'highPc'] as const;
const CALL = ['origin', 'ranges', 'callFile', 'callLine', 'callColumn'] as const;

const KINDS = {
  unit: {
    code: 1,
    tag: Tag.unit,
    hasChildren: true,
    attributes: ['producer', 'language', 'name', 'directory', 'lineProgram', 'lowPc', 'ranges'],
  },
  callee: { code: 2, tag: Tag.function, hasChildren: false, attributes: ['name', 'inline'] },
  function: { code: 3, tag: Tag.function, hasChildren: false, attributes: FUNCTION },
  functionWithCalls: { code: 4, tag: Tag.function, hasChildren: true, attributes: FUNCTION },
  call: { code: 5, tag: Tag.inlinedCall, hasChildren: false, attributes: CALL },
  callWithCalls: { code: 6, tag: Tag.inlinedCall, hasChildren: true, attributes: CALL },
} as const satisfies Record<string, Abbreviation>;

/** It chooses the syntax of the debugger's expressions, and C's suits registers and addresses. */
const LANGUAGE_C99 = 0x0c;
const WAS_INLINED = 1;
const END_OF_LIST = 0;

/** The sections for the functions that have line tables; none if there are none. */
export function debugTables(all: readonly FunctionChunk[], machine: Machine): Table[] {
  const functions = all.filter(isDescribed);
  if (functions.length === 0) return [];
  const files = numberFiles(functions);
  return [...unitTables(functions, files, machine), lineProgram(functions, files, machine)];
}

/** All but the line program, which an assembler makes itself. */
export function unitTables(
  functions: readonly DescribedFunction[],
  files: FileNumbers,
  machine: Machine,
): Table[] {
  return new UnitWriter(files, machine).write(functions);
}

function abbreviations(machine: Machine): Table {
  const out = new TableWriter('.debug_abbrev', machine);
  for (const { code, tag, hasChildren, attributes } of Object.values(KINDS)) {
    out.bytes([code, tag, Number(hasChildren)]);
    for (const name of attributes) out.bytes(ATTRIBUTES[name]);
    out.bytes([END_OF_LIST, END_OF_LIST]);
  }
  return out.u8(END_OF_LIST).table();
}

/** Each entry is its kind's code, and then its values in the order of the kind's attributes. */
class UnitWriter {
  private readonly out: TableWriter;
  private readonly ranges: TableWriter;
  /** Where the entry of each inlined function is. */
  private readonly callees = new Map<string, number>();

  constructor(
    private readonly files: FileNumbers,
    private readonly machine: Machine,
  ) {
    this.out = new TableWriter('.debug_info', machine);
    this.ranges = new TableWriter('.debug_ranges', machine);
  }

  write(functions: readonly DescribedFunction[]): Table[] {
    const { out } = this;
    const kinds = abbreviations(this.machine);
    out.counted(() => {
      out.u16(DWARF_VERSION).offsetIn(kinds.name, 0).u8(out.wordSize);
      out.u8(KINDS.unit.code).text('Muster').u8(LANGUAGE_C99);
      out.text(functions[0].lines.declared.file).text(process.cwd()).offsetIn(LINE_SECTION, 0);
      // Ranges count from the unit's address, so with 0 they are plain addresses in any section.
      out.word(0);
      this.writeRanges(functions.map((chunk) => ({ chunk, start: 0, end: chunk.size })));
      for (const chunk of functions) this.writeFunction(chunk);
      out.u8(END_OF_LIST);
    });
    return [kinds, out.table(), this.ranges.table()];
  }

  private writeFunction(chunk: DescribedFunction): void {
    const { out } = this;
    const scopes = inlinedScopes(chunk);
    this.declareCallees(scopes);
    const isExternal = chunk.linkage !== 'internal' && chunk.linkage !== 'private';
    out.u8((scopes.size > 0 ? KINDS.functionWithCalls : KINDS.function).code);
    out.text(chunk.name).u8(Number(isExternal));
    this.writeFileAndLine(chunk.lines.declared);
    out.address(chunk, 0).address(chunk, chunk.size);
    this.writeCalls(chunk, scopes);
  }

  private declareCallees(scopes: InlinedScopes): void {
    const { out, callees } = this;
    for (const { callee, children } of scopes.values()) {
      if (!callees.has(callee)) {
        callees.set(callee, out.length);
        out.u8(KINDS.callee.code).text(callee).u8(WAS_INLINED);
      }
      this.declareCallees(children);
    }
  }

  private writeCalls(chunk: FunctionChunk, scopes: InlinedScopes): void {
    const { out } = this;
    for (const { callee, location, ranges, children } of scopes.values()) {
      out.u8((children.size > 0 ? KINDS.callWithCalls : KINDS.call).code);
      out.u32(this.callees.get(callee) as number);
      this.writeRanges(ranges.map((range) => ({ chunk, ...range })));
      this.writeFileAndLine(location);
      out.uleb(location?.column ?? 0);
      this.writeCalls(chunk, children);
    }
    if (scopes.size > 0) out.u8(END_OF_LIST);
  }

  /** A call that was merged from several has no line. It is then given the first file, as 0 would be no file's number. */
  private writeFileAndLine(location: SourceLocation | undefined): void {
    this.out.uleb(location ? (this.files.get(location.file) as number) : 1).uleb(location?.line ?? 0);
  }

  private writeRanges(list: readonly (ByteRange & { readonly chunk: FunctionChunk })[]): void {
    const { out, ranges } = this;
    out.offsetIn(ranges.name, ranges.length);
    for (const { chunk, start, end } of list) ranges.address(chunk, start).address(chunk, end);
    ranges.word(END_OF_LIST).word(END_OF_LIST);
  }
}
