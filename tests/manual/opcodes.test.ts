import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ROOT, workspace } from '../cli/muster.js';

const { run } = workspace();

test('the list of opcodes is what the table gives', () => {
  const script = join(ROOT, 'scripts/opcode-reference.js');
  expect(run(process.execPath, script, '--check')).toMatchObject({ status: 0, stderr: '' });
});
