import { readFileSync } from 'node:fs';

/** The levels, best first, with what Linux calls the features that each adds. */
const LEVELS: readonly (readonly [string, readonly string[]])[] = [
  ['x86-64-v4', ['avx512f', 'avx512bw', 'avx512cd', 'avx512dq', 'avx512vl']],
  ['x86-64-v3', ['avx2', 'bmi1', 'bmi2', 'fma', 'abm', 'movbe', 'f16c']],
  ['x86-64-v2', ['sse4_1', 'sse4_2', 'ssse3', 'popcnt', 'cx16']],
];

/** The highest level that this machine's processor has. */
export function hostCpu(): string {
  if (process.platform !== 'linux') return 'x86-64';
  const flags = /^flags\s*:(.*)$/m.exec(readFileSync('/proc/cpuinfo', 'latin1'))?.[1].split(' ') ?? [];
  const hasFrom = (index: number): boolean =>
    LEVELS.slice(index).every(([, needs]) => needs.every((flag) => flags.includes(flag)));
  return LEVELS.find((_, index) => hasFrom(index))?.[0] ?? 'x86-64';
}
