import type { MachineCode } from '../machine/machine-code.js';
import type { MachineEmitter } from '../machine/machine-emitter.js';
import { FIRST_VIRTUAL, NO_REG, type Reg, type RegisterFile } from '../machine/registers.js';

const UNITS_PER_BANK = 32;

function lowestUnit(bank: number, units: number): number {
  return bank * UNITS_PER_BANK + Math.clz32(units & -units);
}

/** Where each virtual register's value is at one point of a walk through a block. */
export class Holdings {
  private readonly code: MachineCode;
  private readonly file: RegisterFile;
  /** By virtual register. */
  private readonly registers: Int32Array;
  private readonly slots: Int32Array;
  private readonly isStored: Uint8Array;
  private readonly lastTouched: Int32Array;
  /** By unit. */
  private readonly holders: Int32Array;
  /** By bank. */
  private readonly occupied: Int32Array;
  /** By size. */
  private readonly spareSlots: Reg[][] = [];
  private clock = 0;

  /** The stores that free a register go wherever `emit` then stands. */
  constructor(private readonly emit: MachineEmitter) {
    const { code } = emit;
    this.code = code;
    this.file = code.isa.registers;
    this.registers = new Int32Array(code.virtualCount);
    this.slots = new Int32Array(code.virtualCount);
    this.isStored = new Uint8Array(code.virtualCount);
    this.lastTouched = new Int32Array(code.virtualCount);
    this.holders = new Int32Array(this.file.bankCount * UNITS_PER_BANK);
    this.occupied = new Int32Array(this.file.bankCount);
  }

  /** `NO_REG` if it is only in its slot. */
  registerOf(virtual: Reg): Reg {
    this.lastTouched[virtual - FIRST_VIRTUAL] = ++this.clock;
    return this.registers[virtual - FIRST_VIRTUAL];
  }

  slotOf(virtual: Reg): Reg {
    const { bytes } = this.code.classOf(virtual);
    this.slots[virtual - FIRST_VIRTUAL] ||=
      this.spareSlots[bytes]?.pop() ?? this.code.frame.addSlot('spill', bytes, bytes);
    return this.slots[virtual - FIRST_VIRTUAL];
  }

  /** The register must be free. */
  hold(virtual: Reg, reg: Reg): void {
    this.release(virtual);
    const { bank, units } = this.file.get(reg);
    for (let left = units; left !== 0; left &= left - 1) this.holders[lowestUnit(bank, left)] = virtual;
    this.occupied[bank] |= units;
    this.registers[virtual - FIRST_VIRTUAL] = reg;
    this.lastTouched[virtual - FIRST_VIRTUAL] = ++this.clock;
  }

  release(virtual: Reg): void {
    const { bank, units } = this.file.get(this.registers[virtual - FIRST_VIRTUAL]);
    this.occupied[bank] &= ~units;
    this.registers[virtual - FIRST_VIRTUAL] = NO_REG;
  }

  releaseSlot(virtual: Reg): void {
    const slot = this.slots[virtual - FIRST_VIRTUAL];
    if (slot === NO_REG || this.code.frame.isReentered) return;
    const { size } = this.code.frame.slot(slot);
    this.spareSlots[size] ??= [];
    this.spareSlots[size].push(slot);
    this.slots[virtual - FIRST_VIRTUAL] = NO_REG;
  }

  setStored(virtual: Reg, isStored: boolean): void {
    this.isStored[virtual - FIRST_VIRTUAL] = Number(isStored);
  }

  /** Brings its slot up to date. */
  store(virtual: Reg): void {
    const reg = this.registers[virtual - FIRST_VIRTUAL];
    if (reg !== NO_REG && !this.isStored[virtual - FIRST_VIRTUAL])
      this.emit.copy(this.slotOf(virtual), reg, this.code.classOf(virtual));
    this.setStored(virtual, true);
  }

  evict(bank: number, units: number): void {
    while (this.occupied[bank] & units) {
      const virtual = this.holders[lowestUnit(bank, this.occupied[bank] & units)];
      this.store(virtual);
      this.release(virtual);
    }
  }

  /** Frees a register with none of the `barred` units: the hint, the first that is free, or the longest idle. */
  take(virtual: Reg, barred: number, hint: Reg): Reg {
    const { registers } = this.code.classOf(virtual);
    const { bank } = this.file.get(registers[0]);
    const taken = this.occupied[bank];
    if (!(this.file.get(hint).units & (barred | taken)) && registers.includes(hint)) return hint;
    let victim = NO_REG;
    let oldest = this.clock + 1;
    for (const reg of registers) {
      const { units } = this.file.get(reg);
      if (units & barred) continue;
      if (!(units & taken)) return reg;
      const touched = this.lastTouched[this.holders[lowestUnit(bank, units & taken)] - FIRST_VIRTUAL];
      if (touched < oldest) [victim, oldest] = [reg, touched];
    }
    if (victim === NO_REG) throw new Error('an instruction needs more registers than there are');
    this.evict(bank, this.file.get(victim).units);
    return victim;
  }
}
