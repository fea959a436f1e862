import { type Block, ENTRY, type Position } from '@muster/core-ir';
import { type Inst, type MachineCode, NO_INST, type UnwindState } from './machine-code.js';
import { isVirtual, type Reg, type RegisterClass } from './registers.js';
import { COPY, type Row, UNWIND } from './row.js';

/** Adds machine instructions at a place in a function. */
export class MachineEmitter {
  block: Block = ENTRY;
  before: Inst = NO_INST;
  position: Position = 0;

  constructor(readonly code: MachineCode) {}

  /** Before an instruction, and with its source position. */
  at(inst: Inst): this {
    this.block = this.code.block(inst);
    this.before = inst;
    this.position = this.code.position(inst);
    return this;
  }

  after(inst: Inst): this {
    this.at(inst).before = this.code.next(inst);
    return this;
  }

  atStart(block: Block): this {
    this.block = block;
    this.before = this.code.blocks[block].first;
    return this;
  }

  atEnd(block: Block): this {
    this.block = block;
    this.before = NO_INST;
    return this;
  }

  emit(row: Row, ...operands: number[]): Inst {
    return this.emitWith(row, operands);
  }

  emitWith(row: Row, operands: readonly number[]): Inst {
    const inst = this.code.create(row, operands, this.position);
    this.code.insert(inst, this.block, this.before);
    return inst;
  }

  /** A move. Unless one side is virtual, the class must be given. */
  copy(to: Reg, from: Reg, registerClass?: RegisterClass): Inst {
    const { code } = this;
    const known = registerClass ?? code.classOf(isVirtual(to) ? to : from);
    return this.emit(COPY, to, from, code.isa.classes.indexOf(known));
  }

  /** Records how the frame looks after the instructions so far. */
  unwind(state: UnwindState): void {
    this.emit(UNWIND, this.code.unwindStates.push(state) - 1);
  }
}
