/** `.debug_line`: a program for a state machine that lists the rows, with one sequence for each function. */
import type { Machine } from '@muster/core-ir';
import type { DescribedFunction, FileNumbers } from './source-files.js';
import { DWARF_VERSION, type Table, TableWriter } from './table-writer.js';

/** The name of the line table. */
export const LINE_SECTION = '.debug_line';

const Standard = { advancePc: 2, advanceLine: 3, setFile: 4, setColumn: 5, setPrologueEnd: 10 } as const;
const Extended = { prefix: 0, endSequence: 1, setAddress: 2 } as const;

/** Of the standard opcodes, from 1 on. */
const OPERAND_COUNTS = [0, 1, 1, 1, 1, 0, 0, 0, 1, 0, 0, 1];

/** Every higher opcode adds a row, a few bytes and `LINE_BASE` to `LINE_BASE + LINE_RANGE - 1` lines further on. */
const OPCODE_BASE = OPERAND_COUNTS.length + 1;
const LINE_BASE = -5;
const LINE_RANGE = 14;
const MAX_SHORT_ADVANCE = Math.floor((0x100 - OPCODE_BASE) / LINE_RANGE) - 1;

export function lineProgram(
  functions: readonly DescribedFunction[],
  files: FileNumbers,
  machine: Machine,
): Table {
  const out = new TableWriter(LINE_SECTION, machine);
  out.counted(() => {
    out.u16(DWARF_VERSION).counted(() => writeHeader(out, files));
    for (const chunk of functions) writeSequence(out, chunk, files);
  });
  return out.table();
}

function writeHeader(out: TableWriter, files: FileNumbers): void {
  const [addressUnit, operationsPerInstruction, rowsAreStatements] = [1, 1, 1];
  out.bytes([addressUnit, operationsPerInstruction, rowsAreStatements, LINE_BASE, LINE_RANGE, OPCODE_BASE]);
  const endOfList = 0;
  // The list of directories is empty: a name is absolute, or starts from the unit's directory.
  out.bytes(OPERAND_COUNTS).u8(endOfList);
  const [directory, unknownTime, unknownSize] = [0, 0, 0];
  for (const name of files.keys()) out.text(name).bytes([directory, unknownTime, unknownSize]);
  out.u8(endOfList);
}

function writeSequence(out: TableWriter, chunk: DescribedFunction, files: FileNumbers): void {
  out.bytes([Extended.prefix, 1 + out.wordSize, Extended.setAddress]).address(chunk, 0);
  let state = { start: 0, file: 1, line: 1, column: 0 };
  for (const { start, location, endsPrologue } of chunk.lines.rows) {
    const { line, column } = location;
    const file = files.get(location.file) as number;
    if (file !== state.file) out.u8(Standard.setFile).uleb(file);
    if (column !== state.column) out.u8(Standard.setColumn).uleb(column);
    if (endsPrologue) out.u8(Standard.setPrologueEnd);
    addRow(out, start - state.start, line - state.line);
    state = { start, file, line, column };
  }
  out.u8(Standard.advancePc).uleb(chunk.size - state.start);
  out.bytes([Extended.prefix, 1, Extended.endSequence]);
}

function addRow(out: TableWriter, bytes: number, lines: number): void {
  const areBytesFew = bytes <= MAX_SHORT_ADVANCE;
  const areLinesFew = lines >= LINE_BASE && lines < LINE_BASE + LINE_RANGE;
  if (!areBytesFew) out.u8(Standard.advancePc).uleb(bytes);
  if (!areLinesFew) out.u8(Standard.advanceLine).sleb(lines);
  out.u8(OPCODE_BASE + LINE_RANGE * (areBytesFew ? bytes : 0) + (areLinesFew ? lines : 0) - LINE_BASE);
}
