import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { MACHINE_MODEL, MACHINE_PASS, REGISTER_ALLOCATOR } from '@muster/codegen';
import { API_VERSION, PASS } from '@muster/core-ir';
import { build, compile, createCompiler } from '@muster/preset';
import { describe, expect, test } from 'vitest';
import { workspace } from '../cli/muster.js';

const PROGRAM = `.funcdef @square <(int<32>) -> (int<32>)> {
  %e(<int<32>> %x0):
    ${Array.from({ length: 12 }, (_, n) => `%x${n + 1} = MUL <int<32>> %x${n} %x${n}`).join('\n')}
    RET %x12
}
.funcdef @f <(uptr<int<32>> uptr<int<32>> int<32>) -> (int<32>)> {
  %e(<uptr<int<32>>> %p <uptr<int<32>>> %q <int<32>> %n):
    %a = LOAD PTR <int<32>> %p
    %b = MUL <int<32>> %a %n
    %c = LOAD PTR <int<32>> %q
    %d = CALL <(int<32>) -> (int<32>)> @square (%c)
    %r = XOR <int<32>> %b %d
    RET %r
}`;

const pass = (name, rest = {}) => ({ name, stage: 'optimise', runOnFunction() {}, ...rest });
const namesOf = async (config, options = {}) =>
  (await createCompiler(config)).pipeline(options).map(({ name }) => name);
const listing = async (config) => {
  const options = {
    compiler: await createCompiler(config),
    target: 'thumb2',
    cpu: 'cortex-m7',
    listing: true,
  };
  return compile(PROGRAM, options).functions[1].listing.join('\n');
};

/** The passes that really ran, the inliner's own and the back end's among them. */
async function timedPasses(config) {
  const times = new Map();
  compile(PROGRAM, { compiler: await createCompiler(config), target: 'thumb2', times });
  return [...times.keys()];
}

describe('an edit', () => {
  test('inserts one run, after the last or before the first of another', async () => {
    const pipeline = [
      { insert: pass('late'), after: 'simplify' },
      { insert: pass('early'), before: 'simplify' },
      { insert: 'gvn', after: 'early' },
    ];
    const names = await namesOf({ pipeline });
    const lowering =
      (await createCompiler()).pipeline().filter(({ stage }) => stage === 'optimise').length + 3;
    expect(names.indexOf('simplify')).toBe(names.indexOf('early') + 2);
    expect(names[names.indexOf('early') + 1]).toBe('gvn');
    expect(names.indexOf('late')).toBe(names.slice(0, lowering).lastIndexOf('simplify') + 1);
    expect(names.length).toBe((await namesOf({})).length + 3);
  });

  test('places a pass that its plugin leaves off', async () => {
    const register = (registry) => registry.add(PASS, pass('dormant', { levels: [] }));
    expect(await namesOf({ register })).not.toContain('dormant');
    expect(await namesOf({ register, pipeline: [{ insert: 'dormant', after: 'inline' }] })).toContain(
      'dormant',
    );
  });

  test('removes and replaces every run, in the inliner and the back end too', async () => {
    const machinePass = { name: 'my-schedule', stage: 'selected', run() {} };
    const pipeline = [
      { remove: 'gvn' },
      { replace: 'simplify', with: pass('mine') },
      { replace: 'schedule', with: machinePass },
    ];
    const ran = await timedPasses({ pipeline });
    expect(await timedPasses({})).toEqual(expect.arrayContaining(['gvn', 'simplify', 'schedule']));
    expect(ran.filter((name) => /gvn|simplify|mine|schedule/.test(name))).toEqual(['mine', 'my-schedule']);
  });

  test('repeats a pass', async () => {
    expect((await namesOf({ pipeline: [{ repeat: 'inline', times: 3 }] })).join()).toContain(
      'inline,inline,inline',
    );
  });

  test.each([
    [{ remove: 'gnv' }, 'names the pass "gnv", but there is none such; did you mean gvn?'],
    [{ insert: 'unroll', after: 'inline' }, 'the pass unroll cannot run right after inline'],
    [{ replace: 'gvn', with: 'inline' }, 'the module pass inline cannot replace the function pass gvn'],
    [{ repeat: 'gvn', times: 1.5 }, 'can run 1 to 100 times'],
    [{ insert: 'gvn' }, '{"insert":"gvn"} is not a pipeline edit'],
    [{ insert: { name: 'x' }, after: 'gvn' }, 'needs a pass or its name'],
    [{ remove: 'stack-maps' }, 'the pass stack-maps is required'],
  ])('%j is refused', async (edit, message) => {
    await expect(createCompiler({ pipeline: [edit] })).rejects.toThrow(message);
  });
});

test('a pass gets its options', async () => {
  expect(await listing({})).not.toContain('square');
  expect(await listing({ passOptions: { inline: { limit: 0 } } })).toContain('square');
  await expect(listing({ passOptions: { inline: { limit: 'big' } } })).rejects.toThrow('must be a number');
});

test('the machine model can be replaced', async () => {
  const register = (registry) => registry.add(MACHINE_MODEL, { name: 'none', modelFor: () => undefined });
  const seen = [];
  const spy = { name: 'spy', stage: 'selected', run: (code) => seen.push(code.isa.model?.issueWidth) };
  const plugins = [
    { name: 'spy', apiVersion: API_VERSION, register: (registry) => registry.add(MACHINE_PASS, spy) },
  ];
  expect(await listing({ plugins, register })).not.toBe(await listing({ plugins }));
  expect(seen).toEqual([undefined, undefined, 2, 2]);
});

test('the allocator can be replaced', async () => {
  const allocated = [];
  const allocate = (code, standard) => {
    allocated.push(code.body.owner.name);
    standard();
  };
  const register = (registry) => registry.add(REGISTER_ALLOCATOR, { name: 'noting', allocate });
  expect(await listing({ register })).toBe(await listing({}));
  expect(allocated).toEqual(['square', 'f']);
});

describe('the command', () => {
  const [first, second, third] = [workspace(), workspace(), workspace()];

  test('finds a configuration in TypeScript, and prints its pipeline', () => {
    first.write(
      'muster.config.ts',
      `const mine = { name: 'mine', stage: 'optimise' as const, runOnFunction(): void {} };
      export default { pipeline: [{ insert: mine, after: 'inline' }, { remove: 'predicate' }] };`,
    );
    const { stdout } = first.muster('plugins', '--pipeline', '--target', 'thumb2');
    expect(stdout).toMatch(/^optimise +inline\noptimise +mine \(configuration\)\n/m);
    expect(stdout).toMatch(/^thumb2 +select\n.*^thumb2 +schedule\n.*^thumb2 +encode\n$/ms);
    expect(stdout).not.toContain('predicate');
  });

  test('writes the same bytes on every run and in every folder', () => {
    const outputs = [second, third].map(({ folder, write, muster }) => {
      expect(muster('build', join(folder, write('input.uir', PROGRAM)), '-o', 'out.o').status).toBe(0);
      return readFileSync(join(folder, 'out.o'));
    });
    expect(outputs[0]).toEqual(outputs[1]);
    expect(outputs[0]).toEqual(Buffer.from(build(PROGRAM)));
  });
});
