import type { Compiler, Machine } from '@muster/core-ir';
import { libc } from './libc.js';
import { type MappedBacking, mappedBacking } from './mapped-backing.js';
import type { Crash, Processor } from './processor.js';
import { SignalGate, TIMER_SIGNAL } from './signal-gate.js';

/** Mostly for stacks: at the default size, this has room for about a quarter of a million. */
const ADDRESS_SPACE_BYTES = 2 ** 36;

const RTLD_DEFAULT = 0;
const CLOCK_MONOTONIC = 1;
const SIGEV_THREAD_ID = 4;

/** A signal that comes while the host runs is lost, so the timer repeats. */
const TIMER_REPEAT_NANOSECONDS = 10_000_000n;

/** Signal handlers belong to the process and cannot be unchained, so one gate serves for good. */
let sharedGate: SignalGate | undefined;

function createTimer(): number {
  const event = new Int32Array(16);
  event.set([TIMER_SIGNAL, SIGEV_THREAD_ID, libc().gettid()], 2);
  const timer = new BigInt64Array(1);
  libc().timerCreate(CLOCK_MONOTONIC, event, timer);
  return Number(timer[0]);
}

/** Runs guest code in this process. It survives faults, but it is no sandbox. */
export class NativeProcessor implements Processor {
  readonly backing: MappedBacking = mappedBacking(ADDRESS_SPACE_BYTES);
  private readonly gate: SignalGate;

  constructor(compiler: Compiler, machine: Machine) {
    sharedGate ??= new SignalGate(compiler, machine);
    this.gate = sharedGate;
  }

  run(host: number, target: number, deadline: number): Crash | undefined {
    if (deadline === Number.POSITIVE_INFINITY) return this.gate.run(this.backing, host, target);
    setTimer(Math.max(1, Math.ceil(1e6 * (deadline - performance.now()))));
    const crash = this.gate.run(this.backing, host, target);
    setTimer(0);
    return crash;
  }

  findSymbol(name: string): number | undefined {
    return libc().dlsym(RTLD_DEFAULT, Buffer.from(`${name}\0`)) || undefined;
  }

  dispose(isLent: boolean): void {
    this.backing.release(isLent);
  }
}

let sharedTimer: number | undefined;

/** Zero stops the timer. */
function setTimer(nanoseconds: number): void {
  sharedTimer ??= createTimer();
  const first = [BigInt(Math.floor(nanoseconds / 1e9)), BigInt(nanoseconds % 1e9)];
  libc().timerSet(sharedTimer, 0, BigInt64Array.of(0n, TIMER_REPEAT_NANOSECONDS, ...first), null);
}
