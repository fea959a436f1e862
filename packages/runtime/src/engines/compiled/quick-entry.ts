import { type FunctionSymbol, StackField, type Type, Types } from '@muster/core-ir';
import type { Exit, QuickEntry, QuickResult } from '../engine.js';
import type { CompiledProgram } from './compiled-program.js';
import type { Crash } from './processor.js';
import { type Thunk, ThunkWord } from './thunks.js';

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
  /** The transfer buffer, and where the arguments and the result lie in that view. */
  private readonly view: DataView;
  private readonly offsets: number[];
  private readonly resultOffset: number;
  private readonly thunk: Thunk;
  private readonly entry: number;
  /** Where a stack waits once the function has returned. The first call finds that out. */
  private finishedAt = 0;
  private crash: Crash | undefined;

  constructor(
    private readonly program: CompiledProgram,
    callee: FunctionSymbol,
  ) {
    const { memory, module, transfer } = program;
    const { fields, results } = module.types.info(callee.signature);
    this.params = fields.map((type) => PLAIN.get(type) as Plain);
    this.returned = PLAIN.get(results[0]);
    this.view = memory.viewOf(transfer, 1);
    this.offsets = program.addressesFor(fields).map((address) => memory.offsetOf(address));
    this.resultOffset = memory.offsetOf(transfer);
    this.thunk = program.linker.thunk('start', callee);
    this.entry = program.addressOf(callee) as number;
  }

  passes(args: readonly unknown[]): boolean {
    const { params, view, offsets } = this;
    if (args.length !== params.length) return false;
    for (let index = 0; index < params.length; index++) {
      if (!params[index].accepts(args[index])) return false;
      params[index].write(view, offsets[index], args[index] as never);
    }
    return true;
  }

  run(record: number, top: number): boolean {
    const { program, thunk } = this;
    const { memory } = program;
    const sp = top - program.machine.runtime.stackAlignment - thunk.frameBytes;
    const pcField = record + StackField.PC * memory.wordSize;
    memory.setWord(sp + thunk.wordsOffset + ThunkWord.OPERAND * memory.wordSize, this.entry);
    memory.setWord(record + StackField.SP * memory.wordSize, sp);
    memory.setWord(pcField, thunk.pc);
    this.crash = program.enter(record, Number.POSITIVE_INFINITY);
    if (this.crash || memory.word(program.state.stack) !== record) return false;
    const pc = memory.word(pcField);
    if (pc !== this.finishedAt && program.callWaitingAt(pc)?.service === 'finish') this.finishedAt = pc;
    return pc === this.finishedAt;
  }

  result(): QuickResult {
    return this.returned?.read(this.view, this.resultOffset);
  }

  exit(): Exit {
    return this.program.exitAfter(this.crash);
  }
}

export function quickEntryOf(program: CompiledProgram, callee: FunctionSymbol): QuickEntry | undefined {
  const { fields, results } = program.module.types.info(callee.signature);
  const isPlain = results.length <= 1 && [...fields, ...results].every((type) => PLAIN.has(type));
  return isPlain ? new CompiledQuickEntry(program, callee) : undefined;
}
