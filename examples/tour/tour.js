// Compiles one program for a PC and for a Cortex-M, runs it on each, and shows what came out.
import { readFileSync } from 'node:fs';
import { compile, jit } from '@muster/preset';

const source = (/** @type {string} */ name) => [
  { name, contents: readFileSync(new URL(name, import.meta.url)) },
];

const JOBS = [
  {
    file: 'crc32.uir',
    call: 'crc32("123456789", 9)',
    run: ({ crc32 }) => `0x${(crc32('123456789', 9) >>> 0).toString(16)}`,
    standsAlone: true,
  },
  { file: 'primes.uir', call: 'nthPrime(200)', run: ({ nthPrime }) => nthPrime(200), standsAlone: false },
];

const MACHINES = [
  { target: 'x86_64', engine: 'native' },
  { target: 'x86_64', engine: 'unicorn' },
  { target: 'thumb2', engine: 'unicorn' },
];

/** @type {(job: (typeof JOBS)[number], machine: (typeof MACHINES)[number]) => string} */
function describeRun({ file, run, standsAlone }, machine) {
  const { functions } = compile(source(file), {
    target: machine.target,
    destination: standsAlone ? 'object' : 'memory',
  });
  const size = `${functions.reduce((sum, { size }) => sum + size, 0)} bytes of code`.padStart(18);
  try {
    return `${size}   result ${run(jit(source(file), machine))}`;
  } catch (error) {
    if (error.name !== 'CompileError') throw error;
    return `${size}   not run: ${error.diagnostics[0].message}`;
  }
}

for (const job of JOBS) {
  console.log(`\n${job.file}: ${job.call}`);
  for (const machine of MACHINES)
    console.log(`  ${machine.target.padEnd(7)} ${machine.engine.padEnd(8)}${describeRun(job, machine)}`);
}
