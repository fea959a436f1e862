import type { Compiler } from '@muster/core-ir';
import { interpreted, outcomeOf, type Trial } from './outcome.js';
import type { Variant } from './variants.js';

/** The least count for which `isWrong` holds, given that it does for `most` and not for 0. */
function leastWrong(most: number, isWrong: (count: number) => boolean): number {
  let [right, wrong] = [0, most];
  while (wrong - right > 1) {
    const middle = (right + wrong) >> 1;
    if (isWrong(middle)) wrong = middle;
    else right = middle;
  }
  return wrong;
}

/**
 * Says which pass first makes a program's outcome differ from the interpreter's. `machinePasses` are the names of
 * the optional passes on machine code, which are suspected first, since any change to the IR may wake a fault there.
 */
export function bisect(
  compiler: Compiler,
  trial: Trial,
  variant: Variant,
  machinePasses: readonly string[],
): string {
  const expected = outcomeOf(compiler, trial, interpreted(compiler, variant));
  const differs = (each: Variant): boolean => outcomeOf(compiler, trial, each) !== expected;
  if (!differs(variant)) return 'no pass changes the result';
  const without = (name: string): Variant => ({
    ...variant,
    disablePasses: [...(variant.disablePasses ?? []), name],
  });
  const onMachineCode = machinePasses.find((name) => !differs(without(name)));
  if (onMachineCode) return `the result changes with the machine pass ${onMachineCode}`;
  const names = compiler
    .pipeline(variant)
    .filter((pass) => !pass.required)
    .map(({ name }) => name);
  const isWrong = (count: number): boolean => differs({ ...variant, passes: names.slice(0, count) });
  if (isWrong(0)) return 'the result changes with no optional pass, so in lowering or in the back end';
  const count = leastWrong(names.length, isWrong);
  return `the result first changes with the pass ${names[count - 1]}: --passes ${names.slice(0, count).join(',')}`;
}
