import { type Block, ENTRY } from '@muster/core-ir';
import { type Inst, type MachineCode, NO_INST } from '../machine/machine-code.js';
import { instructionText, registerText } from '../machine/print.js';
import { isPhysical, isSlot, isVirtual, NO_REG, type Reg } from '../machine/registers.js';
import { COPY, type OperandSpec, Role } from '../machine/row.js';
import type { Sources } from './rewrite.js';

/** For each register and slot, the names from before allocation whose current value it is sure to hold. */
type State = Map<Reg, readonly Reg[]>;

function meet(into: State, other: State): boolean {
  let changed = false;
  for (const [place, names] of into) {
    const common = names.filter((name) => other.get(place)?.includes(name));
    if (common.length === names.length) continue;
    changed = true;
    if (common.length === 0) into.delete(place);
    else into.set(place, common);
  }
  return changed;
}

/**
 * Proves an allocation right without knowing how it was found, as regalloc2's checker does. It runs the
 * allocated code on symbols: a write puts the operand's old name in its new place and takes that name from
 * every other, a move carries names along, and a merge keeps what all ways in agree on. Every read must
 * then find its old name in its new place.
 */
export class AllocationChecker {
  private readonly before: Int32Array;
  private readonly originalCount: number;
  private slotsByWriter = new Map<Inst, Reg>();
  private state: State = new Map();
  /** The physical registers that copies read. */
  private readonly incoming = new Set<Reg>();

  /** Made before allocation. */
  constructor(private readonly code: MachineCode) {
    this.before = code.pool.slice(0, code.poolSize);
    this.originalCount = code.instructionCount;
    for (const inst of code.order.flatMap((block) => code.instructions(block))) {
      if (code.row(inst) === COPY && isPhysical(code.operand(inst, 1)))
        this.incoming.add(code.operand(inst, 1));
    }
  }

  check(sources: Sources): void {
    const { code } = this;
    this.slotsByWriter = new Map([...sources].map(([slot, inst]) => [inst, slot]));
    const entries = new Map<Block, State>([[ENTRY, new Map()]]);
    const pending = new Set<Block>([ENTRY]);
    for (const block of pending) {
      pending.delete(block);
      this.runBlock(block, entries.get(block) as State);
      for (const next of code.blocks[block].successors) {
        const known = entries.get(next);
        if (!known) entries.set(next, new Map(this.state));
        if (!known || meet(known, this.state)) pending.add(next);
      }
    }
  }

  private runBlock(block: Block, entry: State): void {
    const { code } = this;
    this.state = new Map(entry);
    if (block === ENTRY) this.arrive();
    for (let inst = code.blocks[block].first; inst !== NO_INST; inst = code.next(inst)) {
      if (inst >= this.originalCount)
        this.write(code.operand(inst, 0), this.state.get(code.operand(inst, 1)) ?? []);
      else if (code.row(inst) === COPY) this.runCopy(inst);
      else this.runInstruction(inst);
    }
  }

  private oldName(inst: Inst, index: number): Reg {
    return this.before[this.code.firstOperand(inst) + index];
  }

  private runCopy(copy: Inst): void {
    const { code } = this;
    const [to, from] = [this.oldName(copy, 0), this.oldName(copy, 1)];
    const isErased = code.operand(copy, 0) === NO_REG;
    if (!isErased) this.read(copy, 1);
    if (isSlot(code.operand(copy, 0)) && isSlot(code.operand(copy, 1)))
      this.fail(copy, 'it moves from slot to slot');
    if (!isErased) this.write(code.operand(copy, 0), this.state.get(code.operand(copy, 1)) ?? []);
    if (to === from) return;
    this.forget(to);
    for (const [place, names] of this.state) if (names.includes(from)) this.state.set(place, [...names, to]);
  }

