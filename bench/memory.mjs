// Resident memory of two managed programs on the native engine, and of many VMs. Each has a process of its own.
import { spawnSync } from 'node:child_process';
import { arrayOf, coroutineOf, i32, i64, jit, Program, ref, struct } from '@muster/preset';

/** @type {() => Program} */
function suspendedCoroutines() {
  const program = new Program();
  const counter = program.coroutine('counter', [i32], i32, (f, start) => {
    f.forRange(start, 2 ** 31 - 1, (value) => f.yield(value));
  });
  program.function('main', [], [i64], (f) => {
    const all = f.newArray(coroutineOf(i32), 100_000);
    const sum = f.variable(i64);
    const step = (/** @type {object} */ index) =>
      sum.set(f.add(sum.get(), f.convert(f.resume(f.get(all, index)).value, i64)));
    f.forRange(0, 100_000, (index) => {
      f.set(all, index, f.start(counter, index));
      step(index);
    });
    f.forRange(0, 100_000, step);
    f.return(sum.get());
  });
  return program;
}

/** Each object takes 64 bytes with its header, and lives until the ring comes round to its place. */
function churn() {
  const program = new Program();
  const Item = struct({ a: i64, b: i64, c: i64, d: i64, e: i64, f: i64, g: i64 });
  const [alive, total] = [(10 * 2 ** 20) / 64, (10 * 2 ** 30) / 64];
  const ring = program.global('ring', arrayOf(ref(Item)));
  program.function('main', [], [i64], (f) => {
    f.setGlobal(ring, f.newArray(ref(Item), alive));
    f.forRange(f.constant(i64, 0), total, (count) =>
      f.set(f.getGlobal(ring), f.urem(count, alive), f.new(Item, { a: count })),
    );
    f.return(f.get(f.get(f.getGlobal(ring), alive - 1), 'a'));
  });
  return program;
}

/** What 1,800 more VMs add to resident memory, once 200 have come and gone. */
async function growthOverVms(/** @type {string} */ engine) {
  const program = new Program();
  program.function('main', [], [i64], (f) => f.return(f.get(f.newArray(i64, 1000), 999)));
  const resident = [];
  for (let count = 1; count <= 2000; count++) {
    const { main, dispose } = jit(program, { engine });
    main();
    dispose();
    await new Promise(setImmediate);
    if (count % 200 === 0) resident.push(process.memoryUsage.rss() / 2 ** 20);
  }
  console.log(`2,000 VMs on ${engine}, MiB after each 200: ${resident.map(Math.round).join(' ')}`);
  return resident.at(-1) - resident[0];
}

const ENGINES = ['native', 'unicorn', 'interp'];
const MOST_GROWTH_MIB = 32;
/** V8 grows it to this size at a time of its own choosing, which would look like a leak. */
const FULL_YOUNG_GENERATION = '--min-semi-space-size=16';

const BENCHMARKS = {
  '100,000 suspended coroutines': { make: suspendedCoroutines, expected: 10_000_000_000n, limitMiB: 1024 },
  '10 GiB allocated, 10 MiB alive': { make: churn, expected: 167_772_159n, limitMiB: 200 },
};

const chosen = BENCHMARKS[process.argv[2]];
if (chosen) {
  const start = performance.now();
  const result = jit(chosen.make()).main();
  if (result !== chosen.expected) throw new Error(`expected ${chosen.expected}, but got ${result}`);
  const peak = process.resourceUsage().maxRSS / 1024;
  const seconds = ((performance.now() - start) / 1000).toFixed(1);
  console.log(
    `${process.argv[2].padEnd(32)} ${peak.toFixed(0).padStart(4)} MiB resident (limit ${chosen.limitMiB}), ${seconds} s`,
  );
  process.exitCode = peak < chosen.limitMiB ? 0 : 1;
} else if (ENGINES.includes(process.argv[2])) {
  process.exitCode = (await growthOverVms(process.argv[2])) < MOST_GROWTH_MIB ? 0 : 1;
} else {
  const measure = (/** @type {string[]} */ ...args) =>
    spawnSync(process.execPath, args, { stdio: 'inherit' });
  const runs = [
    ...Object.keys(BENCHMARKS).map((name) => measure(import.meta.filename, name)),
    ...ENGINES.map((name) => measure(FULL_YOUNG_GENERATION, import.meta.filename, name)),
  ];
  process.exitCode = runs.every(({ status }) => status === 0) ? 0 : 1;
}
