import type { SourceLocation } from '@muster/core-ir';
import { formatLocation } from '@muster/core-ir/internal';

/** What went wrong. docs/runtime.md gives the cause of each. */
export type FaultKind =
  | 'null-access'
  | 'bad-access'
  | 'bad-jump'
  | 'division-by-zero'
  | 'stack-overflow'
  | 'out-of-memory'
  | 'unreachable'
  | 'uncaught-exception'
  | 'bad-stack'
  | 'deadlock'
  | 'trap'
  | 'import'
  | 'client'
  | 'abort'
  | 'timeout';

/** A backtrace longer than this shows only its two ends. */
const SHOWN_FRAMES = 24;

/** Accesses below this address are taken for a field or element of null. */
const NULL_REACH = 2 ** 16;

/** One line of a fault's backtrace. */
export interface FaultFrame {
  /** The function's name, with its `@`. */
  readonly name: string;
  readonly location: SourceLocation | undefined;
}

/** Guest code did something that cannot go on. The process and the VM both survive it. */
export class GuestFault extends Error {
  override readonly name: string = 'GuestFault';
  /** Innermost first, with those that were inlined. */
  readonly frames: FaultFrame[] = [];

  constructor(
    readonly kind: FaultKind,
    message: string,
  ) {
    super(message);
  }

  /** The names of the frames. */
  get backtrace(): string[] {
    return this.frames.map(({ name }) => name);
  }

  /** The cause and the backtrace, as the command line prints them. */
  report(): string {
    const lines = this.frames.map(({ name, location }) =>
      location ? `    at ${name} (${formatLocation(location)})` : `    at ${name}`,
    );
    const hidden = lines.length - SHOWN_FRAMES;
    if (hidden > 1) lines.splice(SHOWN_FRAMES / 2, hidden, `    ... ${hidden} more frames`);
    return [`fault: ${this.message}`, ...lines].join('\n');
  }
}

export function accessFault(address: number): GuestFault {
  if (address >= 0 && address < NULL_REACH) return standardFault('null-access');
  return new GuestFault('bad-access', `bad memory access at 0x${address.toString(16)}`);
}

const STANDARD_MESSAGES = {
  'bad-jump': 'call or jump to something that is not code',
  'division-by-zero': 'division by zero',
  'null-access': 'null access',
  'stack-overflow': 'stack overflow',
  'out-of-memory': 'out of memory: the heap is full',
  unreachable: 'reached code that was marked unreachable',
  deadlock: 'deadlock: every thread waits on a futex',
  timeout: 'timeout: the program was still running at its time limit',
} as const satisfies Partial<Record<FaultKind, string>>;

export function standardFault(kind: keyof typeof STANDARD_MESSAGES): GuestFault {
  return new GuestFault(kind, STANDARD_MESSAGES[kind]);
}

/** For the flag of `@muster.fault`, such as `DIVISION_BY_ZERO`. */
export function faultForReason(reason: string): GuestFault {
  const kind = reason.toLowerCase().replaceAll('_', '-');
  if (Object.hasOwn(STANDARD_MESSAGES, kind)) return standardFault(kind as keyof typeof STANDARD_MESSAGES);
  return new GuestFault('abort', kind.replaceAll('-', ' '));
}

/** The program called C's `exit`. */
export class ProgramExit extends Error {
  override readonly name: string = 'ProgramExit';

  constructor(readonly status: number) {
    super(`the program exited with status ${status}`);
  }
}
