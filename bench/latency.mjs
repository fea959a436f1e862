// How long a user waits: for the command to start, for a warm JIT, and for one call. Each is a ratio to a peer.
import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setFlagsFromString } from 'node:v8';
import { jit, openJit } from '@muster/preset';

const MUSTER = join(import.meta.dirname, '../packages/cli/bin/muster.js');
const koffi = createRequire(new URL('../packages/runtime/', import.meta.url))('koffi');

/** Each operation's name in the IR, and its opcode in WebAssembly. */
const OPERATIONS = Object.entries({ ADD: 0x6a, MUL: 0x6c, XOR: 0x73, SUB: 0x6b });
const STEPS = Array.from({ length: 49 }, (_, index) => OPERATIONS[index % OPERATIONS.length]);

/** @type {(calls: number, act: (call: number) => unknown) => number} */
function microsecondsEach(calls, act) {
  const start = performance.now();
  for (let call = 0; call < calls; call++) act(call);
  return ((performance.now() - start) * 1000) / calls;
}

/** Each side's least time. They take turns, so that noise hits both alike. */
function best(/** @type {number} */ rounds, /** @type {(() => number)[]} */ sides) {
  const times = Array.from({ length: rounds }, () => sides.map((side) => side()));
  return sides.map((_, index) => Math.min(...times.map((round) => round[index])));
}

/** @type {(seed: number) => string} */
function asIr(seed) {
  const lines = STEPS.map(([name], at) => `%v${at + 1} = ${name} <int<32>> %v${at} %${at % 3 ? 'x' : 'y'}`);
  return `.funcdef @f${seed} <(int<32> int<32>) -> (int<32>)> { %entry(<int<32>> %x <int<32>> %y):
    %v0 = ADD <int<32>> %x ${seed}\n${lines.join('\n')} RET %v${STEPS.length} }`;
}

/** The seed makes each module differ, since V8 remembers those that it has compiled. */
function asWasm(/** @type {number} */ seed) {
  const leb = (/** @type {number} */ value) => [(value & 127) | 128, ((value >> 7) & 127) | 128, value >> 14];
  const sized = (/** @type {number[]} */ bytes) => [...leb(bytes.length), ...bytes];
  const steps = STEPS.flatMap(([, opcode], at) => [0x20, at % 3 ? 0 : 1, opcode]);
  const body = [0, 0x20, 0, 0x41, ...leb(seed), 0x6a, ...steps, 0x0b];
  const sections = [
    [1, [1, 0x60, 2, 0x7f, 0x7f, 1, 0x7f]],
    [3, [1, 0]],
    [7, [1, 1, 'f'.charCodeAt(0), 0, 0]],
    [10, [1, ...sized(body)]],
  ];
  return Uint8Array.from([
    0,
    97,
    115,
    109,
    1,
    0,
    0,
    0,
    ...sections.flatMap(([id, bytes]) => [id, ...sized(bytes)]),
  ]);
}

function starting() {
  const folder = mkdtempSync(join(tmpdir(), 'muster-bench-'));
  writeFileSync(join(folder, 'one.uir'), '.funcdef @main <() -> (int<32>)> { %entry(): RET 42 }');
  const commands = [
    [MUSTER, 'run', join(folder, 'one.uir')],
    ['-e', '0'],
  ];
  // Variables such as NODE_EXTRA_CA_CERTS add the same wait to both sides, which would flatter the ratio.
  const timeOf = (/** @type {string[]} */ args) =>
    microsecondsEach(1, () => execFileSync(process.execPath, args, { env: {} }));
  const times = best(
    20,
    commands.map((args) => () => timeOf(args)),
  );
  rmSync(folder, { recursive: true });
  return times;
}

/** Each new function is called once, so that none of its compiling is put off. */
function compiling() {
  setFlagsFromString('--no-liftoff --no-wasm-lazy-compilation');
  const runtime = openJit();
  const sides = [
    [asIr, (text) => Object.values(runtime.load(text))[0](3, 5)],
    [asWasm, (bytes) => new WebAssembly.Instance(new WebAssembly.Module(bytes)).exports.f(3, 5)],
  ];
  if (new Set(sides.map(([write, run]) => run(write(0)))).size > 1)
    throw new Error('the two functions differ');
  let seed = 0;
  const round = ([write, run]) => {
    const inputs = Array.from({ length: 50 }, () => write(++seed));
    return microsecondsEach(inputs.length, (call) => run(inputs[call]));
  };
  return best(
    40,
    sides.map((side) => () => round(side)),
  );
}

function calling() {
  const { f0 } = jit(asIr(0));
  const inC = koffi.load('libc.so.6').func('int gnu_dev_makedev(int, int)');
  return best(
    10,
    [f0, inC].map((callee) => () => microsecondsEach(50_000, () => callee(3, 5))),
  );
}

const MEASURES = [
  ['muster run of one function', 'node -e 0', starting],
  ['a warm JIT of 50 instructions', 'optimised WebAssembly', compiling],
  ['a call with two integers', 'a bare koffi call', calling],
];

for (const [name, peer, measure] of MEASURES) {
  const [ours, theirs] = measure();
  console.log(`${name}: ${ours.toFixed(2)} us, ${(ours / theirs).toFixed(1)} times ${peer}`);
}
