// Times the C programs in programs/ as Muster and as clang compile them, on x86-64 and i386.
// Muster gets clang's unoptimised IR, so the figures are those of its optimiser and back end together.
import { execFileSync } from 'node:child_process';
import { mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { build } from '@muster/preset';

const TARGETS = { x86_64: [], i386: ['-m32', '-msse2', '-mfpmath=sse'] };
const CPU = 'x86-64-v2';
const REPEATS = 5;
const PROGRAMS = join(import.meta.dirname, 'programs');

const scratch = mkdtempSync(join(tmpdir(), 'muster-bench-'));
process.on('exit', () => rmSync(scratch, { recursive: true }));

/** @type {(target: string, ...args: string[]) => Buffer} */
const clang = (target, ...args) =>
  execFileSync('clang-19', [
    ...TARGETS[target],
    `-march=${CPU}`,
    '-O2',
    '-fno-pic',
    '-ffp-contract=off',
    ...args,
  ]);

/**
 * Builds a program both ways.
 * @type {(source: string, target: string) => string[]}
 */
function executablesOf(source, target) {
  const contents = clang(target, '-Xclang', '-disable-llvm-passes', '-S', '-emit-llvm', source, '-o', '-');
  const object = join(scratch, 'muster.o');
  writeFileSync(object, build([{ name: 'program.ll', contents }], { target, cpu: CPU }));
  return [object, source].map((input, index) => {
    const executable = join(scratch, `program${index}`);
    clang(target, '-no-pie', join(import.meta.dirname, 'timer.c'), input, '-o', executable);
    return executable;
  });
}

/**
 * Muster's best time over clang's. The two take turns, so that noise hits both alike.
 * @type {(source: string, target: string) => number}
 */
function ratioOf(source, target) {
  const executables = executablesOf(source, target);
  const best = executables.map(() => Number.POSITIVE_INFINITY);
  const checksums = new Set();
  for (let turn = 0; turn < REPEATS * executables.length; turn++) {
    const which = turn % executables.length;
    const [checksum, milliseconds] = execFileSync(executables[which], { encoding: 'utf8' }).split(' ');
    if (checksums.add(checksum).size > 1) throw new Error(`${source} gives different results on ${target}`);
    best[which] = Math.min(best[which], Number(milliseconds));
  }
  return best[0] / best[1];
}

/** @type {(label: string, cells: string[]) => void} */
const printRow = (label, cells) =>
  console.log(label.padEnd(22) + cells.map((cell) => cell.padStart(8)).join(''));

const targets = Object.keys(TARGETS);
printRow('time over clang -O2', targets);
const rows = readdirSync(PROGRAMS).map((file) => {
  const ratios = targets.map((target) => ratioOf(join(PROGRAMS, file), target));
  printRow(
    basename(file, '.c'),
    ratios.map((ratio) => ratio.toFixed(2)),
  );
  return ratios;
});
const means = targets.map(
  (_, column) => rows.reduce((product, row) => product * row[column], 1) ** (1 / rows.length),
);
printRow(
  'geometric mean',
  means.map((mean) => mean.toFixed(2)),
);
