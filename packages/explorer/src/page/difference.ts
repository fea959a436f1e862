import diffSequences from '@jest/diff-sequences';
import type { Line } from '../model.js';
import type { Word } from './words.js';

export interface Row {
  readonly line: Line;
  readonly change?: 'added' | 'removed';
  /** The same instruction on the other side of a change. */
  readonly partner?: Line;
}

function sharedPlaces(keys: readonly string[], others: readonly string[]): number[] {
  const known = new Set(others);
  return [...keys.keys()].filter((place) => known.has(keys[place]));
}

/** The places of a longest common subsequence. What only one side has is left out first, as it is what costs time. */
function commonPlaces(a: readonly string[], b: readonly string[]): [number, number][] {
  const [inA, inB] = [sharedPlaces(a, b), sharedPlaces(b, a)];
  const ids = new Map(a.map((key, place) => [key, place]));
  const idsA = inA.map((place) => ids.get(a[place]));
  const idsB = inB.map((place) => ids.get(b[place]));
  const pairs: [number, number][] = [];
  diffSequences(
    inA.length,
    inB.length,
    (x, y) => idsA[x] === idsB[y],
    (count, x, y) => {
      for (let index = 0; index < count; index++) pairs.push([inA[x + index], inB[y + index]]);
    },
  );
  return pairs;
}

/** A line is matched by its instruction where that is on both sides, so an edit of it shows as a pair. Else by text. */
function matchingKeys(lines: readonly Line[], others: readonly Line[]): string[] {
  const known = new Set(others.map(({ key }) => key));
  return lines.map(({ key, text }) => (known.has(key) ? key : ` ${text}`));
}

export function differenceOf(before: readonly Line[], after: readonly Line[]): Row[] {
  const rows: Row[] = [];
  const pairs = commonPlaces(matchingKeys(before, after), matchingKeys(after, before));
  let [old, fresh] = [0, 0];
  for (const [x, y] of [...pairs, [before.length, after.length]]) {
    while (old < x) rows.push({ line: before[old++], change: 'removed' });
    while (fresh < y) rows.push({ line: after[fresh++], change: 'added' });
    const [was, is] = [before[old++], after[fresh++]];
    if (!is) break;
    if (was.text === is.text) rows.push({ line: is });
    else
      rows.push({ line: was, change: 'removed', partner: is }, { line: is, change: 'added', partner: was });
  }
  return rows;
}

/** The places of the words that the other side has too. */
export function keptWords(words: readonly Word[], others: readonly Word[]): Set<number> {
  const texts = (list: readonly Word[]): string[] => list.map(({ text }) => text);
  return new Set(commonPlaces(texts(words), texts(others)).map(([place]) => place));
}
