/**
 * Frames for a machine with one bank of registers, a link register, and no instructions to push and pop. From the
 * top: argument registers that must lie beside the stack arguments, the saved registers, then what the kit lays
 * out. A frame with run-time allocations keeps the stack pointer from just after the prologue in the frame pointer.
 */

import type { Frame } from '../machine/frame.js';
import type { Inst, MachineCode, UnwindState } from '../machine/machine-code.js';
import type { MachineEmitter } from '../machine/machine-emitter.js';
import type { Reg, RegisterFile } from '../machine/registers.js';
import type { Row } from '../machine/row.js';
import type { FrameHooks, MoveHooks } from '../target/instruction-set.js';

export interface LoadStoreMachine {
  readonly registers: RegisterFile;
  readonly wordBytes: number;
  readonly stackAlign: number;
  readonly stackPointer: Reg;
  readonly framePointer: Reg;
  /** Carries nothing into a managed tail call, and may be changed before one. */
  readonly tailCallScratch: Reg;
  /** These, and every other row with a `base`, take a register, the base and an offset. */
  readonly load: Row;
  readonly store: Row;
  readonly addImmediate: Row;
  /** Gives a base and an offset that those rows can hold, perhaps after code that sets a reserved register. */
  reach(emit: MachineEmitter, base: Reg, offset: number): [base: Reg, offset: number];
  /** Jumps to `overflow` if the stack pointer is less than `bytes` above the word at `limit`. Both are symbols' ids. */
  checkStack(emit: MachineEmitter, bytes: number, limit: number, overflow: number): void;
}

class LoadStoreFrames implements FrameHooks {
  readonly stackPointer: Reg;
  readonly framePointer: Reg;
  readonly stackAlign: number;
  readonly entryState: UnwindState;

  constructor(private readonly machine: LoadStoreMachine) {
    this.stackPointer = machine.stackPointer;
    this.framePointer = machine.framePointer;
    this.stackAlign = machine.stackAlign;
    this.entryState = this.bareState(0);
  }

  headerBytes({ frame }: MachineCode): number {
    return frame.argumentSaveBytes + this.machine.wordBytes * frame.savedRegisters.length;
  }

  prologue(emit: MachineEmitter, frame: Frame): void {
    const { machine, stackPointer, framePointer } = this;
    const check = emit.code.body.owner.stackCheck;
    if (frame.size === 0) return;
    if (check) machine.checkStack(emit, frame.size, check.limit.id, check.overflow.id);
    this.moveStackPointer(emit, -frame.size);
    emit.unwind(this.bareState(frame.size));
    this.transferSaved(emit, frame, machine.store);
    if (frame.usesFramePointer) emit.emit(machine.addImmediate, framePointer, stackPointer, 0);
    emit.unwind(this.fullState(frame, frame.usesFramePointer ? framePointer : stackPointer));
  }

  /** A managed tail call's stack arguments move up, over the frame, to end where the function's own did. */
  epilogue(emit: MachineEmitter, frame: Frame, exit: Inst): void {
    const { machine, stackPointer, framePointer } = this;
    const stackBytes = emit.code.calls.get(exit)?.stackBytes ?? 0;
    const distance = frame.size + frame.poppedBytes - stackBytes;
    if (frame.size === 0 && distance === 0) return;
    if (frame.usesFramePointer) {
      emit.emit(machine.addImmediate, stackPointer, framePointer, 0);
      emit.unwind(this.fullState(frame, stackPointer));
    }
    this.transferSaved(emit, frame, machine.load);
    emit.unwind(this.bareState(frame.size));
    for (let offset = stackBytes - machine.wordBytes; offset >= 0; offset -= machine.wordBytes) {
      this.onStack(emit, machine.load, machine.tailCallScratch, offset);
      this.onStack(emit, machine.store, machine.tailCallScratch, offset + distance);
    }
    this.moveStackPointer(emit, distance);
    emit.unwind(this.entryState);
  }

  resolveSlot(emit: MachineEmitter, inst: Inst, offset: number, fromFramePointer: boolean): void {
    const { code } = emit;
    const [reg, , added] = code.operands(inst);
    const base = fromFramePointer ? this.framePointer : this.stackPointer;
    code.rewrite(inst, code.row(inst), [reg, ...this.machine.reach(emit, base, offset + added)]);
  }

  regrow(emit: MachineEmitter, bytes: number): void {
    this.moveStackPointer(emit, -bytes);
  }

  private onStack(emit: MachineEmitter, row: Row, reg: Reg, offset: number): void {
    emit.emit(row, reg, ...this.machine.reach(emit, this.stackPointer, offset));
  }

  private moveStackPointer(emit: MachineEmitter, bytes: number): void {
    if (bytes !== 0) this.onStack(emit, this.machine.addImmediate, this.stackPointer, bytes);
  }

  /** From the frame address. */
  private savedOffset(frame: Frame, index: number): number {
    return -frame.argumentSaveBytes - this.machine.wordBytes * (index + 1);
  }

  private transferSaved(emit: MachineEmitter, frame: Frame, row: Row): void {
    for (const [index, reg] of frame.savedRegisters.entries())
      this.onStack(emit, row, reg, frame.size + this.savedOffset(frame, index));
  }

  private bareState(depth: number): UnwindState {
    return {
      baseRegister: this.machine.registers.get(this.stackPointer).dwarf,
      baseOffset: depth,
      saved: [],
    };
  }

  private fullState(frame: Frame, base: Reg): UnwindState {
    const { registers } = this.machine;
    const saved = frame.savedRegisters.map((reg, index) => ({
      register: registers.get(reg).dwarf,
      offset: this.savedOffset(frame, index),
    }));
    return { baseRegister: registers.get(base).dwarf, baseOffset: frame.size, saved };
  }
}

/** The link register must be callee-saved in both conventions, and among the `defines` of every call. */
export function loadStoreFrames(machine: LoadStoreMachine): FrameHooks {
  return new LoadStoreFrames(machine);
}

export function loadStoreMoves({ addImmediate, load, store }: LoadStoreMachine): MoveHooks {
  return {
    copy: (emit, to, from) => emit.emit(addImmediate, to, from, 0),
    load: (emit, to, slot) => emit.emit(load, to, slot, 0),
    store: (emit, slot, from) => emit.emit(store, from, slot, 0),
  };
}
