/** A small seeded generator (mulberry32), so that a failure can be had again. */
export function seeded(seed: number) {
  let state = seed;
  const next = () => {
    state = (state + 0x6d2b79f5) | 0;
    let mixed = Math.imul(state ^ (state >>> 15), 1 | state);
    mixed = (mixed + Math.imul(mixed ^ (mixed >>> 7), 61 | mixed)) ^ mixed;
    return (mixed ^ (mixed >>> 14)) >>> 0;
  };
  const below = (limit: number) => next() % limit;
  return { next, below, pick: <T>(choices: readonly T[]) => choices[below(choices.length)] };
}

export const range = (length: number) => Array.from({ length }, (_, index) => index);
