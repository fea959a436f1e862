import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ROOT } from '../cli/muster.js';

// One that `changeset version` cannot read stops a release.
test('every changeset opens with the packages that it bumps', () => {
  const folder = join(ROOT, '.changeset');
  const frontMatter = /^---\n((['"])@muster\/[\w-]+\2: (major|minor|patch)\n)+---\n/;
  const isBroken = (name) =>
    name.endsWith('.md') && !frontMatter.test(readFileSync(join(folder, name), 'utf8'));
  expect(readdirSync(folder).filter(isBroken)).toEqual([]);
});
