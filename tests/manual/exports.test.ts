import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { ROOT } from '../cli/muster.js';

const read = (path) => readFileSync(join(ROOT, path), 'utf8');

describe.each([
  ['@muster/core-ir', 'core-ir', 'core-ir.md'],
  ['@muster/pass-opt', 'pass-opt', 'writing-a-pass.md'],
])('%s', (specifier, report, page) => {
  const declared = read(`api/${report}.api.md`).matchAll(/^\/\/ @public(.*)\nexport \w+ (\w+)/gm);
  const exported = [...declared].map(([, remarks, name]) => ({ remarks, name }));
  const names = exported.map(({ name }) => name);

  test(`docs/${page} mentions every name`, async () => {
    const all = new Set([...names, ...Object.keys(await import(specifier))]);
    const text = read(`docs/${page}`);
    expect([...all].filter((name) => !new RegExp(`\`${name}[\`(.]`).test(text))).toEqual([]);
  });

  test('every name has a doc comment', () => {
    expect(names).not.toEqual([]);
    expect(exported.filter(({ remarks }) => remarks.includes('undocumented'))).toEqual([]);
  });
});
