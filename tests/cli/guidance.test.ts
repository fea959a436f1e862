import { copyFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { ROOT, workspace } from './muster.js';

const { folder, muster } = workspace();
for (const name of ['crc32.uir', 'primes.uir'])
  copyFileSync(join(ROOT, 'examples/tour', name), join(folder, name));

const overview = muster('--help').stdout;
const COMMANDS = overview.match(/(?<=^ {2})(?!help|muster)[a-z]+/gm) ?? [];

function examplesIn(help: string): string[] {
  return help.split(/^Examples?:$/m)[1].match(/(?<=^ {2}muster ).*/gm) ?? [];
}

describe('--help', () => {
  test('lists the commands, and has examples', () => {
    expect(COMMANDS).toEqual(expect.arrayContaining(['run', 'build', 'doctor']));
    expect(examplesIn(overview)).not.toEqual([]);
  });

  test('is also a command', () => {
    expect(muster('help')).toMatchObject({ status: 0, stdout: overview });
    expect(muster('help', 'build')).toEqual(muster('build', '--help'));
  });

  test.each(COMMANDS)('of %s has examples, which use its own flags', (command) => {
    const help = muster(command, '--help').stdout;
    const flags = help.match(/(?<=^ {2}(-\w, )?)-[\w-]+/gm);
    expect(examplesIn(help)).not.toEqual([]);
    for (const example of examplesIn(help)) {
      expect(example.split(' ')[0]).toBe(command);
      expect(flags).toEqual(expect.arrayContaining(example.match(/(?<= )(--[\w-]+|-\w)/g) ?? []));
    }
  });

  test.each(['build', 'explore', 'check', 'plugins', 'new'])('of %s has examples that work', (command) => {
    for (const example of examplesIn(muster(command, '--help').stdout))
      expect(muster(...example.split(' ')), example).toMatchObject({ status: 0, stderr: '' });
  });
});

describe('a misspelling gets a suggestion', () => {
  test.each([
    ['biuld crc32.uir', 'build'],
    ['help biuld', 'build'],
    ['plugins --target thmb2', 'thumb2'],
    ['plugins --disable-pass gnv', 'gvn'],
    ['--plugn x run', '--plugin'],
    ['build crc32.uir --ouput out', '--output'],
    ['build crc32.uir -o out --traget=i386', '--target'],
    ['build crc32.uir -o out --target thumb', 'thumb2'],
    ['build crc32.uir -o out --target x86-64', 'x86_64'],
    ['build crc32.uir -o out --target thumb2 --cpu cortexm4', 'cortex-m4'],
    ['build crc32.uir -o out --float-abi sotf', 'soft'],
    ['build crc32.uir -o out --emit ams', 'asm'],
    ['build crc32.uir -o out --passes simplify,gnv', 'gvn'],
    ['build crc32.uir -o out --disable-pass shedule', 'schedule'],
    ['build crc32.uir -o out --print-after selct', 'select'],
    ['run crc32.uir --engine unicron', 'unicorn'],
    ['fuzz --target i368', 'i386'],
    ['reduce crc32.uir --passes gnv', 'gvn'],
    ['new bakend mine', 'backend'],
  ])('%s', (command, meant) => {
    const { status, stdout, stderr } = muster(...command.split(' '));
    expect(stderr).toContain(`; did you mean ${meant}?\n`);
    expect([status, stdout]).toEqual([2, '']);
  });

  test.each(['--fast', '--target z80'])('but %s, which is like nothing, gets none', (words) => {
    const { status, stderr } = muster('build', 'crc32.uir', '-o', 'out', ...words.split(' '));
    expect(status).toBe(2);
    expect(stderr).not.toMatch(/did you mean/i);
  });
});
