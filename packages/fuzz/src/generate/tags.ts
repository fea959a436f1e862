/**
 * Statements with alias tags, which keep C's rule: memory is read with the tag of the last store to it, or with an
 * ancestor of that. A store may give memory another type.
 */
import { arrayFor, smallIndex } from './memory.js';
import { bitsOf, I32, I64, int, PTR } from './types.js';
import type { Writer } from './writer.js';

const BYTE_TAG = 1;
/** By tag, from 2. Two of each width, as C has `long` and `long long`. */
const TYPES: readonly string[] = [int(16), int(16), I32, I32, I64, I64];

interface Tagged {
  readonly tag: number;
  readonly type: string;
}

const KINDS: readonly Tagged[] = TYPES.map((type, index) => ({ tag: index + 2, type }));

export const TAG_DEFINITIONS: readonly string[] = [
  `.tag ${BYTE_TAG} = "byte" 0`,
  ...KINDS.map(({ tag }) => `.tag ${tag} = "type ${tag}" ${BYTE_TAG}`),
];

/** `@typed` has a stretch of this many bytes for each tag, and `@reused` has no type of its own. */
const STRETCH_BYTES = 640;
export const TAGGED_ARRAYS: readonly string[] = ['@typed', '@reused'];

/** An address of which the optimiser knows nothing, so that only tags tell it from others. */
function hidden(f: Writer, array: string): string {
  f.do(`STORE PTR VOLATILE <${PTR}> @callee ${array}`);
  return f.temporary(`LOAD PTR VOLATILE <${PTR}> @callee`);
}

function element(f: Writer, type: string, base: string, index: string | number): string {
  return f.temporary(`SHIFTIREF PTR <${type} ${I32}> ${base} ${index}`);
}

function load(f: Writer, { tag, type }: Tagged, place: string): string {
  return f.emit(type, `LOAD PTR TAG(${tag}) <${type}> ${place}`);
}

function store(f: Writer, { tag, type }: Tagged, place: string, value: string): void {
  f.do(`STORE PTR TAG(${tag}) <${type}> ${place} ${value}`);
}

/** Runs `turn` for each index below `count`. */
function times(f: Writer, count: string | number, turn: (index: string) => void): void {
  const [head, done] = [f.name('b'), f.name('b')];
  f.do(`BRANCH ${head}(0)`);
  const [index] = f.block(head, [I32]);
  f.scoped(() => turn(index));
  const next = f.temporary(`ADD NSW <${I32}> ${index} 1`);
  f.do(`BRANCH2 ${f.temporary(`SLT <${I32}> ${next} ${count}`)} ${head}(${next}) ${done}()`);
  f.block(done);
}

/** Accesses to memory whose type never changes: by its own tag, as bytes, or with none. */
export function typed(f: Writer): void {
  const { random } = f;
  const places = random.several(2, 3, () => {
    const kind = random.pick(KINDS);
    const start = element(f, int(8), hidden(f, '@typed'), (kind.tag - 2) * STRETCH_BYTES);
    return { kind, place: element(f, kind.type, start, random.oneIn(3) ? smallIndex(f) : 0) };
  });
  random.several(3, 6, () => {
    const { kind, place } = random.pick(places);
    const access = random.oneIn(4) ? { tag: BYTE_TAG, type: int(8) } : kind;
    if (random.oneIn(2)) load(f, access, place);
    else if (random.oneIn(6)) f.do(`STORE PTR <${kind.type}> ${place} ${f.operand(kind.type)}`);
    else store(f, access, place, f.operand(access.type));
  });
}

/** One place has one type after another, as a block has that is freed and allocated again. */
export function retyped(f: Writer): void {
  const { random } = f;
  const lives = random.several(2, 3, () => ({
    kind: random.pick(KINDS),
    places: random.several(1, 2, () => (random.oneIn(4) ? '@reused' : hidden(f, '@reused'))),
  }));
  const values = lives.map(({ kind }) => f.operand(kind.type));
  const liveAll = (): void => {
    for (const [index, { kind, places }] of lives.entries()) {
      store(f, kind, places[0], values[index]);
      if (!random.oneIn(3)) f.observe({ name: load(f, kind, random.pick(places)), type: kind.type });
    }
  };
  if (random.oneIn(2)) times(f, random.pick([3, smallIndex(f)]), liveAll);
  else liveAll();
  const { kind, places } = lives[lives.length - 1];
  load(f, kind, random.pick(places));
}

/** An array becomes one of another type where it lies, each element being read before it is overwritten. */
export function convertedInPlace(f: Writer): void {
  const { random } = f;
  if (f.counters.length > 1) return;
  const from = random.pick(KINDS);
  const to = random.pick(
    KINDS.filter(({ tag, type }) => tag !== from.tag && bitsOf(type) <= bitsOf(from.type)),
  );
  const count = random.oneIn(2) ? 1 + random.below(40) : smallIndex(f);
  const source = element(f, from.type, hidden(f, '@reused'), random.below(3));
  const [destination, first] = [hidden(f, '@reused'), arrayFor(f, from.type)];
  times(f, count, (index) => {
    const value = f.temporary(`LOAD PTR <${from.type}> ${element(f, from.type, first, index)}`);
    store(f, from, element(f, from.type, source, index), value);
  });
  times(f, count, (index) => {
    const value = f.temporary(
      `LOAD PTR TAG(${from.tag}) <${from.type}> ${element(f, from.type, source, index)}`,
    );
    const converted = from.type === to.type ? value : f.temporary(`TRUNC <${from.type} ${to.type}> ${value}`);
    store(f, to, element(f, to.type, destination, index), converted);
  });
  times(f, count, (index) => load(f, to, element(f, to.type, destination, index)));
}