  private runInstruction(inst: Inst): void {
    const { code } = this;
    const row = code.row(inst);
    const indexesWith = (role: number): number[] =>
      [...row.operands.keys()].filter((index) => (row.operands[index].role & role) === role);
    for (const index of indexesWith(Role.EARLY_DEF)) this.write(code.operand(inst, index), []);
    for (const index of indexesWith(Role.USE)) this.read(inst, index);
    for (let index = row.operands.length; index < code.operandCount(inst); index++) this.read(inst, index);
    for (const reg of row.uses) this.readFixed(inst, reg);
    const clobbers = row.control === 'call' ? code.calls.get(inst)?.clobbers : undefined;
    for (const place of this.state.keys()) {
      if (clobbers && isPhysical(place) && code.isa.registers.isAmong(place, clobbers))
        this.state.delete(place);
    }
    for (const index of indexesWith(Role.DEF)) this.define(inst, index, row.operands[index]);
    for (const reg of row.defines) {
      this.forget(reg);
      this.write(reg, [reg]);
    }
    if (clobbers) for (const reg of this.incoming) this.forget(reg);
    if (clobbers) this.arrive();
  }

  private define(inst: Inst, index: number, spec: OperandSpec): void {
    const name = this.oldName(inst, index);
    const source = this.slotsByWriter.get(inst);
    if (source === undefined) this.checkConstraint(inst, index, spec);
    this.forget(name);
    this.write(this.code.operand(inst, index), [name]);
    if (source !== undefined) this.write(source, [name]);
  }

  private read(inst: Inst, index: number): void {
    const name = this.oldName(inst, index);
    const place = this.code.operand(inst, index);
    if (isPhysical(name)) this.readFixed(inst, name);
    if (!isVirtual(name)) return;
    this.checkConstraint(inst, index, this.code.row(inst).operands[index]);
    if (this.state.get(place)?.includes(name)) return;
    this.fail(inst, `${registerText(this.code, place)} does not hold ${registerText(this.code, name)}`);
  }

  private readFixed(inst: Inst, reg: Reg): void {
    const { registers, frames } = this.code.isa;
    if (registers.get(reg).units === 0) return;
    if (reg === frames.stackPointer || reg === frames.framePointer || this.state.get(reg)?.includes(reg))
      return;
    this.fail(inst, `${registers.get(reg).name} was overwritten`);
  }

  /** At the entry and after a call, the physical registers that the code reads hold what was left there. */
  private arrive(): void {
    for (const reg of this.incoming) {
      const names = this.state.get(reg) ?? [];
      if (!names.includes(reg)) this.state.set(reg, [...names, reg]);
    }
  }

  private checkConstraint(inst: Inst, index: number, spec: OperandSpec | undefined): void {
    const { code } = this;
    const name = this.oldName(inst, index);
    const place = code.operand(inst, index);
    if (!isVirtual(name)) return;
    const fitsRegister = (): boolean =>
      spec !== undefined &&
      code.classOf(name).registers.includes(place) &&
      (code.isa.registers.get(place).units & ~(spec.allowed ?? -1)) === 0;
    if (isSlot(place) ? spec === undefined || spec.inMemory : fitsRegister()) return;
    this.fail(inst, `${registerText(code, place)} cannot stand for ${registerText(code, name)}`);
  }

  private write(place: Reg, names: readonly Reg[]): void {
    const { registers } = this.code.isa;
    for (const other of isPhysical(place) ? this.state.keys() : []) {
      if (isPhysical(other) && registers.overlap(place, other)) this.state.delete(other);
    }
    if (names.length > 0) this.state.set(place, names);
    else this.state.delete(place);
  }

  private forget(name: Reg): void {
    for (const [place, names] of this.state) {
      if (!names.includes(name)) continue;
      if (names.length === 1) this.state.delete(place);
      else
        this.state.set(
          place,
          names.filter((each) => each !== name),
        );
    }
  }

  private fail(inst: Inst, cause: string): never {
    const { code } = this;
    throw new Error(
      `bad allocation in @${code.body.owner.name}, b${code.block(inst)}, at "${instructionText(code, inst)}": ${cause}`,
    );
  }
}
