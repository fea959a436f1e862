// Grows programs of six shapes tenfold, and prints how the time and the memory of compiling them grow.
// Usage: node bench/scaling.mjs [--level 0|1|2|s] [--target NAME] [--times] [SHAPE...]
import { execFileSync } from 'node:child_process';
import { parseArgs } from 'node:util';
import { Compiler, readSources } from '@muster/core-ir';
import { defaultPlugins } from '@muster/preset';

const MOST_GROWTH = 15;
const HEADER = '.typedef @n = int<64> .funcsig @s = (@n uptr<@n>) -> (@n)\n';
const PARAMETERS = '<@n> %x <uptr<@n>> %p';
const OPERATIONS = ['ADD', 'MUL', 'XOR', 'SUB'];

/** @type {(count: number, line: (index: number) => string) => string} */
const lines = (count, line) => Array.from({ length: count }, (_, index) => line(index)).join('\n');
/** @type {(name: string, body: string) => string} */
const define = (name, body) => `.funcdef @${name} <@s> {\n%entry(${PARAMETERS}):\n${body}\n}`;
/** @type {(name: string, index: number) => string} */
const address = (name, index) => `%${name} = SHIFTIREF PTR <@n @n> %p ${index}`;

/** @type {Record<string, { size: number, make: (count: number) => string }>} */
const SHAPES = {
  functions: {
    size: 10_000,
    make: (count) =>
      lines(count, (index) => {
        const rest = index === 0 ? 'RET %y' : `%z = CALL <@s> @f${index >> 1} (%y %p) RET %z`;
        return define(`f${index}`, `%y = MUL <@n> %x ${index + 3} STORE PTR <@n> %p %y ${rest}`);
      }),
  },
  instructions: {
    size: 20_000,
    make(count) {
      const step = (/** @type {number} */ index) =>
        `${address(`a${index}`, index % 97)} %l${index} = LOAD PTR <@n> %a${index}
         %v${index + 1} = ${OPERATIONS[index % 4]} <@n> %v${index} %l${index} STORE PTR <@n> %a${index} %v${index}`;
      return define('f', `%v0 = ADD <@n> %x 1\n${lines(count / 4, step)}\nRET %v${count / 4}`);
    },
  },
  blocks: {
    size: 10_000,
    make(count) {
      const block = (/** @type {number} */ index) =>
        `%b${index}(${PARAMETERS}): %y = ${OPERATIONS[index % 4]} <@n> %x ${index + 3} STORE PTR <@n> %p %y
         %c = EQ <@n> %y ${index} BRANCH2 %c %b${count}(%x %p) %b${index + 1}(%y %p)`;
      return define('f', `BRANCH %b0(%x %p)\n${lines(count, block)}\n%b${count}(${PARAMETERS}): RET %x`);
    },
  },
  cases: {
    size: 5000,
    make(count) {
      const cases = lines(count, (index) => `${index * 3 + (index >> 6) * 5000} %c${index}(%x %p)`);
      const target = (/** @type {number} */ index) =>
        `%c${index}(${PARAMETERS}): ${address('a', index)} %y = LOAD PTR <@n> %a BRANCH %end(%y)`;
      return define(
        'f',
        `SWITCH <@n> %x %end(%x) {${cases}}\n${lines(count, target)}\n%end(<@n> %x): RET %x`,
      );
    },
  },
  alive: {
    size: 1000,
    make(count) {
      const load = (/** @type {number} */ index) =>
        `${address(`a${index}`, index)} %l${index} = LOAD PTR <@n> %a${index}`;
      const use = (/** @type {number} */ index) =>
        `%v${index + 1} = ${OPERATIONS[index % 4]} <@n> %v${index} %l${index}`;
      const body = `${lines(count, load)}\n%v0 = CALL <@s> @f (%x %p)\n${lines(count, use)}\nRET %v${count}`;
      return define('f', body);
    },
  },
  nesting: {
    size: 50,
    make(count) {
      const loop = (/** @type {number} */ depth) =>
        `%in${depth}(<@n> %i${depth}): STORE PTR <@n> %p %i${depth}
           BRANCH ${depth + 1 < count ? `%in${depth + 1}(0)` : `%on${depth}()`}
         %on${depth}(): %next = ADD <@n> %i${depth} 1 %c = SLT <@n> %next %x
           BRANCH2 %c %in${depth}(%next) %on${depth - 1}()`;
      return define('f', `BRANCH %in0(0)\n${lines(count, loop)}\n%on-1(): RET %x`);
    },
  },
};

const { values: options, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    level: { type: 'string', default: '2' },
    target: { type: 'string', default: 'x86_64' },
    times: { type: 'boolean' },
    size: { type: 'string' },
  },
});

/** Processor time, so that other work on the machine matters less; and the whole process's peak of memory. */
function measure(/** @type {string} */ shape, /** @type {number} */ size) {
  const compiler = new Compiler(defaultPlugins());
  const machine = compiler.machine(options.target);
  const sources = [{ name: `${shape}.uir`, contents: HEADER + SHAPES[shape].make(size) }];
  const times = options.times ? new Map() : undefined;
  const start = process.cpuUsage();
  compiler.compile(readSources(compiler, machine, sources).module, machine, { level: options.level, times });
  const { user, system } = process.cpuUsage(start);
  for (const [name, time] of [...(times ?? [])].sort((a, b) => b[1] - a[1]).slice(0, 5))
    console.error(`${time.toFixed(0).padStart(8)} ms  ${name}`);
  return { seconds: (user + system) / 1e6, mebibytes: process.resourceUsage().maxRSS / 1024 };
}

function inOwnProcess(/** @type {string} */ shape, /** @type {number} */ size) {
  const flags = process.argv.slice(2).filter((arg) => !positionals.includes(arg));
  const args = [import.meta.filename, ...flags, '--size', String(size), shape];
  return JSON.parse(execFileSync(process.execPath, args, { stdio: ['ignore', 'pipe', 'inherit'] }));
}

if (options.size) console.log(JSON.stringify(measure(positionals[0], Number(options.size))));
else {
  for (const shape of positionals.length > 0 ? positionals : Object.keys(SHAPES)) {
    const { size } = SHAPES[shape];
    const [small, large] = [size, size * 10].map((each) => inOwnProcess(shape, each));
    const growths = Object.keys(small).map((key) => [key, large[key] / small[key]]);
    const columns = growths.map(
      ([key, growth]) =>
        `${small[key].toFixed(1)} to ${large[key].toFixed(1)} ${key} (${growth.toFixed(1)}x)`,
    );
    console.log(`${`${size} ${shape}`.padEnd(20)} ${columns.map((each) => each.padEnd(36)).join('')}`);
    if (growths.some(([, growth]) => growth > MOST_GROWTH)) process.exitCode = 1;
  }
}
