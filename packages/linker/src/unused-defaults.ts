import type { Chunk, ObjectCode } from '@muster/core-ir';

/**
 * Drops the weak and internal functions that nothing reaches. The C library routines that an image may need are
 * added as such before anyone knows whether it does.
 */
export function withoutUnusedDefaults(code: ObjectCode): ObjectCode {
  const isOptional = (chunk: Chunk): boolean =>
    chunk.linkage !== 'external' && chunk.sectionName === undefined;
  const unused = new Map<string, Chunk>(
    code.functions.filter(isOptional).map((chunk) => [chunk.name, chunk]),
  );
  const reached: Chunk[] = [...code.functions.filter((chunk) => !isOptional(chunk)), ...code.data];
  const reach = (name: string): void => {
    const chunk = unused.get(name);
    if (chunk && unused.delete(name)) reached.push(chunk);
  };
  for (const name of code.retained ?? []) reach(name);
  for (const { target } of code.aliases) reach(target);
  for (const chunk of reached) for (const { symbol } of chunk.relocations) reach(symbol);
  return { ...code, functions: code.functions.filter((chunk) => !unused.has(chunk.name)) };
}
