import { type Inst, type MachineCode, NO_INST } from '../machine/machine-code.js';
import { FIRST_VIRTUAL, isPhysical, isVirtual, type Reg } from '../machine/registers.js';
import { COPY, Role } from '../machine/row.js';
import type { Numbering } from './numbering.js';
import { Occupancy } from './occupancy.js';

/** Bits of an occurrence's kind, beyond its `Role`. */
export const EARLY = Role.EARLY_DEF & ~Role.DEF;
export const IN_MEMORY = 16;
/** A keep-alive: it must be in its slot while the instruction runs. */
export const KEPT = 32;

/**
 * Every place where a virtual register stands, in order of position, with an instruction's reads before
 * its writes. The same walk notes where physical registers are taken.
 */
export class Occurrences {
  count = 0;
  /** The instruction's even position. */
  readonly positions: Int32Array;
  /** The operand's index in the code's pool. */
  readonly cells: Int32Array;
  readonly kinds: Int32Array;
  /** The units that the operand may use. */
  readonly allowed: Int32Array;
  /** The virtual register, counted from 0. */
  readonly virtuals: Int32Array;
  /** The next occurrence of the same virtual register, or -1. */
  readonly links: Int32Array;
  /** By virtual register. */
  readonly firsts: Int32Array;
  private readonly lasts: Int32Array;
  /** The reading occurrence of each copy between virtual registers. The writing one follows it. */
  readonly copies: number[] = [];
  readonly banks: Occupancy[] = [];
  /** By bank, for each unit and then for all: since when it has held what it holds. */
  private readonly since: Int32Array;
  private readonly code: MachineCode;

  constructor(numbering: Numbering) {
    const { code } = numbering;
    this.code = code;
    const storage = new Int32Array(code.poolSize * 6);
    const part = (index: number): Int32Array =>
      storage.subarray(index * code.poolSize, (index + 1) * code.poolSize);
    this.positions = part(0);
    this.cells = part(1);
    this.kinds = part(2);
    this.allowed = part(3);
    this.virtuals = part(4);
    this.links = part(5);
    this.firsts = new Int32Array(code.virtualCount).fill(-1);
    this.lasts = new Int32Array(code.virtualCount);
    const { bankCount } = code.isa.registers;
    this.since = new Int32Array(bankCount * 33);
    for (let bank = 0; bank < bankCount; bank++) this.banks.push(new Occupancy(numbering.size));
    for (let position = 0; position < numbering.size; position += 2) {
      const inst = numbering.instructionAt(position);
      if (inst !== NO_INST) this.scan(inst, position);
      else for (let bank = 0; bank < bankCount; bank++) this.since[bank * 33 + 32] = position;
    }
  }

  private scan(inst: Inst, position: number): void {
    const { code } = this;
    const row = code.row(inst);
    const first = code.firstOperand(inst);
    const before = this.count;
    for (let index = 0; index < code.operandCount(inst); index++) {
      const spec = index < row.operands.length ? row.operands[index] : undefined;
      const reg = code.pool[first + index];
      if (spec && !(spec.role & Role.USE)) continue;
      if (isPhysical(reg)) this.readFixed(reg, position);
      if (!isVirtual(reg)) continue;
      const kind = spec ? spec.role | (spec.inMemory ? IN_MEMORY : 0) : KEPT;
      this.add(reg, position, first + index, kind, spec?.allowed ?? -1);
    }
    for (const reg of row.uses) this.readFixed(reg, position);
    for (let index = 0; index < row.operands.length; index++) {
      const { role, inMemory, allowed } = row.operands[index];
      const reg = code.pool[first + index];
      if (!(role & Role.DEF)) continue;
      if (isPhysical(reg)) this.writeFixed(reg, role & EARLY ? position : position + 1, position + 2);
      if (!isVirtual(reg) || role & Role.USE) continue;
      this.add(reg, position, first + index, role | (inMemory ? IN_MEMORY : 0), allowed ?? -1);
    }
    for (const reg of row.defines) this.writeFixed(reg, position + 1, position + 2);
    if (row.control === 'call') this.clobber(inst, position + 1);
    if (row === COPY && this.count === before + 2) this.copies.push(before);
  }

  private add(reg: Reg, position: number, cell: number, kind: number, allowed: number): void {
    const occurrence = this.count++;
    const virtual = reg - FIRST_VIRTUAL;
    this.positions[occurrence] = position;
    this.cells[occurrence] = cell;
    this.kinds[occurrence] = kind;
    this.allowed[occurrence] = allowed;
    this.virtuals[occurrence] = virtual;
    this.links[occurrence] = -1;
    if (this.firsts[virtual] < 0) this.firsts[virtual] = occurrence;
    else this.links[this.lasts[virtual]] = occurrence;
    this.lasts[virtual] = occurrence;
  }

  /** A physical register is never live into a block, but from its very start. */
  private readFixed(reg: Reg, position: number): void {
    const { bank, units } = this.code.isa.registers.get(reg);
    for (let left = units; left !== 0; left &= left - 1) {
      const at = bank * 33 + 31 - Math.clz32(left & -left);
      this.banks[bank].reserve(
        Math.max(this.since[at], this.since[bank * 33 + 32]),
        position + 1,
        left & -left,
      );
      this.since[at] = position + 1;
    }
  }

  private writeFixed(reg: Reg, from: number, to: number): void {
    const { bank, units } = this.code.isa.registers.get(reg);
    this.banks[bank].reserve(from, to, units);
    for (let left = units; left !== 0; left &= left - 1)
      this.since[bank * 33 + 31 - Math.clz32(left & -left)] = to;
  }

  private clobber(call: Inst, position: number): void {
    const clobbers = this.code.calls.get(call)?.clobbers ?? [];
    for (let bank = 0; bank < clobbers.length; bank++) {
      this.banks[bank].reserve(position, position + 1, clobbers[bank]);
      this.since[bank * 33 + 32] = position;
    }
  }
}
