/** How one kind of instruction goes through the pipeline. Operands are named as in the rows. */
export interface Timing {
  /** Cycles from its issue until an instruction that reads its result at the usual time can issue. */
  readonly latency: number;
  /** The units that it takes in the cycle of its issue. */
  readonly units?: readonly string[];
  /** It must be the `first` of its cycle, or be issued `alone`. */
  readonly issue?: 'first' | 'alone';
  /** Operands that it reads earlier (positive) or later (negative) than usual, by that many cycles. */
  readonly readsEarly?: Readonly<Record<string, number>>;
  /** Results that are ready at another time than `latency`. */
  readonly latencies?: Readonly<Record<string, number>>;
}

/** What a scheduler knows about a processor that issues in program order. */
export interface MachineModel {
  readonly issueWidth: number;
  /** No instruction writes its result before an earlier one has, so a quick one waits behind a slow one. */
  readonly completesInOrder?: boolean;
  /** A run of predicated instructions is opened by one more instruction. */
  readonly predicationTakesSlot?: boolean;
  /** How many there are of each unit. */
  readonly units: Readonly<Record<string, number>>;
  /** By `Row.timing`. `alu` must be there, and stands in for any that is not. */
  readonly timings: Readonly<Record<string, Timing>>;
}
