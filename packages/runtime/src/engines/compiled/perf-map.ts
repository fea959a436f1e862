import { appendFileSync } from 'node:fs';
import type { ObjectCode } from '@muster/core-ir';
import type { Image } from '@muster/linker';

/** Adds functions to the file in which Linux's `perf` looks up a process's generated code. */
export function addToPerfMap({ functions }: ObjectCode, { placements }: Image): void {
  const lines = functions.map((chunk) => {
    const place = [placements.get(chunk) as number, chunk.size].map((number) => number.toString(16));
    return `${place.join(' ')} ${chunk.name.replace(/\p{Cc}/gu, '?')}\n`;
  });
  appendFileSync(`/tmp/perf-${process.pid}.map`, lines.join(''));
}
