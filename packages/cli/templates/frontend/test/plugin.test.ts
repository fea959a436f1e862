import { createCompiler, jit } from '@muster/preset';
import { expect, test } from 'vitest';
import plugin from '../src/index.js';

const compiler = await createCompiler({ plugins: [plugin] });
const load = (contents: string) =>
  jit([{ name: 'input.placeholder', contents }], { compiler, engine: 'interp' });

test('a program runs', () => {
  expect(load('x x * 1 +').main(7)).toBe(50);
});

test('a mistake is reported at its place', () => {
  expect(() => load('x\n 2 % ')).toThrow('input.placeholder:2:4: error: expected a number');
});
