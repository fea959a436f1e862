/** Runs a file, or without one a REPL. */
import { readFileSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { parseArgs } from 'node:util';
import { GuestException, GuestFault, type Instance, type JitOptions, jit, openJit } from '@muster/preset';
import { BUILT_IN, compile, TOP } from './compiler.js';

const write = (text: string): void => void process.stdout.write(text);

function runTop(instance: Instance): void {
  try {
    instance.call(TOP, []);
  } catch (error) {
    if (error instanceof GuestException && error.object)
      error.message += `: ${instance.stringIn(error.object)}`;
    throw error;
  }
}

function report(error: unknown): void {
  console.error(error instanceof GuestFault ? error.report() : (error as Error).message);
  process.exitCode = 1;
}

function runFile(file: string, options: JitOptions): void {
  const { program } = compile(readFileSync(file, 'utf8'), file, write);
  runTop(jit(program, { ...options, exports: [TOP] }).instance);
}

/** Each line is a program of its own. One that defines a function again changes it for all its callers. */
async function repl(options: JitOptions): Promise<void> {
  const vm = openJit(options);
  const lines = createInterface(process.stdin, process.stdin.isTTY ? process.stdout : undefined);
  let earlier = BUILT_IN;
  let count = 0;
  lines.prompt();
  for await (const line of lines) {
    try {
      const { program, definitions } = compile(line, `input-${++count}`, write, earlier);
      vm.load(program);
      earlier = definitions;
      runTop(vm.instance);
    } catch (error) {
      report(error);
    }
    lines.prompt();
  }
}

async function main(): Promise<void> {
  const option = { type: 'string' } as const;
  const { values, positionals } = parseArgs({
    options: { target: option, cpu: option, engine: option },
    allowPositionals: true,
  });
  if (positionals.length > 0) runFile(positionals[0], values);
  else await repl(values);
}

// A reader such as `head` may close the pipe early.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code !== 'EPIPE') report(error);
  process.exit();
});
await main().catch(report);
