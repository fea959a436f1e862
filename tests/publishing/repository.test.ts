import { cpSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { ROOT, workspace } from '../cli/muster.js';
import { expectWorking, NPM_INSTALL, project } from './projects.js';

const { folder } = workspace();
const repository = project(join(folder, 'repository'));

beforeAll(() => {
  const filter = (path) =>
    !/\/(node_modules|dist|bundle|\.turbo|\.git|\.changeset\/.*\.md)$/.test(path.slice(ROOT.length));
  cpSync(ROOT, repository.folder, { recursive: true, filter });
  repository.shell(
    'git init -q -b main && git add -A && git -c user.name=test -c user.email= commit -qm all',
  );
});

test('an install from a git URL gives the command and the API', { timeout: 400_000 }, () => {
  const user = project(join(folder, 'user'));
  user.shell(`${NPM_INSTALL} git+file://${repository.folder}`);
  expectWorking(user, 'muster');
});

test('a changeset on a back end bumps that and its dependents alone', () => {
  const packages = join(repository.folder, 'packages');
  const versionOf = (name) => JSON.parse(readFileSync(join(packages, name, 'package.json'), 'utf8')).version;
  const before = readdirSync(packages).map((name) => [name, versionOf(name)]);
  repository.write('.changeset/fix.md', "---\n'@muster/backend-thumb2': patch\n---\n\nFix a rule.\n");
  repository.shell(`${ROOT}/node_modules/.bin/changeset version`);
  const bumped = before.filter(([name, version]) => versionOf(name) !== version).map(([name]) => name);
  expect(bumped).toEqual(['backend-thumb2', 'cli', 'preset', 'testkit']);
});
