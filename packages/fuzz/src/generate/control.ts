/** Statements that hold other statements. Every loop is counted, so every program ends. */
import { binary, comparison, condition, conversion, intrinsic } from './arithmetic.js';
import { arrayFor } from './memory.js';
import { FLOATS, I1, I32, I64, int, isFloat, MACHINE_INTS } from './types.js';
import type { Writer } from './writer.js';

/** Each arm hands the block where they meet some values. */
function arms(f: Writer, labels: readonly string[], join: string, types: readonly string[]): void {
  for (const label of labels) {
    let args: string[] = [];
    f.block(label);
    f.scoped(() => {
      f.statements(3);
      args = types.map((type) => f.operand(type));
    });
    f.do(`BRANCH ${join}(${args.join(' ')})`);
  }
  for (const [index, param] of f.block(join, types).entries()) f.offer(param, types[index]);
}

function meeting(f: Writer): { join: string; types: string[]; direct: string } {
  const [join, types] = [f.name('b'), f.random.several(0, 2, () => f.anyScalar())];
  return { join, types, direct: `${join}(${types.map((type) => f.operand(type)).join(' ')})` };
}

export function branch(f: Writer): void {
  const { join, types, direct } = meeting(f);
  const labels = f.random.several(1, 2, () => f.name('b'));
  f.do(`BRANCH2 ${condition(f)} ${labels[0]}() ${labels[1] ? `${labels[1]}()` : direct}`);
  arms(f, labels, join, types);
}

/** The generator's programs run with watchpoint 1 on, and 2 off. */
export function watchedBranch(f: Writer): void {
  const { join, types, direct } = meeting(f);
  const label = f.name('b');
  const id = 1 + f.random.below(2);
  f.do(
    f.random.oneIn(2) ? `WPBRANCH ${id} ${direct} ${label}()` : `WATCHPOINT ${id} <> ${label}() ${direct}`,
  );
  arms(f, [label], join, types);
}

export function choice(f: Writer): void {
  const { random } = f;
  const { join, types, direct } = meeting(f);
  const type = random.pick([int(8), I32, I64]);
  const [first, gap] = [random.pick([0, 1, -3]), random.pick([1, 1, 2, 9])];
  const tested = f.emit(type, `SREM <${type}> ${f.value(type)} ${gap * 11}`);
  const labels = random.several(1, 5, () => f.name('b'));
  const targets = [...labels, ...labels.map(() => random.pick(labels))];
  const cases = targets.map((label, index) => `${first + index * gap} ${label}()`);
  f.do(`SWITCH <${type}> ${tested} ${direct} { ${cases.join(' ')} }`);
  arms(f, labels, join, types);
}

/** `body` gives the values of `types` for the next turn. The last ones stay in scope after the loop. */
function counted(
  f: Writer,
  mask: number,
  types: readonly string[],
  body: (counter: string, carried: string[], exit: string) => string[],
): void {
  const { random } = f;
  const [head, turn, done] = [f.name('b'), f.name('b'), f.name('b')];
  const bound = random.oneIn(2)
    ? random.below(mask + 1)
    : f.emit(I32, `AND <${I32}> ${f.value(I32)} ${mask}`);
  const [start, test, limit, step] = random.pick([
    [0, 'SLT', bound, 1],
    [0, 'SLT', bound, 1],
    [0, 'ULT', bound, 1],
    [0, 'NE', bound, 1],
    [1, 'SLE', bound, 2],
    [bound, 'SGT', 0, -1],
    [bound, 'NE', 0, -1],
  ] as const);
  f.do(`BRANCH ${head}(${[start, ...types.map((type) => f.operand(type))].join(' ')})`);
  const [counter, ...carried] = f.block(head, [I32, ...types]);
  f.do(`BRANCH2 ${f.temporary(`${test} <${I32}> ${counter} ${limit}`)} ${turn}() ${done}()`);
  f.block(turn);
  f.counters.push(counter);
  const next = body(counter, carried, done);
  f.counters.pop();
  const stepped = f.temporary(`ADD ${random.pick(['', 'NSW'])} <${I32}> ${counter} ${step}`);
  f.do(`BRANCH ${head}(${[stepped, ...next].join(' ')})`);
  f.block(done);
  for (const [index, value] of carried.entries()) f.offer(value, types[index]);
}

