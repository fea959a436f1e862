import type { Protection } from '../../memory/guest-memory.js';
import { loadKoffi } from './koffi.js';

/** Linux's `PROT_*` bits, which Unicorn's `UC_PROT_*` repeat. */
export const PROTECTION_BITS: Readonly<Record<Protection, number>> = {
  none: 0,
  read: 1,
  'read-write': 3,
  'read-execute': 5,
};

const PROTOTYPES = {
  mmap: 'intptr_t mmap(intptr_t, size_t, int, int, int, long)',
  munmap: 'int munmap(intptr_t, size_t)',
  mprotect: 'int mprotect(intptr_t, size_t, int)',
  madvise: 'int madvise(intptr_t, size_t, int)',
  sigaction: 'int sigaction(int, void *, void *)',
  sigaltstack: 'int sigaltstack(void *, void *)',
  dlsym: 'intptr_t dlsym(intptr_t, void *)',
  gettid: 'int gettid()',
  timerCreate: 'int timer_create(int, void *, void *)',
  timerSet: 'int timer_settime(intptr_t, int, void *, void *)',
} as const;

type SystemCall = (...args: (number | ArrayBufferView | null)[]) => number;
type Libc = Readonly<Record<keyof typeof PROTOTYPES, SystemCall>>;

let bound: Libc | undefined;

/** The host's C library. Each function throws where C would return -1. */
export function libc(): Libc {
  bound ??= bind();
  return bound;
}

function bind(): Libc {
  const koffi = loadKoffi();
  const library = koffi.load(null);
  const checked = ([name, prototype]: [string, string]): [string, SystemCall] => {
    let call: SystemCall | undefined;
    return [
      name,
      (...args) => {
        call ??= library.func(prototype);
        const result = call(...args);
        if (result === -1) throw new Error(`${name} failed with errno ${koffi.errno()}`);
        return result;
      },
    ];
  };
  return Object.fromEntries(Object.entries(PROTOTYPES).map(checked)) as Libc;
}
