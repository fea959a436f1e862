import { compileModule, RuleSet } from '@muster/codegen';
import { API_VERSION, Effect, FRONTEND, INTRINSICS, Op, PASS, TARGET, Types, token } from '@muster/core-ir';
import { compile, createCompiler } from '@muster/preset';
import { expect, test } from 'vitest';
import backendRiscv32 from '../../examples/backend-riscv32/dist/index.js';
import { RV32IM } from '../../examples/backend-riscv32/dist/instruction-set.js';
import { workspace } from '../cli/muster.js';

const program = (operation = 'MUL <int<32>> %x %x') =>
  `.funcdef @f <(int<32>) -> (int<32>)> {\n%e(<int<32>> %x):\n%y = ${operation}\nRET %y }`;
const CALLS_INTRINSIC = program('COMMINST @odd.one (%x)');

const fail = () => {
  throw new RangeError('out of luck');
};
const pluginOf = (register) => ({ name: 'odd', apiVersion: API_VERSION, register });
const giving = (key, ...services) =>
  pluginOf((registry) => {
    for (const service of services) registry.add(key, service);
  });
const pass = (rest) => ({ name: 'mine', stage: 'optimise', runOnFunction() {}, ...rest });
const typing = () => ({ params: [Types.i32], results: [Types.i32] });
const intrinsic = (rest) => giving(INTRINSICS, [{ name: 'odd.one', effects: Effect.NONE, typing, ...rest }]);
const riscv32 = (await createCompiler({ plugins: [backendRiscv32] })).target('riscv32');
const backEnd = (compile) =>
  giving(TARGET, { ...riscv32, configure: () => ({ ...riscv32.configure({}), compile }) });
const rules = new RuleSet(RV32IM.rules.rules.filter(({ pattern }) => pattern.op !== Op.MUL));

class FailingPass {
  name = 'mine';
  stage = 'refine';
  #cause = 'out of luck';
  runOnModule() {
    throw new Error(this.#cause);
  }
}

test.each([
  ['is missing', 'muster-plugin-absent', /cannot load the plugin muster-plugin-absent: Cannot find module/],
  ['is no plugin', { name: 'odd' }, 'odd is not a plugin'],
  ['throws when it is made', fail, 'cannot load the plugin fail: out of luck'],
  [
    'throws when it registers',
    pluginOf(fail),
    'the plugin odd failed in register(): RangeError: out of luck',
  ],
  [
    'throws in a factory',
    pluginOf((registry) => registry.addFactory(token('pass'), fail)),
    'the plugin odd failed in its factory',
  ],
  [
    'throws in a pass',
    giving(PASS, pass({ runOnFunction: fail })),
    'odd failed in runOnFunction() of mine: RangeError',
  ],
  [
    'throws in a method',
    giving(PASS, new FailingPass()),
    'odd failed in runOnModule() of mine: Error: out of luck',
  ],
  [
    'throws in a front end',
    giving(FRONTEND, { name: 'mine', extensions: ['.uir'], read: fail }),
    'odd failed in read() of mine',
  ],
  ['throws in a lowering', intrinsic({ lower: fail }), 'odd failed in lower() of odd.one', CALLS_INTRINSIC],
  [
    'lowers to another type',
    intrinsic({ lower: ({ emit }) => [emit.word(1)] }),
    /odd .* gave \(int<64>\), but its results are \(int<32>\)/,
    CALLS_INTRINSIC,
  ],
  [
    'throws in a back end',
    backEnd(fail),
    'odd failed in compile() of riscv32: RangeError',
    program(),
    'riscv32',
  ],
  [
    'lacks a rule',
    backEnd((module, context) => compileModule(module, { ...RV32IM, rules }, context)),
    /3:\d+: error: the riscv32 back end has no rule for MUL \(int<32> int<32>\) -> \(int<32>\), in @f/,
    program(),
    'riscv32',
  ],
  ["repeats a plugin's name", { ...pluginOf(() => {}), name: 'pass-opt' }, 'two plugins are named pass-opt'],
  [
    "repeats a pass's name",
    giving(PASS, pass({ name: 'gvn' })),
    'the plugin odd repeats the pass name "gvn" of the plugin pass-opt',
  ],
  [
    "repeats an intrinsic's name",
    intrinsic({ name: 'muster.ctpop' }),
    /odd repeats .* "muster.ctpop" of the plugin intrinsics-std/,
  ],
  [
    'asks for a cycle',
    giving(PASS, pass({ after: ['inline'], before: ['inline'] })),
    'no order satisfies the passes inline, mine (of the plugin odd)',
  ],
  [
    'asks for another stage',
    giving(PASS, pass({ after: ['unroll'] })),
    'mine (of the plugin odd) cannot run after unroll: it is of the stage optimise',
  ],
  [
    'names no stage',
    giving(PASS, pass({ stage: 'optimize' })),
    'mine (of the plugin odd) has the unknown stage "optimize"',
  ],
  ['is for another version', { ...pluginOf(() => {}), apiVersion: 99 }, 'the plugin odd needs version 99'],
  [
    'leaves invalid IR',
    giving(PASS, pass({ runOnFunction: (body) => body.remove(body.last(0)) })),
    'the pass mine of the plugin odd left @f invalid: ',
  ],
])('a plugin that %s', async (...[, plugin, message, source = program(), target]) => {
  const attempt = async () =>
    compile(source, { compiler: await createCompiler({ plugins: [plugin] }), target });
  const error = await attempt().catch((thrown) => thrown);
  expect(error.name).toBe('CompileError');
  expect(error.message).toMatch(message);
});

const { write, muster } = workspace();

test.each([
  [
    "export default { plugins: [{ name: 'odd', apiVersion: 1, register: () => null.x }] };",
    /^error: the plugin odd failed .*\n {2}at .*bad.mjs:1:\d+\)\n$/,
  ],
  ['export default { pipline: [] };', /^error: bad.mjs has the unknown setting "pipline"\n/],
  ['export const plugins = [];', /^error: bad.mjs is not a configuration\n/],
  ['export default {', /^error: cannot load the configuration bad.mjs: Unexpected end of input\n$/],
])('the command refuses %s', (text, message) => {
  const result = muster('--config', write('bad.mjs', text), 'plugins');
  expect(result).toEqual({ status: 1, stdout: '', stderr: expect.stringMatching(message) });
});
