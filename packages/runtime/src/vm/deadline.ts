import { type LoadedProgram, TICK_MILLISECONDS } from './engine.js';

/** When the outermost call from the host must have ended. Without a timeout, that is never. */
export class Deadline {
  /** As `performance.now()` counts. */
  time: number = Number.POSITIVE_INFINITY;

  constructor(
    private readonly program: Pick<LoadedProgram, 'memory' | 'state'>,
    private readonly seconds: number | undefined,
  ) {}

  start(): void {
    if (this.seconds === undefined) return;
    const { memory, state } = this.program;
    this.time = performance.now() + 1000 * this.seconds;
    for (const word of [state.overdue, state.patience]) memory.setUint32(word, 0);
  }

  isOverdue(): boolean {
    if (this.time === Number.POSITIVE_INFINITY) return false;
    const { memory, state } = this.program;
    return performance.now() > this.time + TICK_MILLISECONDS * memory.uint32(state.patience);
  }
}
