// Packs every built package into a folder, as it would be published, and fails if publint objects to any.
import { readdirSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { publint } from 'publint';
import { formatMessage } from 'publint/utils';
import { pnpm } from './pnpm.js';

if (process.argv.length !== 3) {
  console.error('usage: node scripts/pack.js FOLDER');
  process.exit(2);
}

const folder = resolve(process.argv[2]);
pnpm('--silent', '--filter', './packages/*', 'pack', '--pack-destination', folder);

for (const name of readdirSync(folder).filter((each) => each.endsWith('.tgz'))) {
  const tarball = new Uint8Array(readFileSync(join(folder, name))).buffer;
  const { messages, pkg } = await publint({ pack: { tarball }, level: 'warning' });
  for (const message of messages) console.error(`${name}: ${formatMessage(message, pkg)}`);
  if (messages.length > 0) process.exitCode = 1;
}
