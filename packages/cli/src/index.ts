import { createRequire } from 'node:module';
import { isCompileError } from '@muster/core-ir';
import { Argument, Command, CommanderError, Option } from 'commander';
import { reportCrash } from './crash-report.js';
import { UsageError } from './errors.js';
import {
  positiveNumber,
  repeated,
  wholeNumber,
  withEngineOptions,
  withPassOptions,
  withTargetOptions,
} from './options.js';
import { progress } from './progress.js';

const BAD_INPUT = 1;
const BAD_USAGE = 2;
const INTERNAL_ERROR = 70;

type Perform = (command: Command) => Promise<number>;

/** Each command's code is loaded only when it is chosen. */
function describeCommands(onStatus: (status: number) => void): Command {
  const action =
    (perform: Perform) =>
    async (...args: unknown[]): Promise<void> =>
      onStatus(await perform(args.at(-1) as Command));
  const program = new Command('muster')
    .description('A compiler back end and managed runtime')
    .version(createRequire(import.meta.url)('../package.json').version)
    .option('--plugin <specifier>', 'add a plugin', repeated)
    .option('--config <file>', 'the configuration (default: muster.config.js or .ts, if there is one)')
    .exitOverride();

  withEngineOptions(program.command('run').description('compile a program and run it').argument('<file...>'))
    .option('--entry <name>', 'the function to run', '@main')
    .option('--test', 'run each function whose name starts with test-, instead of the entry')
    .option('--arg <value>', 'an argument: a number, or the @name of a constant, cell or function', repeated)
    .option('--trace-traps', 'print each trap as a line of JSON, and go on')
    .option('--profile', "print each function's executed instructions on standard error, under unicorn")
    .addOption(
      new Option('--trace', 'print each executed instruction on standard error, under unicorn').conflicts(
        'profile',
      ),
    )
    .option('--gc-stats', "print the collector's statistics on standard error")
    .action(
      action(async (command) =>
        (await import('./commands/run.js')).run(command.args, command.optsWithGlobals()),
      ),
    );

  withPassOptions(program.command('build').description('compile a program to a file').argument('<file...>'))
    .requiredOption('-o, --output <file>', 'where to write; - is standard output')
    .option('--emit <format>', 'obj, exe, bin, asm, subx, ir or mir', 'obj')
    .option('--base <address>', "the address of an image's first byte", wholeNumber)
    .option('--ram <address>', "where a flat image's variables live", wholeNumber)
    .option('--function-sections', 'give each function and datum its own section')
    .option('--size', 'print the bytes of each function and datum on standard error')
    .option('--pic', 'make position-independent code, whatever the source asks for')
    .option('--no-pic', 'make code for a fixed address')
    .option('-g', 'write DWARF line tables')
    .option('--jobs <number>', 'compile functions on this many threads', positiveNumber)
    .action(
      action(async (command) =>
        (await import('./commands/build.js')).build(command.args, command.optsWithGlobals()),
      ),
    );

  withTargetOptions(program.command('check').description('parse and verify a program').argument('<file...>'))
    .option('--syntax-only', 'only parse')
    .action(
      action(async (command) =>
        (await import('./commands/check.js')).check(command.args, command.optsWithGlobals()),
      ),
    );

  withEngineOptions(program.command('host').description('serve the Mu client API to a C client'))
    .argument('[library]', 'a shared library that defines int mu_main(MuVM *)')
    .option('--header', 'print muapi.h instead')
    .action(
      action(async (command) =>
        (await import('./commands/host.js')).host(command.args[0], command.optsWithGlobals()),
      ),
    );

  withTargetOptions(
    program.command('fuzz').description('look for wrong code, or with files for crashes in their reader'),
  )
    .argument('[file...]', 'the last is damaged at random; without any, programs are generated')
    .option('--from <seed>', 'the first seed', wholeNumber, 1)
    .option('--count <number>', 'how many seeds to try', wholeNumber, 100)
    .option('--engine <name>', 'try only this engine')
    .option('--thorough', 'try every level on each target and engine, and not one by chance')
    .option('--out <folder>', 'where to save what fails', 'muster-findings')
    .action(
      action(async (command) =>
        (await import('./commands/fuzz.js')).fuzz(command.args, command.optsWithGlobals()),
      ),
    );

  withPassOptions(program.command('reduce').description('shrink a program that fails').argument('<file>'))
    .option(
      '--test <command>',
      'exits with 0 while the fault is there; {} is the file (default: compare with the interpreter)',
    )
    .option('--bisect', 'name the first pass that changes the result')
    .option('-o, --output <file>', 'where to write (default: FILE with .reduced before its extension)')
    .option('--entry <name>', 'the function to run', '@main')
    .option('--arg <value>', 'an argument, as for run', repeated)
    .option('--engine <name>', 'the engine to compare with the interpreter')
    .action(
      action(async (command) =>
        (await import('./commands/reduce.js')).reduce(command.args[0], command.optsWithGlobals()),
      ),
    );

  withPassOptions(program.command('plugins').description('list what the plugins provide'))
    .option('--pipeline', 'list the passes that a compilation runs, in order')
    .option('--intrinsics', 'list each intrinsic, with how it is lowered for the target and CPU')
    .action(
      action(async (command) => (await import('./commands/inspect.js')).plugins(command.optsWithGlobals())),
    );
  program
    .command('new')
    .description('write a plugin package, with tests, into a new folder')
    .addArgument(new Argument('<kind>').choices(['pass', 'backend', 'frontend', 'intrinsic']))
    .argument('<name>')
    .action(action(async ({ args }) => (await import('./commands/new.js')).newPlugin(args[0], args[1])));
  program
    .command('doctor')
    .description('say which engines work here, and how to get the rest')
    .action(
      action(async (command) => (await import('./commands/inspect.js')).doctor(command.optsWithGlobals())),
    );
  return program;
}

function statusFor(error: unknown, args: readonly string[]): number {
  if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : BAD_USAGE;
  if (error instanceof UsageError) {
    console.error(`error: ${error.message}`);
    return BAD_USAGE;
  }
  console.error(isCompileError(error) ? error.message : reportCrash(error, args));
  return isCompileError(error) ? BAD_INPUT : INTERNAL_ERROR;
}

/** Runs the `muster` command, and gives its exit status. */
export async function main(args: readonly string[]): Promise<number> {
  process.stdout.on('error', (error: NodeJS.ErrnoException) => {
    if (error.code !== 'EPIPE') throw error;
  });
  let status = 0;
  try {
    await describeCommands((outcome) => {
      status = outcome;
    }).parseAsync(args, { from: 'user' });
    return status;
  } catch (error) {
    progress.clear();
    return statusFor(error, args);
  }
}
