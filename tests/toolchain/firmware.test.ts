import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { hasTools } from '@muster/testkit/internal';
import { expect, test } from 'vitest';
import { file, run } from './toolchain.js';

const EXAMPLE = fileURLToPath(new URL('../../examples/firmware/', import.meta.url));

test.skipIf(!hasTools('qemu-system-arm'))(
  "the firmware example boots and prints, by its README's commands",
  () => {
    const [, commands, printed] =
      /```sh\n(.*?)\n```.*```text\n(.*?)```/s.exec(readFileSync(`${EXAMPLE}README.md`, 'utf8')) ?? [];
    const outputs = commands.split('\n').map((command) => {
      const words = command.split(' ').map((word) => (word === 'firmware.bin' ? file(word) : word));
      return run(['env', '-C', EXAMPLE, ...words]);
    });
    expect(outputs).toEqual(['', printed]);
  },
);
