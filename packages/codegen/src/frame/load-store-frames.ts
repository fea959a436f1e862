/**
 * Frames for a machine with a link register, and no instructions to push and pop. From the top: argument registers
 * that must lie beside the stack arguments, the saved registers, then what the kit lays out. A frame with run-time
 * allocations keeps the stack pointer from just after the prologue in the frame pointer.
 */

import { alignUp } from '@muster/core-ir/internal';
import type { Frame } from '../machine/frame.js';
import type { Inst, MachineCode, UnwindState } from '../machine/machine-code.js';
import type { MachineEmitter } from '../machine/machine-emitter.js';
import type { Reg, RegisterClass, RegisterFile } from '../machine/registers.js';
import type { Row } from '../machine/row.js';
import type { FrameHooks, MoveHooks } from '../target/instruction-set.js';

/** How the registers of one class go to memory and to each other. */
export interface ClassMoves {
  readonly registerClass: RegisterClass;
  /** These move the class's `bytes`, and take a register, a base and an offset. */
  readonly load: Row;
  readonly store: Row;
  /** One of the two is of another bank only if a convention passes the class's values there. */
  copy(emit: MachineEmitter, to: Reg, from: Reg): void;
}

/** The few rows and registers from which the kit makes a machine's frames and moves. */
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
  /**
   * For each class that is not whole words in the stack pointer's bank. A callee-saved register is saved as the widest
   * class that lists it.
   */
  readonly otherClasses?: readonly ClassMoves[];
  /** Gives a base and an offset that `row`, or else `addImmediate`, can hold. It may first set a reserved register. */
  reach(emit: MachineEmitter, base: Reg, offset: number, row?: Row): [base: Reg, offset: number];
  /** Jumps to `overflow` if the stack pointer is less than `bytes` above the word at `limit`. Both are symbols' ids. */
  checkStack(emit: MachineEmitter, bytes: number, limit: number, overflow: number): void;
}

/** Where a callee-saved register lies, from the frame address, and what takes it there. */
interface Save {
  readonly reg: Reg;
  readonly offset: number;
  readonly moves: ClassMoves;
}

/** Finds the rows for a register. */
class MoveTable {
  private readonly words: ClassMoves;
  /** Widest first. */
  private readonly all: readonly ClassMoves[];

  constructor(private readonly machine: LoadStoreMachine) {
    const { load, store, addImmediate, stackPointer, wordBytes, otherClasses = [] } = machine;
    this.words = {
      registerClass: { name: 'word', registers: [stackPointer], bytes: wordBytes },
      load,
      store,
      copy: (emit, to, from) => emit.emit(addImmediate, to, from, 0),
    };
    this.all = [this.words, ...otherClasses].sort((a, b) => b.registerClass.bytes - a.registerClass.bytes);
  }

  /** A convention can put a value in another bank than its class's, so the class gives only the size. */
  forValue(reg: Reg, { bytes }: RegisterClass): ClassMoves {
    const found = this.all.find((moves) => moves.registerClass.bytes === bytes && this.inBankOf(moves, reg));
    return found ?? this.refuse(`move ${bytes} bytes of`, reg);
  }

  forCopy(to: Reg, from: Reg, registerClass: RegisterClass): ClassMoves {
    return this.forValue(this.inBankOf(this.words, to) ? from : to, registerClass);
  }

  forSaving(reg: Reg): ClassMoves {
    const holds = (moves: ClassMoves): boolean =>
      moves === this.words ? this.inBankOf(moves, reg) : moves.registerClass.registers.includes(reg);
    return this.all.find(holds) ?? this.refuse('save', reg);
  }

  private inBankOf({ registerClass }: ClassMoves, reg: Reg): boolean {
    const { registers } = this.machine;
    return registers.get(registerClass.registers[0]).bank === registers.get(reg).bank;
  }

  private refuse(action: string, reg: Reg): never {
    throw new Error(`nothing in otherClasses can ${action} ${this.machine.registers.nameOf(reg)}`);
  }
}

class LoadStoreFrames implements FrameHooks {
  readonly stackPointer: Reg;
  readonly framePointer: Reg;
  readonly stackAlign: number;
  readonly entryState: UnwindState;
  private readonly table: MoveTable;

  constructor(private readonly machine: LoadStoreMachine) {
    this.stackPointer = machine.stackPointer;
    this.framePointer = machine.framePointer;
    this.stackAlign = machine.stackAlign;
    this.table = new MoveTable(machine);
    this.entryState = this.bareState(0);
  }

  headerBytes({ frame }: MachineCode): number {
    const lowest = this.savesOf(frame).at(-1);
    return lowest ? -lowest.offset : frame.argumentSaveBytes;
  }

  prologue(emit: MachineEmitter, frame: Frame): void {
    const { machine, stackPointer, framePointer } = this;
    const check = emit.code.body.owner.stackCheck;
    if (frame.size === 0) return;
    if (check) machine.checkStack(emit, frame.size, check.limit.id, check.overflow.id);
    this.moveStackPointer(emit, -frame.size);
    emit.unwind(this.bareState(frame.size));
    this.transferSaved(emit, frame, 'store');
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
    this.transferSaved(emit, frame, 'load');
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
    const row = code.row(inst);
    code.rewrite(inst, row, [reg, ...this.machine.reach(emit, base, offset + added, row)]);
  }

  regrow(emit: MachineEmitter, bytes: number): void {
    this.moveStackPointer(emit, -bytes);
  }

  private onStack(emit: MachineEmitter, row: Row, reg: Reg, offset: number): void {
    emit.emit(row, reg, ...this.machine.reach(emit, this.stackPointer, offset, row));
  }

  private moveStackPointer(emit: MachineEmitter, bytes: number): void {
    if (bytes !== 0) this.onStack(emit, this.machine.addImmediate, this.stackPointer, bytes);
  }

  /** In the convention's order. Each is aligned to its size, and to the word in which unwind tables count. */
  private savesOf(frame: Frame): Save[] {
    const { wordBytes, stackAlign } = this.machine;
    let depth = frame.argumentSaveBytes;
    return frame.savedRegisters.map((reg) => {
      const moves = this.table.forSaving(reg);
      const { bytes } = moves.registerClass;
      depth = alignUp(depth + bytes, Math.max(wordBytes, Math.min(bytes, stackAlign)));
      return { reg, offset: -depth, moves };
    });
  }

  private transferSaved(emit: MachineEmitter, frame: Frame, way: 'load' | 'store'): void {
    for (const { reg, offset, moves } of this.savesOf(frame))
      this.onStack(emit, moves[way], reg, frame.size + offset);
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
    const saved = this.savesOf(frame).map(({ reg, offset }) => ({
      register: registers.get(reg).dwarf,
      offset,
    }));
    return { baseRegister: registers.get(base).dwarf, baseOffset: frame.size, saved };
  }
}

/** The link register must be callee-saved in both conventions, and among the `defines` of every call. */
export function loadStoreFrames(machine: LoadStoreMachine): FrameHooks {
  return new LoadStoreFrames(machine);
}

/** Copies, spills and reloads, for every class of the machine. */
export function loadStoreMoves(machine: LoadStoreMachine): MoveHooks {
  const table = new MoveTable(machine);
  return {
    copy: (emit, to, from, registerClass) => table.forCopy(to, from, registerClass).copy(emit, to, from),
    load: (emit, to, slot, registerClass) => emit.emit(table.forValue(to, registerClass).load, to, slot, 0),
    store: (emit, slot, from, registerClass) =>
      emit.emit(table.forValue(from, registerClass).store, from, slot, 0),
  };
}
