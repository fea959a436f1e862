/**
 * Places constants among the code, within reach of the loads that follow the program counter to them.
 *
 * It runs once, after the last change to the code and before branches are relaxed. Distances are taken
 * with every instruction at the largest size to which it can still grow, so no later growth can put a
 * literal out of reach. A pool goes where control never falls through, as late as reach allows; only if
 * there is no such place in time does it get a jump around it.
 */
import { type Block, NO_BLOCK } from '@muster/core-ir';
import { labelIndex } from '../layout/thread-jumps.js';
import { type Inst, type MachineBlock, type MachineCode, NO_INST } from '../machine/machine-code.js';
import { MachineEmitter } from '../machine/machine-emitter.js';
import { type Row, UNWIND } from '../machine/row.js';

/** A constant that an instruction loads from a pool. */
export interface Literal {
  /** A data row of fixed size, and its operands. Equal literals share an entry. */
  readonly row: Row;
  readonly operands: readonly number[];
  /** How far ahead of its load it can be, and how far it can be without making the load longer. */
  readonly reach: number;
  readonly shortReach: number;
}

/** What `placeLiteralPools` must know of a machine's instructions. */
export interface LiteralPoolRules {
  readonly align: number;
  /** What an instruction loads. Its label operand is made to name the entry. */
  literalOf(code: MachineCode, inst: Inst): Literal | undefined;
  maxSize(code: MachineCode, inst: Inst): number;
  /** Whether a pool must not come between this instruction and the one before it. */
  followsClosely(code: MachineCode, inst: Inst): boolean;
}

/** Instructions that stay together. */
interface Run {
  readonly first: Inst;
  bytes: number;
  readonly loads: [Inst, Literal][];
  /** Control never passes from the code before it to its start. */
  readonly isApart: boolean;
}

const NEVER = Number.POSITIVE_INFINITY;
/** Enough for any target's jump around a pool. */
const JUMP_BYTES = 8;

function fallsThrough(code: MachineCode, inst: Inst): boolean {
  const { control, isData } = code.row(inst);
  return (
    !isData &&
    (control === undefined || control === 'branch' || control === 'call' || code.predicate(inst) !== 0)
  );
}

function runsOf(code: MachineCode, rules: LiteralPoolRules): Run[] {
  const runs: Run[] = [];
  let isApart = false;
  for (const id of code.order) {
    const { first, align } = code.blocks[id];
    if (runs.length > 0) runs[runs.length - 1].bytes += align - 1;
    // An empty block is a label for the next one's code, which is therefore fallen into.
    if (first === NO_INST) isApart = false;
    for (let inst = first; inst !== NO_INST; inst = code.next(inst)) {
      if (runs.length === 0 || !rules.followsClosely(code, inst)) {
        runs.push({ first: inst, bytes: 0, loads: [], isApart: isApart && inst === first });
      }
      const run = runs[runs.length - 1];
      const literal = rules.literalOf(code, inst);
      if (literal) run.loads.push([inst, literal]);
      run.bytes += rules.maxSize(code, inst);
      isApart = !fallsThrough(code, inst);
    }
  }
  return runs;
}

class PoolPlacer {
  private readonly emit: MachineEmitter;
  private readonly entries = new Map<string, Block>();
  private poolBytes = 0;
  /** The latest offsets at which the waiting pool can start. */
  private deadline = NEVER;
  private shortDeadline = NEVER;
  private offset = 0;
  /** The blocks that go just before a block. */
  private readonly inserted = new Map<Block, Block[]>();

  constructor(
    private readonly code: MachineCode,
    private readonly rules: LiteralPoolRules,
  ) {
    this.emit = new MachineEmitter(code);
  }

  place(runs: readonly Run[]): void {
    const stretches = distancesToNextGap(runs);
    const splits: [Inst, Block[]][] = [];
    runs.forEach((run, index) => {
      if (run.isApart && this.offset + stretches[index] > this.shortDeadline) {
        this.inserted.set(this.code.block(run.first), this.flush());
      } else if (this.offset + run.bytes + JUMP_BYTES + this.rules.align > this.deadlineWith(run)) {
        splits.push([run.first, this.flush()]);
      }
      for (const [load, literal] of run.loads) this.request(load, literal);
      this.offset += run.bytes;
    });
    this.arrange(splits, this.flush());
  }

