import { CodeBuffer, NO_INST, type Row } from '@muster/codegen';
import type { LinuxSupport } from '@muster/platform';
import { at, type EncodedCode } from '../encoding/memory-operand.js';
import { relocationsOf } from '../encoding/relocations.js';
import { R8, R9, R10, RAX, RBP, RBX, RCX, RDI, RDX, RSI, RSP } from '../hardware/registers.js';
import type { Table } from '../instructions/table.js';

type Line = readonly [Row, ...number[]];

/** Encodes instructions that name no symbol or label, and so need no function around them. */
function encodeLines(t: Table, lines: readonly Line[], out = new CodeBuffer(new Int32Array(0))): CodeBuffer {
  for (const [row, ...operands] of lines) {
    const code: EncodedCode = {
      operand: (_inst, index) => operands[index],
      module: { symbols: [] },
      body: { owner: { name: '' } },
    };
    t.facts.get(row)?.encoding.encode(out, code, NO_INST);
  }
  return out;
}

function bytesOf(out: CodeBuffer): Uint8Array {
  return out.bytes.slice(0, out.length);
}

function systemCall64(t: Table): Line[] {
  const shifts = [
    [RAX, RDI],
    [RDI, RSI],
    [RSI, RDX],
    [RDX, RCX],
    [R10, R8],
    [R8, R9],
  ];
  return [
    ...shifts.map(([to, from]): Line => [t.load[64].r, to, from]),
    [t.load[64].m, R9, ...at(RSP, 8)],
    [t.syscall],
    [t.ret],
  ];
}

function systemCall32(t: Table): Line[] {
  const saved = [RBX, RSI, RDI, RBP];
  const firstArgument = (saved.length + 1) * 4;
  return [
    ...saved.map((reg): Line => [t.push, reg]),
    ...[RAX, RBX, RCX, RDX, RSI, RDI, RBP].map(
      (reg, index): Line => [t.load[32].m, reg, ...at(RSP, firstArgument + index * 4)],
    ),
    [t.syscall],
    ...saved.toReversed().map((reg): Line => [t.pop, reg]),
    [t.ret],
  ];
}

const CALL_OPCODE = 0xe8;

export function linuxSupport(t: Table): LinuxSupport {
  const { is64, wordBits } = t.mode;
  // Four pushes keep the stack aligned, and on i386 the last is the argument.
  const start: Line[] = [
    [t.xor.from[32].r, RBP, RBP],
    [t.load[wordBits].r, RDI, RSP],
    [t.and.immediate[wordBits].r, RSP, -16],
    ...new Array<Line>(4).fill([t.push, RDI]),
  ];
  return {
    entry: (name) => {
      const out = encodeLines(t, start);
      out.u8(CALL_OPCODE);
      out.relocate(relocationsOf(t.mode).call, name, -4);
      out.u32(0);
      return { bytes: bytesOf(encodeLines(t, [[t.trap]], out)), relocations: out.relocations };
    },
    systemCall: bytesOf(encodeLines(t, is64 ? systemCall64(t) : systemCall32(t))),
    systemCallNumbers: is64
      ? { read: 0, write: 1, brk: 12, exit: 231 }
      : { read: 3, write: 4, brk: 45, exit: 252 },
  };
}
