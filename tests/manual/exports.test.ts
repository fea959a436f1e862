import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { ROOT } from '../cli/muster.js';

const read = (path) => readFileSync(join(ROOT, path), 'utf8');
const filesIn = (folder) => readdirSync(join(ROOT, folder));
const MANUAL = [
  ...filesIn('docs')
    .filter((name) => name.endsWith('.md'))
    .map((name) => `docs/${name}`),
  ...filesIn('packages').map((name) => `packages/${name}/README.md`),
]
  .map(read)
  .join('');

function exportsOf(report) {
  const declared = read(`api/${report}`).matchAll(/^\/\/ @public(.*)\nexport \w+ (\w+)/gm);
  return [...declared].map(([, remarks, name]) => ({ remarks, name }));
}

describe.each(filesIn('api'))('%s', (report) => {
  test('every name has a doc comment, and a place in the manual', () => {
    const isLacking = ({ remarks, name }) =>
      remarks.includes('undocumented') || !new RegExp(`\\b${name}\\b`).test(MANUAL);
    expect(exportsOf(report).filter(isLacking)).toEqual([]);
  });
});

test.each([
  ['@muster/core-ir', 'core-ir', 'docs/core-ir.md'],
  ['@muster/pass-opt', 'pass-opt', 'docs/writing-a-pass.md'],
  ['@muster/codegen', 'codegen', 'packages/codegen/README.md'],
  ['@muster/backend-x86/extension', 'backend-x86.extension', 'packages/backend-x86/README.md'],
])('one page lists all of %s', async (specifier, report, page) => {
  const names = exportsOf(`${report}.api.md`).map(({ name }) => name);
  expect(names).not.toEqual([]);
  const all = new Set([...names, ...Object.keys(await import(specifier))]);
  const text = read(page);
  expect([...all].filter((name) => !new RegExp(`\`${name}[\`(.]`).test(text))).toEqual([]);
});