  /** A run's own literals go at the end of the waiting pool, where a load of short reach may not find them. */
  private deadlineWith({ loads }: Run): number {
    let { deadline, poolBytes } = this;
    for (const [, { row, reach }] of poolBytes > 0 ? loads : []) {
      poolBytes += row.size;
      deadline = Math.min(deadline, this.offset + reach - poolBytes);
    }
    return deadline;
  }

  private request(load: Inst, { row, operands, reach, shortReach }: Literal): void {
    const { code } = this;
    const key = `${row.name} ${operands}`;
    let entry = this.entries.get(key);
    if (entry === undefined) {
      entry = code.addBlock().id;
      code.blocks[entry].align = this.rules.align;
      this.emit.atEnd(entry).emitWith(row, operands);
      this.entries.set(key, entry);
      this.poolBytes += row.size;
    }
    this.deadline = Math.min(this.deadline, this.offset + reach - this.poolBytes);
    this.shortDeadline = Math.min(this.shortDeadline, this.offset + shortReach - this.poolBytes);
    code.setOperand(load, labelIndex(code, load), entry);
  }

  private flush(): Block[] {
    const pool = [...this.entries.values()];
    this.offset += this.poolBytes + JUMP_BYTES + this.rules.align;
    this.entries.clear();
    this.poolBytes = 0;
    this.deadline = NEVER;
    this.shortDeadline = NEVER;
    return pool;
  }

  /** Splits from the last place to the first, so that each instruction moves once. */
  private arrange(splits: readonly [Inst, Block[]][], last: readonly Block[]): void {
    const { code } = this;
    const appended = new Map<Block, Block[]>();
    for (const [inst, pool] of splits.toReversed()) {
      const head = code.blocks[code.block(inst)];
      const tail = this.splitBefore(head, inst);
      appended.set(head.id, [...pool, tail, ...(appended.get(head.id) ?? [])]);
    }
    const around = (id: Block): Block[] => [
      ...(this.inserted.get(id) ?? []),
      id,
      ...(appended.get(id) ?? []),
    ];
    code.order = [...code.order.flatMap(around), ...last];
  }

  private splitBefore(head: MachineBlock, first: Inst): Block {
    const { code } = this;
    const tail = code.addBlock();
    for (let inst = first, next = first; inst !== NO_INST; inst = next) {
      next = code.next(inst);
      code.insert(inst, tail.id, NO_INST);
    }
    let unwind = head.last;
    while (unwind !== NO_INST && code.row(unwind) !== UNWIND) unwind = code.previous(unwind);
    tail.unwindState = unwind === NO_INST ? head.unwindState : code.operand(unwind, 0);
    tail.next = head.next;
    head.next = NO_BLOCK;
    this.emit.atEnd(head.id).emit(code.isa.control.jump, tail.id);
    return tail.id;
  }
}

/** For each run, the bytes from its start to the next place where a pool costs no jump. */
function distancesToNextGap(runs: readonly Run[]): number[] {
  const distances = runs.map(({ bytes }) => bytes);
  for (let index = runs.length - 2; index >= 0; index--) {
    if (!runs[index + 1].isApart) distances[index] += distances[index + 1];
  }
  return distances;
}

/** Places constants among the code, within reach of their loads. Call it after the last change to the code. */
export function placeLiteralPools(code: MachineCode, rules: LiteralPoolRules): void {
  const hasLiteral = (id: Block): boolean => {
    let inst = code.blocks[id].first;
    while (inst !== NO_INST && !rules.literalOf(code, inst)) inst = code.next(inst);
    return inst !== NO_INST;
  };
  if (code.order.some(hasLiteral)) new PoolPlacer(code, rules).place(runsOf(code, rules));
}
