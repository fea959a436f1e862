/** Statements on untraced memory: two shared arrays of bytes, one array for each kind of float, and slots. */
import { anyVector } from './arithmetic.js';
import { bitsOf, I32, I64, INTS, int, isFloat, lanesOf, MACHINE_INTS, PTR } from './types.js';
import type { Writer } from './writer.js';

/** An index below 64 with the largest scale and displacement, and then the widest access, stays within this. */
export const ARRAY_BYTES = 4096;
export const BYTE_ARRAYS: readonly string[] = ['@first', '@second', '%given'];

const ATOMIC_OPERATORS = ['XCHG', 'ADD', 'SUB', 'AND', 'NAND', 'OR', 'XOR', 'MAX', 'MIN', 'UMAX', 'UMIN'];

function advanced(f: Writer, base: string, bytes: string | number): string {
  return f.temporary(`PTRADD <${PTR} ${PTR}> ${base} ${bytes}`);
}

/** The bits of a NaN are not defined, so floats have arrays of their own, where they are read only as floats. */
export function arrayFor(f: Writer, lane: string): string {
  return isFloat(lane) ? `@${lane}s` : f.random.pick(BYTE_ARRAYS);
}

export function smallIndex(f: Writer): string {
  const usesCounter = f.counters.length > 0 && !f.random.oneIn(4);
  return usesCounter ? f.random.pick(f.counters) : f.emit(I32, `AND <${I32}> ${f.value(I32)} 63`);
}

/** A multiple of `size` into an array, unless that is of bytes and `size` is larger than 8. */
function address(f: Writer, lane: string, size: number): string {
  const { random } = f;
  const { word } = f.surroundings;
  const base = arrayFor(f, lane);
  if (random.oneIn(3)) return advanced(f, base, random.below(4) * size);
  const index = smallIndex(f);
  const [extension, scale, displacement] = [
    random.pick(['ZEXT', 'SEXT']),
    random.pick([size, size, 24]),
    random.below(8),
  ];
  const wide = word === I32 ? index : f.temporary(`${extension} <${I32} ${word}> ${index}`);
  return advanced(f, advanced(f, base, f.temporary(`MUL <${word}> ${wide} ${scale}`)), displacement * size);
}

function loadOrStore(f: Writer, modifiers: string, type: string, place: string): void {
  if (f.random.oneIn(2)) f.emit(type, `LOAD PTR ${modifiers} <${type}> ${place}`);
  else f.do(`STORE PTR ${modifiers} <${type}> ${place} ${f.operand(type)}`);
}

export function access(f: Writer): void {
  const type = f.random.pick([...INTS.filter((each) => bitsOf(each) % 8 === 0), 'float', 'double']);
  const size = 2 ** Math.ceil(Math.log2(bitsOf(type) / 8));
  const modifiers = f.random.pick(['ALIGN(1)', size <= 8 ? '' : 'ALIGN(8)', 'VOLATILE ALIGN(1)']);
  loadOrStore(f, modifiers, type, address(f, type, size));
}

/** Half of them read the word that callers like to change between two calls. */
export function reading(f: Writer): void {
  const type = f.random.pick(MACHINE_INTS);
  const place = f.random.oneIn(2) ? arrayFor(f, type) : address(f, type, bitsOf(type) / 8);
  f.observe({ name: f.emit(type, `LOAD PTR <${type}> ${place}`), type });
}

export function vectorAccess(f: Writer): void {
  const type = anyVector(f);
  const { lane } = lanesOf(type);
  loadOrStore(f, 'ALIGN(1)', type, address(f, lane, bitsOf(lane) / 8));
}

/** Neighbouring words, which a back end may pair up and a scheduler reorder. */
export function burst(f: Writer): void {
  const bases = f.random.several(1, 2, () => address(f, I32, 4));
  f.random.several(2, 6, () =>
    loadOrStore(f, '', I32, advanced(f, f.random.pick(bases), 4 * f.random.below(4))),
  );
}

