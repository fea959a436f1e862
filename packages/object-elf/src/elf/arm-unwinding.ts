/**
 * ARM's own unwind tables, which C++ exceptions and `_Unwind_Backtrace` read there instead of `.eh_frame`. The
 * Exception Handling ABI for the Arm Architecture gives each function one list of instructions, which pop its frame
 * as it is at a call. They move a stack pointer of the unwinder's own, `vsp`.
 */
import type { FunctionChunk, SavedRegister, UnwindRow } from '@muster/core-ir';
import { ByteWriter } from '@muster/linker';

/** DWARF's numbers. */
const [SP, FIRST_DOUBLE] = [13, 256];

const Code = {
  add: 0x00,
  subtract: 0x40,
  popMask: 0x8000,
  fromRegister: 0x90,
  finish: 0xb0,
  popArguments: 0xb1,
  addMuch: 0xb2,
  popDoubles: 0xc9,
} as const;
const [MOST_IN_ONE_STEP, LEAST_OF_MUCH] = [0x100, 0x204];

/** The first byte of an entry, for the personality routines that take up to 3 instruction bytes, or any number. */
const [SHORT_FORM, LONG_FORM] = [0x80, 0x81];

/** Calls are made only once the whole frame is there. */
function rowAtCalls(rows: readonly UnwindRow[]): UnwindRow {
  const deepestFirst = (a: UnwindRow, b: UnwindRow): number =>
    b.saved.length - a.saved.length ||
    Number(b.baseRegister !== SP) - Number(a.baseRegister !== SP) ||
    b.baseOffset - a.baseOffset;
  return rows.toSorted(deepestFirst)[0];
}

function bytesOf({ register }: SavedRegister): number {
  return register >= FIRST_DOUBLE ? 8 : 4;
}

function continues(last: SavedRegister, next: SavedRegister): boolean {
  if (next.offset !== last.offset + bytesOf(last) || bytesOf(next) !== bytesOf(last)) return false;
  if (last.register >= FIRST_DOUBLE) return next.register === last.register + 1;
  return next.register > last.register && last.register < 4 === next.register < 4;
}

/** The saved registers from the lowest address, in the runs that one instruction can pop. */
function runsOf({ saved }: UnwindRow): SavedRegister[][] {
  const runs: SavedRegister[][] = [];
  for (const each of saved.toSorted((a, b) => a.offset - b.offset)) {
    const run = runs.at(-1);
    if (run && continues(run[run.length - 1], each)) run.push(each);
    else runs.push([each]);
  }
  return runs;
}

function move(out: ByteWriter, distance: number): void {
  if (distance >= LEAST_OF_MUCH) out.u8(Code.addMuch).uleb((distance - LEAST_OF_MUCH) / 4);
  else
    for (let rest = Math.abs(distance); rest > 0; rest -= MOST_IN_ONE_STEP)
      out.u8((distance > 0 ? Code.add : Code.subtract) | (Math.min(rest, MOST_IN_ONE_STEP) / 4 - 1));
}

function pop(run: readonly SavedRegister[]): number[] {
  const first = run[0].register;
  if (first >= FIRST_DOUBLE) return [Code.popDoubles, ((first - FIRST_DOUBLE) << 4) | (run.length - 1)];
  const mask = run.reduce((bits, { register }) => bits | (1 << register), 0);
  return first < 4 ? [Code.popArguments, mask] : [(Code.popMask | (mask >> 4)) >> 8, (mask >> 4) & 0xff];
}

export function unwindInstructions({ frame }: FunctionChunk): number[] {
  const row = rowAtCalls(frame.unwind);
  const out = new ByteWriter(4);
  if (row.baseRegister !== SP) out.u8(Code.fromRegister | row.baseRegister);
  let at = -row.baseOffset;
  for (const run of runsOf(row)) {
    move(out, run[0].offset - at);
    out.bytes(pop(run));
    at = run[0].offset + run.length * bytesOf(run[0]);
  }
  move(out, -at);
  return [...out.finish()];
}

/** One word, which goes in the index itself, or else several, which go in `.ARM.extab`. */
export function unwindEntry(chunk: FunctionChunk): number[] {
  const codes = unwindInstructions(chunk);
  const isShort = codes.length <= 3;
  const count = isShort ? 1 : Math.ceil((codes.length + 2) / 4);
  const bytes = isShort ? [SHORT_FORM, ...codes] : [LONG_FORM, count - 1, ...codes];
  const padded = Buffer.alloc(4 * count, Code.finish).fill(Uint8Array.from(bytes), 0, bytes.length);
  const words = Array.from({ length: count }, (_, index) => padded.readUInt32BE(4 * index));
  // A zero ends the list of handlers, which only the long form can have.
  return isShort ? words : [...words, 0];
}
