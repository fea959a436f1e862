import { type FunctionSymbol, type Type, Types } from '@muster/core-ir';
import { StackField } from '@muster/core-ir/internal';
import type { Exit, QuickEntry, QuickResult } from '../../vm/engine.js';
import type { CompiledProgram } from './compiled-program.js';
import { CompiledStack } from './compiled-stack.js';
import type { Crash } from './processor.js';

/** A type whose values go between JavaScript and guest memory as they are. */
interface Plain {
  accepts(value: unknown): boolean;
  write(view: DataView, offset: number, value: never): void;
  read(view: DataView, offset: number): QuickResult;
}

const isNumber = (value: unknown): boolean => typeof value === 'number';

const PLAIN: ReadonlyMap<Type, Plain> = new Map<Type, Plain>([
  [
    Types.i32,
    {
      accepts: Number.isSafeInteger,
      write: (view, offset, value) => view.setInt32(offset, value, true),
      read: (view, offset) => view.getInt32(offset, true),
    },
  ],
  [
    Types.i64,
    {
      accepts: (value) => typeof value === 'bigint' || Number.isSafeInteger(value),
      write: (view, offset, value) => view.setBigInt64(offset, BigInt(value), true),
      read: (view, offset) => view.getBigInt64(offset, true),
    },
  ],
  [
    Types.f32,
    {
      accepts: isNumber,
      write: (view, offset, value) => view.setFloat32(offset, value, true),
      read: (view, offset) => view.getFloat32(offset, true),
    },
  ],
  [
    Types.f64,
    {
      accepts: isNumber,
      write: (view, offset, value) => view.setFloat64(offset, value, true),
      read: (view, offset) => view.getFloat64(offset, true),
    },
  ],
]);

class CompiledQuickEntry implements QuickEntry {
  private readonly params: Plain[];
  private readonly returned: Plain | undefined;
  /** The transfer buffer, and where the arguments lie in it. The result comes to its start. */
  private readonly transfer: DataView;
  private readonly offsets: number[];
  private record = 0;
  private top = 0;
  /** The record's stack pointer and program counter, in 32-bit pieces; and those with which a call starts. */
  private cell: Int32Array = new Int32Array();
  private start: Int32Array = new Int32Array();
  /** The low piece of the address where the stack waits once the function has returned. The first call finds it. */
  private finishedAt: number | undefined;
  private crash: Crash | undefined;

  constructor(
    private readonly program: CompiledProgram,
    readonly callee: FunctionSymbol,
  ) {
    const { memory, module, transfer } = program;
    const { fields, results } = module.types.info(callee.signature);
    this.params = fields.map((type) => PLAIN.get(type) as Plain);
    this.returned = PLAIN.get(results[0]);
    this.transfer = new DataView(memory.viewOf(transfer, 1).buffer, memory.offsetOf(transfer));
    this.offsets = program.addressesFor(fields).map((address) => address - transfer);
  }

  prepare(record: number, top: number): void {
    const { program, callee } = this;
    const { signature, convention } = callee;
    const entry = program.addressOf(callee) as number;
    new CompiledStack(program, record).start({ signature, convention, entry, top });
    if (record === this.record && top === this.top) return;
    this.record = record;
    this.top = top;
    this.cell = program.memory.integers(record, ((StackField.PC + 1) * program.memory.wordSize) / 4);
    this.start = this.cell.slice();
  }

  passes(args: readonly unknown[]): boolean {
    const { params, transfer, offsets } = this;
    if (args.length !== params.length) return false;
    for (let index = 0; index < params.length; index++) {
      if (!params[index].accepts(args[index])) return false;
      params[index].write(transfer, offsets[index], args[index] as never);
    }
    return true;
  }

  run(): boolean {
    const { cell, start } = this;
    for (let index = 0; index < cell.length; index++) cell[index] = start[index];
    this.crash = this.program.enter(this.record, Number.POSITIVE_INFINITY);
    const pc = cell[cell.length >> 1];
    return this.crash === undefined && (pc === this.finishedAt || this.isFinish(pc));
  }

  result(): QuickResult {
    return this.returned?.read(this.transfer, 0);
  }

  exit(): Exit {
    return this.program.exitAfter(this.crash);
  }

  private isFinish(lowPiece: number): boolean {
    const { program, record } = this;
    const { memory } = program;
    const pc = memory.word(record + StackField.PC * memory.wordSize);
    if (program.callWaitingAt(pc)?.service === 'finish') this.finishedAt = lowPiece;
    return lowPiece === this.finishedAt;
  }
}

export function quickEntryOf(program: CompiledProgram, callee: FunctionSymbol): QuickEntry | undefined {
  const { fields, results } = program.module.types.info(callee.signature);
  const isPlain = results.length <= 1 && [...fields, ...results].every((type) => PLAIN.has(type));
  return isPlain ? new CompiledQuickEntry(program, callee) : undefined;
}
