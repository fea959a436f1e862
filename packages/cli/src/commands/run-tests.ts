import { CompileError, isInternal, type Module } from '@muster/core-ir';
import { GuestFault, type Instance, ProgramExit } from '@muster/runtime';
import { printError, report } from '../terminal/streams.js';

/** The `.mu` library's count of the checks that have failed. */
const FAILURE_COUNT = 'mu.num-test-failures';

function isTest(name: string): boolean {
  return name.startsWith('test-');
}

/** What `--test` will call: the exported `test-*` functions that take and give nothing, in the source's order. */
export function testExports(module: Module): string[] {
  const empty = module.types.signature([], []);
  const tests = [...module.bodies()]
    .map(({ owner }) => owner)
    .filter((symbol) => isTest(symbol.name) && symbol.signature === empty && !isInternal(symbol));
  if (tests.length === 0)
    throw new CompileError(
      'the program has no tests',
      'a test is a function named test-* with no inouts or outputs',
    );
  return [...tests.map(({ name }) => name), ...(module.find(FAILURE_COUNT) ? [FAILURE_COUNT] : [])];
}

function runsToItsEnd(instance: Instance, name: string): boolean {
  try {
    instance.call(name, []);
    return true;
  } catch (error) {
    if (error instanceof GuestFault) printError(error.report());
    else if (!(error instanceof ProgramExit)) throw error;
    return false;
  }
}

/** A test fails if a check in it does, or if it stops the program. The later ones still run. */
export function runTests(instance: Instance): number {
  const { exportNames } = instance;
  const failedChecks = (): unknown => exportNames.includes(FAILURE_COUNT) && instance.call(FAILURE_COUNT, []);
  const tests = exportNames.filter(isTest);
  let failed = 0;
  for (const name of tests) {
    const before = failedChecks();
    const passes = runsToItsEnd(instance, name) && failedChecks() === before;
    if (!passes) failed++;
    report(`${passes ? 'ok  ' : 'FAIL'} ${name}`);
  }
  report(`${tests.length - failed} passed, ${failed} failed`);
  return failed > 0 ? 1 : 0;
}
