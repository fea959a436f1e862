import {
  type CompileOptions,
  type Compiler,
  type Diagnostics,
  formatDiagnostic,
  type Machine,
  PASS,
} from '@muster/core-ir';
import { BACK_END_STEPS } from '@muster/core-ir/internal';
import { checkName, refuseIdle } from '../terminal/errors.js';
import { progress } from '../terminal/progress.js';
import { printError } from '../terminal/streams.js';
import type { CommonOptions, EngineOptions } from './options.js';

export async function checkPassNames(
  { services, addedPasses }: Compiler,
  machine: Machine,
  options: CommonOptions,
): Promise<void> {
  const { passes = [], disablePass = [], printAfter = [] } = options;
  if (passes.length + disablePass.length + printAfter.length === 0) return;
  const { MACHINE_PASS } = await import('@muster/codegen');
  const all = [
    ...services.all(PASS),
    ...(machine.passes ?? []),
    ...services.all(MACHINE_PASS),
    ...addedPasses,
  ];
  const check = (names: readonly string[], known: readonly string[], what: string): void => {
    for (const name of names) checkName(what, name, known);
  };
  check(
    passes,
    services.all(PASS).map(({ name }) => name),
    'IR pass',
  );
  check(
    disablePass,
    all.filter((pass) => !pass.required).map(({ name }) => name),
    'optional pass',
  );
  check(printAfter, [...all.map(({ name }) => name), ...BACK_END_STEPS], 'pass');
}

export async function compileOptions(
  compiler: Compiler,
  machine: Machine,
  options: CommonOptions,
): Promise<CompileOptions> {
  await checkPassNames(compiler, machine, options);
  return {
    level: options.O,
    passes: options.passes,
    disablePasses: options.disablePass,
    printAfter: options.printAfter,
    print(text) {
      progress.clear();
      printError(text);
    },
    verify: options.verifyEach,
    times: options.timePasses ? new Map() : undefined,
  };
}

/** Prints the warnings and pass times of a compilation that went well. */
export function reportOn(diagnostics: Diagnostics, { times }: CompileOptions = {}): void {
  progress.clear();
  for (const diagnostic of diagnostics.all) printError(formatDiagnostic(diagnostic));
  if (!times) return;
  const total = [...times.values()].reduce((sum, time) => sum + time, 0);
  for (const [name, time] of [...times, ['total', total] as const])
    printError(`${time.toFixed(1).padStart(9)} ms  ${name}`);
}

/** Refuses the flags that an engine would ignore. */
export function checkEngineFlags({ name }: { readonly name: string }, options: EngineOptions): void {
  const { passes, printAfter, timePasses, perfMap } = options;
  if (name === 'interp')
    refuseIdle(
      { '--passes': passes, '--print-after': printAfter, '--time-passes': timePasses },
      'does nothing under the interpreter, which runs no passes',
    );
  if (name !== 'native') refuseIdle({ '--perf-map': perfMap }, `needs the native engine, and not ${name}`);
}