/** One access whose address comes late and one whose address is at hand, perhaps to the same word. A scheduler would like to swap them. */
export function race(f: Writer): void {
  const { word } = f.surroundings;
  const base = arrayFor(f, I32);
  const square = (value: string): string => f.temporary(`MUL <${I32}> ${value} ${value}`);
  const offset = f.temporary(`AND <${I32}> ${square(square(square(f.value(I32))))} 32`);
  const late = advanced(f, base, word === I32 ? offset : f.temporary(`ZEXT <${I32} ${word}> ${offset}`));
  if (f.random.oneIn(2)) {
    f.emit(I32, `LOAD PTR <${I32}> ${late}`);
    f.do(`STORE PTR <${I32}> ${base} ${f.operand(I32)}`);
  } else {
    f.do(`STORE PTR <${I32}> ${late} ${f.operand(I32)}`);
    f.emit(I32, `LOAD PTR <${I32}> ${base}`);
  }
}

/** Two stores that overlap in whole or in part. Then, or between them, comes a load that may see either. */
export function overwrite(f: Writer): void {
  const base = arrayFor(f, I32);
  const storeOf = (type: string) => (): void =>
    f.do(`STORE PTR ALIGN(1) <${type}> ${advanced(f, base, f.random.oneIn(5) ? 2 : 0)} ${f.operand(type)}`);
  const [wide, other] = [storeOf(I64), storeOf(f.random.pick(MACHINE_INTS))];
  const look = (): void => {
    const place = advanced(f, f.random.pick([base, '%given']), 1);
    f.observe({ name: f.emit(I64, `LOAD PTR ALIGN(1) <${I64}> ${place}`), type: I64 });
  };
  for (const step of f.random.pick([
    [other, look, wide],
    [wide, other, look],
  ]))
    step();
}

export function atomic(f: Writer): void {
  const { random } = f;
  const type = random.pick(MACHINE_INTS);
  const place = address(f, type, bitsOf(type) / 8);
  if (random.oneIn(3)) f.do('FENCE SEQ_CST');
  if (random.oneIn(2)) {
    f.emit(
      type,
      `ATOMICRMW PTR SEQ_CST ${random.pick(ATOMIC_OPERATORS)} <${type}> ${place} ${f.operand(type)}`,
    );
    return;
  }
  const expected = random.oneIn(2) ? f.emit(type, `LOAD PTR ACQUIRE <${type}> ${place}`) : f.operand(type);
  const operands = `${place} ${expected} ${f.operand(type)}`;
  f.do(
    `(${f.offer(f.name(), type)} ${f.offer(f.name(), int(1))}) = CMPXCHG PTR SEQ_CST RELAXED <${type}> ${operands}`,
  );
}

export function block(f: Writer): void {
  const { random } = f;
  const { word } = f.surroundings;
  const given = random.oneIn(3) ? smallIndex(f) : `${random.pick([1, 3, 8, 16, 24, 37, 100])}`;
  const length =
    word === I32 || !given.startsWith('%') ? given : f.temporary(`ZEXT <${I32} ${word}> ${given}`);
  const source = random.oneIn(2) ? ['memset', f.operand(int(8))] : ['memmove', address(f, I32, 1)];
  f.do(`COMMINST @muster.${source[0]} (${address(f, I32, 1)} ${source[1]} ${length})`);
}

export function slot(f: Writer): void {
  const { name, type } = f.random.pick(f.slots);
  loadOrStore(f, 'ALIGN(8)', type, name);
}

/** Reads and writes the bytes of one slot at several types. */
export function union(f: Writer): void {
  const bytes = f.random.pick([1, 2, 4, 8]);
  loadOrStore(f, '', int(8 * bytes), advanced(f, '%union', f.random.below(16 / bytes) * bytes));
}

/** Addresses differ from run to run, but not their distances or their order. */
export function pointers(f: Writer): void {
  const ends = [0, 1].map(() => f.temporary(`SHIFTIREF PTR <${I32} ${I32}> @first ${smallIndex(f)}`));
  const [from, to] = ends.map((end) => f.temporary(`PTRCAST <${PTR} ${I64}> ${end}`));
  f.emit(I64, `SUB <${I64}> ${to} ${from}`);
  f.emit(int(1), `${f.random.pick(['EQ', 'ULT', 'UGE'])} <${PTR}> ${ends.join(' ')}`);
}
