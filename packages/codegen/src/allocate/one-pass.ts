import type { Block } from '@muster/core-ir';
import { type Inst, type MachineCode, NO_INST } from '../machine/machine-code.js';
import { MachineEmitter } from '../machine/machine-emitter.js';
import { FIRST_VIRTUAL, isPhysical, isVirtual, NO_REG, type Reg } from '../machine/registers.js';
import { COPY, type OperandSpec, Role } from '../machine/row.js';
import { BlockLives } from './block-lives.js';
import { Holdings } from './holdings.js';
import type { Sources } from './rewrite.js';

/**
 * The allocator of `-O0`. It walks each block once, and hands out registers as instructions need them. A value
 * that several blocks name is stored after each write, so every block starts with all registers free.
 */
class OnePassAllocator {
  private readonly emit: MachineEmitter;
  private readonly lives: BlockLives;
  private readonly holdings: Holdings;
  /** By bank: the units that the current instruction reads or that hold a fixed value; and those that it writes. */
  private readonly reading: Int32Array;
  private readonly writing: Int32Array;
  /** By bank: the frame pointer, where the function has one. */
  private readonly reserved: readonly number[];
  /** For each operand of the current instruction: its virtual register, or `NO_REG`. */
  private readonly names: Reg[] = [];
  private inst: Inst = NO_INST;

  constructor(private readonly code: MachineCode) {
    const { registers } = code.isa;
    this.emit = new MachineEmitter(code);
    this.lives = new BlockLives(code);
    this.holdings = new Holdings(this.emit);
    this.reading = new Int32Array(registers.bankCount);
    this.writing = new Int32Array(registers.bankCount);
    this.reserved = registers.masksOf(code.reservedRegisters);
  }

  run(): void {
    const { code, lives } = this;
    // These get their slots before any is spare, since they may be live wherever another value is.
    for (let virtual = FIRST_VIRTUAL; virtual < FIRST_VIRTUAL + code.virtualCount; virtual++)
      if (lives.crossesBlocks(virtual)) this.holdings.slotOf(virtual);
    for (const block of code.order) this.walk(block);
  }

  private walk(block: Block): void {
    const { code, lives, reading } = this;
    for (let bank = 0; bank < reading.length; bank++) reading[bank] = lives.fixedAtStart(block, bank);
    for (let inst = code.blocks[block].first; inst !== NO_INST; ) {
      const next = code.next(inst);
      this.allocate(inst);
      for (let bank = 0; bank < reading.length; bank++) reading[bank] = lives.fixedAfter(inst, bank);
      inst = next;
    }
    // All that is still held is stored already.
    for (let bank = 0; bank < reading.length; bank++) this.holdings.evict(bank, -1);
  }

  private allocate(inst: Inst): void {
    const { code, lives, holdings, names, writing } = this;
    const { operands } = code.row(inst);
    const count = code.operandCount(inst);
    this.inst = inst;
    this.emit.at(inst);
    for (let index = 0; index < count; index++) this.note(index, operands[index]);
    for (let bank = 0; bank < writing.length; bank++)
      writing[bank] = lives.written(inst, bank) | lives.fixedAfter(inst, bank);
    this.placeReads(operands, count);
    for (let bank = 0; bank < writing.length; bank++) holdings.evict(bank, lives.written(inst, bank));
    for (let index = 0; index < operands.length; index++)
      if (names[index] && operands[index].role & Role.DEF) this.placeWrite(index, operands[index]);
    this.emit.after(inst);
    for (let index = 0; index < count; index++) if (names[index]) this.finish(names[index]);
  }

  private note(index: number, spec: OperandSpec | undefined): void {
    const reg = this.code.operand(this.inst, index);
    const role = spec?.role ?? Role.USE;
    this.names[index] = role & Role.MODIFY && isVirtual(reg) ? reg : NO_REG;
    if (role === Role.EARLY_DEF && isPhysical(reg)) {
      const { bank, units } = this.code.isa.registers.get(reg);
      this.reading[bank] |= units;
      this.holdings.evict(bank, units);
    }
  }

  /** Operands with few registers to choose from go first. */
  private placeReads(operands: readonly OperandSpec[], count: number): void {
    const { code, inst, names, holdings } = this;
    for (let index = operands.length; index < count; index++) {
      if (!names[index]) continue;
      holdings.store(names[index]);
      code.setOperand(inst, index, holdings.slotOf(names[index]));
    }
    for (let round = 0; round < 2; round++) {
      for (let index = 0; index < operands.length; index++) {
        const spec = operands[index];
        if (names[index] && spec.role & Role.USE && (spec.allowed === undefined) === (round === 1))
          this.placeRead(index, spec);
      }
    }
    for (let index = 0; index < count; index++)
      if (names[index] && this.lives.endsAt(names[index], inst)) holdings.release(names[index]);
  }

  private placeRead(index: number, spec: OperandSpec): void {
    const { code, inst, holdings } = this;
    const virtual = this.names[index];
    const held = holdings.registerOf(virtual);
    if (held === NO_REG && code.row(inst) === COPY) {
      code.setOperand(inst, index, holdings.slotOf(virtual));
      return;
    }
    const bank = this.bankOf(virtual);
    const unfit = ~(spec.allowed ?? -1) | (spec.role & Role.DEF ? this.writing[bank] : 0);
    let reg = held;
    if (held === NO_REG || this.unitsOf(held) & unfit) {
      reg = holdings.take(
        virtual,
        unfit | this.reading[bank] | this.reserved[bank] | this.unitsOf(held),
        NO_REG,
      );
      this.emit.copy(reg, held || holdings.slotOf(virtual), code.classOf(virtual));
      holdings.hold(virtual, reg);
      if (held === NO_REG) holdings.setStored(virtual, true);
    }
    this.reading[bank] |= this.unitsOf(reg);
    if (spec.role & Role.DEF) this.writing[bank] |= this.unitsOf(reg);
    code.setOperand(inst, index, reg);
  }

  private placeWrite(index: number, spec: OperandSpec): void {
    const { code, inst, holdings } = this;
    const virtual = this.names[index];
    const bank = this.bankOf(virtual);
    holdings.release(virtual);
    if (spec.role !== Role.MODIFY) {
      const source = code.row(inst) === COPY ? code.operand(inst, 1) : NO_REG;
      const inputs = spec.role === Role.EARLY_DEF ? this.reading[bank] : 0;
      const barred = ~(spec.allowed ?? -1) | this.writing[bank] | this.reserved[bank] | inputs;
      code.setOperand(inst, index, holdings.take(virtual, barred, isPhysical(source) ? source : NO_REG));
    }
    holdings.hold(virtual, code.operand(inst, index));
    holdings.setStored(virtual, false);
    this.writing[bank] |= this.unitsOf(code.operand(inst, index));
  }

  private finish(virtual: Reg): void {
    if (this.lives.crossesBlocks(virtual)) this.holdings.store(virtual);
    if (!this.lives.endsAt(virtual, this.inst)) return;
    this.holdings.release(virtual);
    this.holdings.releaseSlot(virtual);
  }

  private bankOf(virtual: Reg): number {
    return this.code.isa.registers.get(this.code.classOf(virtual).registers[0]).bank;
  }

  private unitsOf(reg: Reg): number {
    return this.code.isa.registers.get(reg).units;
  }
}

/** Every value that it puts in a slot is stored there, so it gives no other sources. */
export function allocateInOnePass(code: MachineCode): Sources {
  new OnePassAllocator(code).run();
  return new Map();
}