export function loop(f: Writer): void {
  const types = f.random.several(0, 3, () => f.random.pick([I32, I32, f.anyScalar()]));
  counted(f, f.counters.length > 0 ? 3 : 15, types, (counter, carried, exit) => {
    let next: string[] = [];
    f.scoped(() => {
      for (const [index, value] of carried.entries()) f.offer(value, types[index]);
      if (f.random.oneIn(2)) f.offer(counter, I32);
      f.statements(f.random.pick([2, 6]));
      next = types.map((type) => f.value(type));
    });
    if (f.random.oneIn(5)) {
      const [known, rest] = [f.values.length, f.name('b')];
      f.do(`BRANCH2 ${condition(f)} ${rest}() ${exit}()`);
      f.block(rest);
      f.values.length = known;
    }
    return next;
  });
}

/** A loop whose parameters change places each turn, so that its moves form a cycle. */
export function carousel(f: Writer): void {
  const type = f.random.pick([I32, f.anyScalar()]);
  const types = f.random.several(2, 4, () => type);
  counted(f, 7, types, (_counter, [first, ...rest]) => {
    f.observe({ name: first, type });
    return [...rest, first];
  });
}

function laneSelect(f: Writer, type: string): string {
  return f.emit(type, `SELECT <${I1} ${type}> ${comparison(f, type)} ${f.value(type)} ${f.operand(type)}`);
}

/** A loop of the kind that vectorisers and idiom recognisers look for, over arrays that may overlap. */
export function elementwise(f: Writer): void {
  const { random } = f;
  const types = random.several(1, 2, () => random.pick([...MACHINE_INTS, I32, ...FLOATS]));
  const sums = types.filter((type) => !isFloat(type) && random.oneIn(2));
  const invariants = types.map((type) => ({ name: f.value(type), type }));
  const outer = f.values.slice();
  counted(f, f.counters.length > 0 ? 7 : 63, sums, (counter, carried) => {
    const element = (type: string): string => {
      const start = f.temporary(
        `SHIFTIREF PTR <${type} ${I32}> ${arrayFor(f, type)} ${random.pick([0, 0, 1, 3, 70])}`,
      );
      return f.temporary(`SHIFTIREF PTR <${type} ${I32}> ${start} ${counter}`);
    };
    const before = f.values.splice(0, f.values.length, ...invariants);
    if (random.oneIn(3)) f.offer(counter, I32);
    for (const type of types) random.several(0, 2, () => f.emit(type, `LOAD PTR <${type}> ${element(type)}`));
    random.several(0, 4, () =>
      random.pick([binary, binary, binary, laneSelect, conversion, intrinsic])(f, random.pick(types)),
    );
    for (const type of types)
      if (!random.oneIn(3)) f.do(`STORE PTR <${type}> ${element(type)} ${f.value(type)}`);
    const op = random.pick(['ADD', 'ADD', 'XOR', 'OR', 'AND', 'MUL', 'SUB']);
    const next = sums.map((type, index) => f.temporary(`${op} <${type}> ${carried[index]} ${f.value(type)}`));
    f.values.splice(0, f.values.length, ...before);
    return next;
  });
  for (const sum of f.values.slice(outer.length)) f.observe(sum);
}

/** A cycle with two ways in, which no loop analysis can make a loop of. */
export function irreducible(f: Writer): void {
  const [left, right, done] = [f.name('b'), f.name('b'), f.name('b')];
  const type = f.anyScalar();
  f.do(`BRANCH2 ${condition(f)} ${left}(0 ${f.operand(type)}) ${right}(1 ${f.operand(type)})`);
  for (const [label, other] of [
    [left, right],
    [right, left],
  ]) {
    const [counter, carried] = f.block(label, [I32, type]);
    let next = '';
    f.counters.push(counter);
    f.scoped(() => {
      f.offer(carried, type);
      f.statements(3);
      next = f.value(type);
    });
    f.counters.pop();
    const stepped = f.temporary(`ADD <${I32}> ${counter} 1`);
    f.do(`BRANCH2 ${f.temporary(`ULT <${I32}> ${stepped} 4`)} ${other}(${stepped} ${next}) ${done}(${next})`);
  }
  f.offer(f.block(done, [type])[0], type);
}

/** More values than any machine has registers for, all alive across other statements. */
export function pressure(f: Writer): void {
  const types = f.random.several(1, 3, () => f.random.pick([...MACHINE_INTS, ...FLOATS]));
  const held = f.random.several(10, 24, (index) => {
    const type = f.random.pick(types);
    const place = f.temporary(`SHIFTIREF PTR <${type} ${I32}> ${arrayFor(f, type)} ${index}`);
    return { name: f.emit(type, `LOAD PTR VOLATILE <${type}> ${place}`), type };
  });
  f.random.pick([loop, branch])(f);
  for (const value of held) f.observe(value);
}
