import { type Inst, NO_INST } from '../machine/machine-code.js';
import { MachineEmitter } from '../machine/machine-emitter.js';
import { type Move, writeParallelMoves } from '../machine/parallel-moves.js';
import { isSlot, NO_REG, type Reg } from '../machine/registers.js';
import { Role } from '../machine/row.js';
import type { Allocation } from './allocation.js';
import { overlap, type Segments, union } from './segments.js';
import type { Variable } from './variables.js';

/** How many of the latest slots a variable tries to share. */
const SLOT_TRIES = 24;

interface VariableMove extends Move {
  readonly variable: Variable;
}

/** A segment of one of a variable's pieces. */
interface Stay {
  readonly from: number;
  readonly to: number;
  /** `NO_REG` for the slot. */
  readonly register: Reg;
  /** Whether the slot may be out of date as this stay in it begins. */
  isStale: boolean;
}

/** By slot: the instruction whose result is there without a store, either as an argument or by being made again. */
export type Sources = Map<Reg, Inst>;

/** Writes the chosen places into the operands, and adds a `COPY` wherever a variable changes place. */
export class Rewriter {
  readonly sources: Sources = new Map();
  /** By position. Those at an odd one are stores, which follow the moves at the even one before. */
  private readonly moves = new Map<number, VariableMove[]>();
  private readonly slots = new Map<Variable, Reg>();
  private readonly shared: { slot: Reg; segments: Segments }[] = [];
  private readonly visited: Int32Array;
  private visit = 0;

  constructor(private readonly allocation: Allocation) {
    this.visited = new Int32Array(allocation.numbering.blockCount);
  }

  run(): void {
    const { variables, code, occurrences } = this.allocation;
    for (const variable of variables) {
      const pieces =
        variable.pieces.length === 1 ? variable.pieces : variable.pieces.filter((piece) => !piece.isSplit);
      for (const piece of pieces) {
        for (const occurrence of piece.occurrences)
          code.pool[occurrences.cells[occurrence]] = piece.register || this.slotOf(variable);
      }
      for (const occurrence of variable.kept ?? [])
        code.pool[occurrences.cells[occurrence]] = this.slotOf(variable);
      if (pieces.length > 1) this.connect(variable);
    }
    const emit = new MachineEmitter(code);
    for (const position of Int32Array.from(this.moves.keys()).sort()) this.writeMoves(emit, position);
  }

  private writesOf(variable: Variable): number[] {
    return variable.occurrences.filter(
      (occurrence) => this.allocation.occurrences.kinds[occurrence] & Role.DEF,
    );
  }

  private slotOf(variable: Variable): Reg {
    const slot = this.slots.get(variable) ?? this.newSlot(variable);
    this.slots.set(variable, slot);
    return slot;
  }

  private newSlot(variable: Variable): Reg {
    const { code, numbering, occurrences } = this.allocation;
    const { bytes } = variable.registerClass;
    if (variable.rematerialisable || variable.home) {
      const slot = variable.home || code.frame.addSlot('spill', 0, 1);
      this.sources.set(slot, numbering.instructionAt(occurrences.positions[this.writesOf(variable)[0]]));
      return slot;
    }
    const fits = ({ slot, segments }: (typeof this.shared)[0]): boolean =>
      code.frame.slot(slot).size === bytes && !overlap(segments, variable.segments);
    const entry = this.shared.slice(-SLOT_TRIES).find(fits) ?? {
      slot: code.frame.addSlot('spill', bytes, bytes),
      segments: [],
    };
    if (entry.segments.length === 0) this.shared.push(entry);
    entry.segments = union(entry.segments, variable.segments.slice());
    return entry.slot;
  }

  private addMove(position: number, variable: Variable, to: Reg, from: Reg): void {
    if (!this.moves.has(position)) this.moves.set(position, []);
    this.moves
      .get(position)
      ?.push({ to: to || this.slotOf(variable), from: from || this.slotOf(variable), variable });
  }

