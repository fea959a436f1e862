import { isCopy, type MachineModel, Role, type Row } from '@muster/codegen';

/** A row's `Timing`, with names turned into numbers. */
export interface RowTiming {
  readonly latency: number;
  /** When its earliest result is written. */
  readonly firstWrite: number;
  /** By operand. */
  readonly latencies: readonly number[];
  readonly readsEarly: readonly number[];
  /** What it takes of a cycle: four bits for each unit, of which the first is the issue slots. */
  readonly demand: number;
  readonly isFirst: boolean;
}

const BITS_PER_UNIT = 4;
const MAX_UNITS = 7;
const OVERFLOW_BIT = 8;

/** Reads a machine model. A cycle's free units are one integer, so that a test for room is one addition. */
export class Timings {
  /** A cycle with nothing issued. Each field is so biased that one use too many sets its top bit. */
  readonly emptyCycle: number;
  readonly overflow: number;
  private readonly unitNames: readonly string[];
  private readonly byRow = new Map<Row, RowTiming>();

  constructor(readonly model: MachineModel) {
    this.unitNames = Object.keys(model.units);
    const counts = [model.issueWidth, ...Object.values(model.units)];
    if (this.unitNames.length > MAX_UNITS || counts.some((count) => count >= OVERFLOW_BIT / 2)) {
      throw new Error(`a machine model has at most ${MAX_UNITS} kinds of unit, and at most 3 of each`);
    }
    const pack = (fields: number[]): number =>
      fields.reduce((word, field, index) => word | (field << (BITS_PER_UNIT * index)), 0);
    this.emptyCycle = pack(counts.map((count) => OVERFLOW_BIT - 1 - count));
    this.overflow = pack(counts.map(() => OVERFLOW_BIT));
  }

  of(row: Row): RowTiming {
    let timing = this.byRow.get(row);
    if (timing === undefined) {
      timing = this.compile(row);
      this.byRow.set(row, timing);
    }
    return timing;
  }

  private compile(row: Row): RowTiming {
    const { timings, issueWidth } = this.model;
    // The allocator removes most copies.
    const timing = isCopy(row) ? { latency: 0 } : (timings[row.timing] ?? timings.alu);
    const { latency, units = [], issue, readsEarly = {}, latencies = {} } = timing;
    const slots = isCopy(row) ? 0 : issue === 'alone' ? issueWidth : 1;
    const byOperand = row.operands.map(({ name }) => latencies[name] ?? latency);
    return {
      latency,
      firstWrite: Math.min(latency, ...byOperand.filter((_, index) => row.operands[index].role & Role.DEF)),
      latencies: byOperand,
      readsEarly: row.operands.map(({ name }) => readsEarly[name] ?? 0),
      demand: units.reduce(
        (demand, unit) => demand + (1 << (BITS_PER_UNIT * (1 + this.unitNames.indexOf(unit)))),
        slots,
      ),
      isFirst: issue !== undefined,
    };
  }
}
