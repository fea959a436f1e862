import { type Block, NO_BLOCK } from '@muster/core-ir';
import { type Inst, type MachineCode, NO_INST } from '../machine/machine-code.js';
import { FIRST_VIRTUAL, isPhysical, isVirtual, type Reg } from '../machine/registers.js';
import { Role } from '../machine/row.js';

/** All the liveness that the one-pass allocator needs. It takes one walk backwards, and no flow analysis. */
export class BlockLives {
  /** By virtual register: the last instruction that names it, or `NO_INST` if several blocks do. */
  private readonly ends: Int32Array;
  private readonly owners: Int32Array;
  /** By instruction and bank: the units that it writes by name, and those that hold a fixed value after it. */
  private readonly writes: Int32Array;
  private readonly fixed: Int32Array;
  /** By block and bank. */
  private readonly fixedOnEntry: Int32Array;
  private readonly bankCount: number;

  constructor(private readonly code: MachineCode) {
    this.bankCount = code.isa.registers.bankCount;
    this.ends = new Int32Array(code.virtualCount);
    this.owners = new Int32Array(code.virtualCount).fill(NO_BLOCK);
    this.writes = new Int32Array(code.instructionCount * this.bankCount);
    this.fixed = new Int32Array(code.instructionCount * this.bankCount);
    this.fixedOnEntry = new Int32Array(code.blockCount * this.bankCount);
    for (const block of code.order) {
      for (let inst = code.blocks[block].last; inst !== NO_INST; inst = code.previous(inst))
        this.scan(inst, block);
    }
  }

  crossesBlocks(virtual: Reg): boolean {
    const index = virtual - FIRST_VIRTUAL;
    return this.ends[index] === NO_INST && this.owners[index] !== NO_BLOCK;
  }

  endsAt(virtual: Reg, inst: Inst): boolean {
    return this.ends[virtual - FIRST_VIRTUAL] === inst;
  }

  written(inst: Inst, bank: number): number {
    return this.writes[inst * this.bankCount + bank];
  }

  fixedAfter(inst: Inst, bank: number): number {
    return this.fixed[inst * this.bankCount + bank];
  }

  fixedAtStart(block: Block, bank: number): number {
    return this.fixedOnEntry[block * this.bankCount + bank];
  }

  private scan(inst: Inst, block: Block): void {
    const { code, bankCount, writes, fixedOnEntry: live } = this;
    const { operands, uses, defines, control } = code.row(inst);
    const here = inst * bankCount;
    if (control === 'call') writes.set(code.calls.get(inst)?.clobbers ?? [], here);
    for (const reg of defines) this.addUnits(writes, here, reg);
    for (let index = 0; index < operands.length; index++)
      if (operands[index].role & Role.DEF) this.addUnits(writes, here, code.operand(inst, index));
    for (let bank = 0; bank < bankCount; bank++) {
      this.fixed[here + bank] = live[block * bankCount + bank];
      live[block * bankCount + bank] &= ~writes[here + bank];
    }
    for (const reg of uses) this.addUnits(live, block * bankCount, reg);
    for (let index = code.operandCount(inst) - 1; index >= 0; index--) {
      const role = index < operands.length ? operands[index].role : Role.USE;
      const reg = code.operand(inst, index);
      if (role & Role.USE) this.addUnits(live, block * bankCount, reg);
      if (role & Role.MODIFY && isVirtual(reg)) this.meet(reg - FIRST_VIRTUAL, inst, block);
    }
  }

  private addUnits(masks: Int32Array, first: number, reg: Reg): void {
    if (!isPhysical(reg)) return;
    const { bank, units } = this.code.isa.registers.get(reg);
    masks[first + bank] |= units;
  }

  private meet(virtual: number, inst: Inst, block: Block): void {
    if (this.owners[virtual] === block) return;
    this.ends[virtual] = this.owners[virtual] === NO_BLOCK ? inst : NO_INST;
    this.owners[virtual] = block;
  }
}
