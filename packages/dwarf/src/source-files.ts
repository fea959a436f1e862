import type { FunctionChunk, LineTable } from '@muster/core-ir';

/** A function that has a line table. */
export type DescribedFunction = FunctionChunk & { readonly lines: LineTable };

/** Each file's number. They count from 1. */
export type FileNumbers = ReadonlyMap<string, number>;

/** Whether a function was compiled with `debug`, and has a place in some source. */
export function isDescribed(chunk: FunctionChunk): chunk is DescribedFunction {
  return chunk.lines !== undefined;
}

/** Numbers the source files that the functions name. */
export function numberFiles(functions: readonly DescribedFunction[]): FileNumbers {
  const names = new Set<string>();
  for (const { lines } of functions) {
    names.add(lines.declared.file);
    for (const row of lines.rows)
      for (const { location } of [row, ...row.inlinedCalls]) if (location) names.add(location.file);
  }
  return new Map([...names].map((name, index) => [name, index + 1]));
}
