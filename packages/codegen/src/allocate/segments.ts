/** Half-open ranges of positions, as `[from, to, from, to, ...]`, sorted and apart. */
export type Segments = number[];

/** Adds a range that starts at or after the start of the last. */
export function append(segments: Segments, from: number, to: number): void {
  if (from >= to) return;
  const last = segments.length - 1;
  if (last > 0 && segments[last] >= from) segments[last] = Math.max(segments[last], to);
  else segments.push(from, to);
}

/** The index of the first segment that ends after a position; the length if there is none. */
export function firstEndingAfter(segments: Segments, position: number): number {
  let low = 0;
  let high = segments.length >> 1;
  while (low < high) {
    const middle = (low + high) >> 1;
    if (segments[middle * 2 + 1] > position) high = middle;
    else low = middle + 1;
  }
  return low * 2;
}

export function covers(segments: Segments, position: number): boolean {
  const at = firstEndingAfter(segments, position);
  return at < segments.length && segments[at] <= position;
}

export function overlap(first: Segments, second: Segments): boolean {
  const isFirstShorter = first.length < second.length;
  const few = isFirstShorter ? first : second;
  const many = isFirstShorter ? second : first;
  for (let at = 0; at < few.length; at += 2) {
    const other = firstEndingAfter(many, few[at]);
    if (other === many.length) return false;
    if (many[other] < few[at + 1]) return true;
  }
  return false;
}

const FEW = 8;

function insert(segments: Segments, from: number, to: number): void {
  const at = firstEndingAfter(segments, from);
  const joinsEarlier = at > 0 && segments[at - 1] === from;
  const joinsLater = at < segments.length && segments[at] === to;
  if (joinsEarlier && joinsLater) segments.splice(at - 1, 2);
  else if (joinsEarlier) segments[at - 1] = to;
  else if (joinsLater) segments[at] = from;
  else if (at === segments.length) segments.push(from, to);
  else segments.splice(at, 0, from, to);
}

/** Joins two lists that do not overlap. It may reuse either. */
export function union(first: Segments, second: Segments): Segments {
  if (first.length < second.length) return union(second, first);
  if (second.length <= FEW) {
    for (let at = 0; at < second.length; at += 2) insert(first, second[at], second[at + 1]);
    return first;
  }
  const joined: Segments = [];
  let a = 0;
  let b = 0;
  while (a < first.length || b < second.length) {
    if (b === second.length || (a < first.length && first[a] < second[b]))
      append(joined, first[a++], first[a++]);
    else append(joined, second[b++], second[b++]);
  }
  return joined;
}

export function lengthOf(segments: Segments): number {
  let length = 0;
  for (let at = 0; at < segments.length; at += 2) length += segments[at + 1] - segments[at];
  return length;
}

/** The parts of `segments` within a range. */
export function clip(segments: Segments, from: number, to: number, into: Segments = []): Segments {
  for (let at = firstEndingAfter(segments, from); at < segments.length && segments[at] < to; at += 2) {
    append(into, Math.max(segments[at], from), Math.min(segments[at + 1], to));
  }
  return into;
}

/** The parts of `segments` inside `ranges`, and those outside. */
export function partition(segments: Segments, ranges: Segments): [Segments, Segments] {
  const inside: Segments = [];
  const outside: Segments = [];
  let done = 0;
  for (let at = 0; at < ranges.length; at += 2) {
    clip(segments, done, ranges[at], outside);
    clip(segments, ranges[at], ranges[at + 1], inside);
    done = ranges[at + 1];
  }
  return [inside, clip(segments, done, segments[segments.length - 1], outside)];
}
