import { isRuntimeSymbol, type ManagedSite, StackField } from '@muster/core-ir';
import type { Tracer } from '../../heap/tracer.js';
import { NO_VALUES, type TypedValues } from '../../memory/values.js';
import { GuestFault } from '../../vm/fault.js';
import type { Exit, Frame, GuestStack } from '../engine.js';
import type { CodePoint } from './code-map.js';
import type { CompiledProgram } from './compiled-program.js';
import type { Registers } from './processor.js';
import { isStarter } from './stubs.js';
import type { UnwindStep } from './unwind-cache.js';

/** A frame of machine code. Stubs have frames too, but those are not shown. */
class CompiledFrame implements Frame {
  constructor(
    private readonly stack: CompiledStack,
    readonly point: CodePoint,
    /** The function's own stack pointer, and the frame pointer as the function left it. */
    private readonly sp: number,
    private readonly fp: number,
  ) {}

  get functionNames(): string[] {
    const { chunk, offset } = this.point;
    const position = chunk.frame.positions?.findLast((run) => run.start <= offset)?.position ?? 0;
    return [...this.stack.program.module.sources.inlinedFrom(position), chunk.name];
  }

  get instructionName(): string | undefined {
    return this.info?.name;
  }

  get hasHandler(): boolean {
    return (this.point.site?.handler ?? -1) >= 0;
  }

  keepAlives(): TypedValues {
    if (!this.info) return NO_VALUES;
    const types = this.info.types.slice(0, this.info.keepAliveCount);
    return {
      types,
      values: types.map((type, index) => this.stack.program.values.read(type, this.keptAddress(index))),
    };
  }

  traceRoots(tracer: Tracer): void {
    for (const [index, type] of this.info?.types.entries() ?? [])
      tracer.location(type, this.keptAddress(index));
  }

  unwindHere(): void {
    this.stack.continueAt(this.sp, this.handlerAddress);
  }

  /** `link` is the link register, which only a frame that was stopped by a fault can still need. */
  caller(link: number = 0): CompiledFrame | undefined {
    const { memory, machine, codeMap } = this.stack.program;
    const { row, chunk } = this.point;
    const frameAddress =
      (row.baseRegister === machine.object.dwarf.stackPointer ? this.sp : this.fp) + row.baseOffset;
    const restored = (register: number, otherwise: number): number => {
      const offset = this.savedAt(register);
      return offset === undefined ? otherwise : memory.word(frameAddress + offset);
    };
    const point = codeMap.waitingAt(
      restored(machine.object.dwarf.returnAddress, link) - machine.object.codeAddressBias,
    );
    if (!point) return undefined;
    const sp = frameAddress + chunk.frame.poppedBytes - (point.site?.poppedBytes ?? 0);
    return new CompiledFrame(this.stack, point, sp, restored(machine.runtime.framePointer.dwarf, this.fp));
  }

  private get info(): ManagedSite | undefined {
    return this.point.site?.info as ManagedSite | undefined;
  }

  private get handlerAddress(): number {
    return (
      this.point.start + (this.point.site?.handler ?? 0) + this.stack.program.machine.object.codeAddressBias
    );
  }

  private keptAddress(index: number): number {
    return this.sp + (this.point.site?.kept[index][0] as number);
  }

  private savedAt(register: number): number | undefined {
    return this.point.row.saved.find((each) => each.register === register)?.offset;
  }
}

/** How to get past a site, or to its handler, without the frame tables; if its frame has a fixed size. */
export function unwindStepOf(
  { machine }: CompiledProgram,
  { chunk, start, row, site }: CodePoint,
): UnwindStep | undefined {
  const { dwarf, codeAddressBias } = machine.object;
  const saved = row.saved.find(({ register }) => register === dwarf.returnAddress);
  if (!site || !saved || row.baseRegister !== dwarf.stackPointer) return undefined;
  const frameAddress = row.baseOffset - site.poppedBytes;
  return {
    site: start + site.offset + codeAddressBias,
    handler: site.handler < 0 ? 0 : start + site.handler + codeAddressBias,
    popped: site.poppedBytes,
    returnAddress: frameAddress + saved.offset,
    caller: frameAddress + chunk.frame.poppedBytes,
  };
}

/** A stack of machine frames. All its state is in guest memory, where inline swaps keep it current. */
export class CompiledStack implements GuestStack {
  constructor(
    readonly program: CompiledProgram,
    private readonly record: number,
  ) {}

  *frames(): Generator<Frame> {
    for (const frame of this.machineFrames()) {
      const { chunk } = frame.point;
      if (!isRuntimeSymbol(chunk) && !this.program.calls.has(chunk.name)) yield frame;
    }
  }

  resume(values: TypedValues, deadline: number): Exit {
    return this.program.run(this.record, values, deadline);
  }

  continueAt(sp: number, pc: number): void {
    this.program.memory.setWord(this.field(StackField.SP), sp);
    this.program.memory.setWord(this.field(StackField.PC), pc);
  }

  *machineFrames(): Generator<CompiledFrame> {
    const { lastFault } = this.program;
    const stopped = lastFault?.record === this.record ? lastFault.registers : undefined;
    let frame = stopped ? this.stoppedFrame(stopped) : this.waitingFrame();
    for (let link = stopped?.link; frame && !isStarter(frame.point.chunk.name); link = undefined) {
      yield frame;
      const { name } = frame.point.chunk;
      frame = frame.caller(link);
      // Stopping here in silence would hide roots from the collector.
      if (!frame) throw new GuestFault('bad-stack', `the stack is corrupt: @${name} has no caller`);
    }
  }

  private field(index: number): number {
    return this.record + index * this.program.memory.wordSize;
  }

  private waitingFrame(): CompiledFrame | undefined {
    const { memory, codeMap, machine } = this.program;
    const pc = memory.word(this.field(StackField.PC)) - machine.object.codeAddressBias;
    const point = codeMap.waitingAt(pc);
    const isAtEntry = !point?.site && codeMap.from(pc)[0]?.start === pc;
    return point && !isAtEntry
      ? new CompiledFrame(this, point, memory.word(this.field(StackField.SP)), 0)
      : undefined;
  }

  /**
   * An emulator may report the start of a run of instructions, not the one that faulted. So the frame is
   * taken to be in the first state from there on that leads to a call.
   */
  private stoppedFrame({ pc, sp, fp, link }: Registers): CompiledFrame | undefined {
    const candidates = this.program.codeMap.from(pc).map((point) => new CompiledFrame(this, point, sp, fp));
    if (candidates.length === 0) return this.callerOfBadJump(sp, fp, link);
    const leadsToCall = (frame: CompiledFrame): boolean => {
      try {
        return frame.caller(link)?.point.site !== undefined;
      } catch {
        return false;
      }
    };
    return candidates.find(leadsToCall) ?? candidates[0];
  }

  private callerOfBadJump(sp: number, fp: number, link: number | undefined): CompiledFrame | undefined {
    const { memory, codeMap, machine } = this.program;
    const point = codeMap.waitingAt((link ?? memory.word(sp)) - machine.object.codeAddressBias);
    return point && new CompiledFrame(this, point, link === undefined ? sp + memory.wordSize : sp, fp);
  }
}
