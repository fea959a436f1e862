// Times two tiny-lang programs beside the same programs in JavaScript. Neither side's compiling is counted.
import { readFileSync } from 'node:fs';
import { jit } from '@muster/preset';
import { compile, TOP } from '../examples/tiny-lang/dist/compiler.js';

const REPEATS = 5;

/** @typedef {{ left: Tree | null, right: Tree | null }} Tree */

/** @type {(n: number) => number} */
const fibonacci = (n) => (n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2));

/** @type {(depth: number) => Tree} */
const grow = (depth) =>
  depth === 0 ? { left: null, right: null } : { left: grow(depth - 1), right: grow(depth - 1) };

/** @type {(tree: Tree) => number} */
const count = (tree) => (tree.left === null ? 1 : 1 + count(tree.left) + count(tree.right));

/** @type {Record<string, () => number>} */
const IN_JAVASCRIPT = {
  fibonacci: () => fibonacci(35),
  trees() {
    const kept = grow(16);
    let total = 0;
    for (let round = 0; round < 800; round++) total += count(grow(14));
    return total + count(kept);
  },
};

/** @type {(name: string) => () => number} */
function inTinyLang(name) {
  const source = readFileSync(
    new URL(`../examples/tiny-lang/programs/${name}.tiny`, import.meta.url),
    'utf8',
  );
  const printed = [];
  const { program } = compile(source, name, (text) => printed.push(text));
  const top = jit(program, { exports: [TOP] })[TOP];
  return () => {
    top();
    return Number(printed.splice(0).join(''));
  };
}

for (const [name, peer] of Object.entries(IN_JAVASCRIPT)) {
  const sides = [inTinyLang(name), peer];
  const best = sides.map(() => Number.POSITIVE_INFINITY);
  const results = new Set();
  for (let turn = 0; turn < REPEATS * sides.length; turn++) {
    const [side, start] = [turn % sides.length, performance.now()];
    if (results.add(sides[side]()).size > 1) throw new Error(`the two ${name} programs differ`);
    best[side] = Math.min(best[side], performance.now() - start);
  }
  console.log(
    `tiny-lang ${name}: ${best[0].toFixed(1)} ms, ${(best[0] / best[1]).toFixed(2)} times JavaScript`,
  );
}
