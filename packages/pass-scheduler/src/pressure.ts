import type { Inst, MachineCode, Reg } from '@muster/codegen';
import { unitCount } from '@muster/codegen/internal';
import type { Node } from './dependences.js';
import { virtualsOf } from './liveness.js';

/** The allocator does not colour perfectly, so this many registers of each bank are left to it. */
const RESERVE = 1;

/** The virtual registers that are live at a place, as one goes up a block, and the units that they take. */
export class LiveSet {
  readonly units: number[];
  readonly limits: number[];
  private readonly members = new Set<Reg>();

  constructor(
    private readonly code: MachineCode,
    atEnd: readonly Reg[],
  ) {
    const { registers, classes } = code.isa;
    this.units = registers.masksOf([]);
    this.limits = registers
      .masksOf(classes.flatMap((each) => each.registers))
      .map((mask) => unitCount(mask) - RESERVE);
    for (const reg of atEnd) this.add(reg);
  }

  has(reg: Reg): boolean {
    return this.members.has(reg);
  }

  bankOf(reg: Reg): number {
    return this.code.isa.registers.get(this.code.classOf(reg).registers[0]).bank;
  }

  weightOf(reg: Reg): number {
    return unitCount(this.code.isa.registers.get(this.code.classOf(reg).registers[0]).units);
  }

  stepOver(inst: Inst): void {
    const { reads, births } = virtualsOf(this.code, inst);
    for (const reg of births)
      if (this.members.delete(reg)) this.units[this.bankOf(reg)] -= this.weightOf(reg);
    for (const reg of reads) this.add(reg);
  }

  private add(reg: Reg): void {
    if (this.members.has(reg)) return;
    this.members.add(reg);
    this.units[this.bankOf(reg)] += this.weightOf(reg);
  }
}

/** A value in a region, from its write to its last read. */
interface Life {
  readonly bank: number;
  readonly weight: number;
  /** The indices of the nodes that read it, the last first. One past the last node means a later region. */
  readonly readers: number[];
}

/**
 * Keeps scheduling from causing spills. It knows how many units would be live after each instruction if
 * all that are not yet placed followed in their old order, and lets one go early only if that stays within
 * the registers at every instruction that it passes. The oldest passes none, so there is always a way on.
 */
export class Pressure {
  /** By bank, then by node. */
  private readonly after: Int32Array[];
  private readonly born: Life[][];
  private readonly read: Life[][];
  private readonly isPlaced: Uint8Array;
  private oldest = 0;

  /** Moves `live` from the region's end to its start. */
  constructor(
    code: MachineCode,
    region: readonly Inst[],
    private readonly live: LiveSet,
  ) {
    this.after = live.units.map(() => new Int32Array(region.length));
    this.born = region.map(() => []);
    this.read = region.map(() => []);
    this.isPlaced = new Uint8Array(region.length + 1);
    const lives = new Map<Reg, Life>();
    const lifeOf = (reg: Reg, isLiveBelow: boolean): Life =>
      lives.get(reg) ?? {
        bank: live.bankOf(reg),
        weight: live.weightOf(reg),
        readers: isLiveBelow ? [region.length] : [],
      };
    for (let index = region.length - 1; index >= 0; index--) {
      const { reads, births } = virtualsOf(code, region[index]);
      for (const [bank, units] of live.units.entries()) this.after[bank][index] = units;
      for (const reg of births) {
        if (live.has(reg)) this.born[index].push(lifeOf(reg, true));
        lives.delete(reg);
      }
      for (const reg of reads) {
        const life = lifeOf(reg, live.has(reg) && !births.includes(reg));
        life.readers.push(index);
        lives.set(reg, life);
        this.read[index].push(life);
      }
      live.stepOver(region[index]);
    }
  }

  allows({ index }: Node): boolean {
    for (const { bank } of this.born[index]) {
      let growth = 0;
      for (const life of this.born[index]) if (life.bank === bank) growth += life.weight;
      for (const life of this.read[index])
        if (life.bank === bank && life.readers.length === 1) growth -= life.weight;
      for (let passed = this.oldest; growth > 0 && passed < index; passed++) {
        if (!this.isPlaced[passed] && this.after[bank][passed] + growth > this.live.limits[bank])
          return false;
      }
    }
    return true;
  }

  place({ index }: Node): void {
    for (const { bank, weight } of this.born[index]) this.change(bank, this.oldest, index, weight);
    for (const { bank, weight, readers } of this.read[index]) {
      const wasLast = readers[0] === index;
      readers.splice(readers.indexOf(index), 1);
      if (wasLast) this.change(bank, readers[0] ?? this.oldest, index, -weight);
    }
    this.isPlaced[index] = 1;
    while (this.isPlaced[this.oldest]) this.oldest++;
  }

  private change(bank: number, from: number, to: number, units: number): void {
    for (let index = from; index < to; index++) this.after[bank][index] += units;
  }
}
