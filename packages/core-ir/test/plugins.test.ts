import { expect, test } from 'vitest';
import { API_VERSION, Compiler, PASS, token } from '../src/index.js';

let made = 0;
const pluginOf = (register) => ({ name: `test-${made++}`, apiVersion: API_VERSION, register });
const withPasses = (...passes) =>
  pluginOf((registry) => {
    for (const pass of passes) registry.add(PASS, { stage: 'optimise', runOnFunction() {}, ...pass });
  });
const orderOf = (plugins, options) =>
  new Compiler(plugins)
    .pipeline(options)
    .map((pass) => pass.name)
    .join(' ');

test('passes run by stage, then by what they ask, then as registered', () => {
  const builtIn = withPasses(
    { name: 'late', stage: 'refine' },
    { name: 'a' },
    { name: 'b' },
    { name: 'c', after: ['mine'] },
  );
  expect(orderOf([builtIn, withPasses({ name: 'mine', before: ['b'] })])).toBe('a mine b c late');
});

test('options choose passes, but cannot leave out a required one', () => {
  const plugins = [
    withPasses(
      { name: 'a', levels: ['2'] },
      { name: 'b' },
      { name: 'lower', stage: 'lower', required: true },
    ),
  ];
  expect(orderOf(plugins, { level: '0' })).toBe('b lower');
  expect(orderOf(plugins, { disablePasses: ['b'] })).toBe('a lower');
  expect(orderOf(plugins, { passes: ['b', 'a', 'b'] })).toBe('b a b lower');
  expect(() => orderOf(plugins, { passes: ['z'] })).toThrow('there is no pass "z"');
});

test('an order that cannot be met is an error', () => {
  expect(() => orderOf([withPasses({ name: 'a', after: ['b'] }, { name: 'b', after: ['a'] })])).toThrow(
    'no order satisfies',
  );
});

test('compilers share no contributions, and each makes a factory once', () => {
  const key = token('test-service');
  const plugin = pluginOf((registry) => registry.addFactory(key, () => ({})));
  const [first, second] = [new Compiler([plugin]), new Compiler([plugin])];
  expect(first.services.get(key)).toBe(first.services.get(token('test-service')));
  expect(first.services.get(key)).not.toBe(second.services.get(key));
  expect(new Compiler([]).services.all(key)).toEqual([]);
});

test('a later plugin replaces a service', () => {
  const key = token('test-service');
  const giving = (value) => pluginOf((registry) => registry.add(key, value));
  expect(new Compiler([giving('old'), giving('new')]).services.get(key)).toBe('new');
});

test('a plugin for another version of the interface is refused', () => {
  expect(() => new Compiler([{ ...pluginOf(() => {}), apiVersion: API_VERSION + 1 }])).toThrow(
    /the plugin test-\d+ needs version/,
  );
});
