import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { ROOT } from '../cli/muster.js';

const read = (path) => readFileSync(join(ROOT, path), 'utf8');

describe.each([
  ['@muster/core-ir', 'core-ir', 'docs/core-ir.md'],
  ['@muster/pass-opt', 'pass-opt', 'docs/writing-a-pass.md'],
  ['@muster/codegen', 'codegen', 'packages/codegen/README.md'],
  ['@muster/backend-x86/extension', 'backend-x86.extension', 'packages/backend-x86/README.md'],
])('%s', (specifier, report, page) => {
  const declared = read(`api/${report}.api.md`).matchAll(/^\/\/ @public(.*)\nexport \w+ (\w+)/gm);
  const exported = [...declared].map(([, remarks, name]) => ({ remarks, name }));
  const names = exported.map(({ name }) => name);

  test(`${page} mentions every name`, async () => {
    const all = new Set([...names, ...Object.keys(await import(specifier))]);
    const text = read(page);
    expect([...all].filter((name) => !new RegExp(`\`${name}[\`(.]`).test(text))).toEqual([]);
  });

  test('every name has a doc comment', () => {
    expect(names).not.toEqual([]);
    expect(exported.filter(({ remarks }) => remarks.includes('undocumented'))).toEqual([]);
  });
});