  private connect(variable: Variable): void {
    const { numbering } = this.allocation;
    const stays: Stay[] = [];
    for (const { segments, register, isSplit } of variable.pieces) {
      for (let at = 0; !isSplit && at < segments.length; at += 2) {
        stays.push({ from: segments[at], to: segments[at + 1], register, isStale: false });
      }
    }
    stays.sort((a, b) => a.from - b.from);
    if (!variable.rematerialisable && !variable.home && stays.some((stay) => stay.register === NO_REG)) {
      this.placeStores(variable, stays);
    }
    for (let index = 1; index < stays.length; index++) {
      const { from, register } = stays[index];
      const earlier = stays[index - 1];
      if (earlier.to !== from || from === numbering.starts[numbering.blockAt(from)]) continue;
      if (register === NO_REG || register === earlier.register) continue;
      this.addMove(from, variable, register, earlier.register);
    }
  }

  /** Stores either after each write or on each way into the slot, whichever runs less often. */
  private placeStores(variable: Variable, stays: Stay[]): void {
    const { numbering, occurrences, code } = this.allocation;
    const writes = this.writesOf(variable).filter(
      (occurrence) => !isSlot(code.pool[occurrences.cells[occurrence]]),
    );
    this.visit++;
    for (const write of writes) this.spreadStaleness(stays, occurrences.positions[write] + 1);
    const entries = stays.filter((stay) => stay.isStale);
    const atEntries = entries.reduce((sum, stay) => sum + numbering.frequencyAt(stay.from), 0);
    const atWrites = writes.reduce(
      (sum, write) => sum + numbering.frequencyAt(occurrences.positions[write]),
      0,
    );
    if (atWrites <= atEntries) {
      for (const write of writes)
        this.addMove(occurrences.positions[write] + 2, variable, NO_REG, code.pool[occurrences.cells[write]]);
      return;
    }
    for (const [index, stay] of stays.entries()) {
      if (stay.isStale) this.addMove(stay.from, variable, NO_REG, stays[index - 1].register);
    }
  }

  /** Follows a value from a write, through the registers that it stays in, to where it enters the slot. */
  private spreadStaleness(stays: Stay[], write: number): void {
    const { numbering } = this.allocation;
    const pending = [write];
    while (pending.length > 0) {
      const position = pending.pop() as number;
      const block = numbering.blockAt(position);
      let index = stayAt(stays, position);
      if (index < 0) continue;
      while (stays[index].register !== NO_REG && stays[index].to < numbering.starts[block + 1]) {
        if (stays[index + 1]?.from !== stays[index].to) break;
        index++;
      }
      if (stays[index].register === NO_REG) stays[index].isStale = true;
      else if (stays[index].to >= numbering.starts[block + 1]) this.enterSuccessors(block, pending);
    }
  }

  private enterSuccessors(block: number, pending: number[]): void {
    const { numbering } = this.allocation;
    for (const next of numbering.successors[block]) {
      if (this.visited[next] !== this.visit) pending.push(numbering.starts[next]);
      this.visited[next] = this.visit;
    }
  }

  private writeMoves(emit: MachineEmitter, position: number): void {
    const { numbering, code } = this.allocation;
    const inst = numbering.instructionAt(position);
    if (inst === NO_INST) emit.atEnd(code.order[numbering.blockAt(position)]).position = 0;
    else emit.at(inst);
    const moves = this.moves.get(position) as VariableMove[];
    const write = ({ to, from, variable }: VariableMove): void =>
      void emit.copy(to, from, variable.registerClass);
    // Stores go first, since a load at the same place may want what was only just written.
    for (const move of moves) if (isSlot(move.to)) write(move);
    writeParallelMoves(
      moves.filter((move) => !isSlot(move.to)),
      {
        cells: (reg) => this.cellsOf(reg),
        write,
        park: ({ from, variable }) => {
          const { bytes } = variable.registerClass;
          const slot = code.frame.addSlot('spill', bytes, bytes);
          emit.copy(slot, from, variable.registerClass);
          return slot;
        },
      },
    );
  }

  private cellsOf(reg: Reg): number[] {
    if (isSlot(reg)) return [reg];
    const { bank, units } = this.allocation.code.isa.registers.get(reg);
    const cells: number[] = [];
    for (let left = units; left !== 0; left &= left - 1) cells.push(bank * 32 + Math.clz32(left & -left));
    return cells;
  }
}

/** The index of the stay that covers a position, or -1. */
function stayAt(stays: readonly Stay[], position: number): number {
  let low = 0;
  let high = stays.length;
  while (low < high) {
    const middle = (low + high) >> 1;
    if (stays[middle].to > position) high = middle;
    else low = middle + 1;
  }
  return low < stays.length && stays[low].from <= position ? low : -1;
}
