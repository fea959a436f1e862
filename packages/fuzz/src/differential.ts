import { CompileError, type Compiler } from '@muster/core-ir';
import { anyConditions, describeConditions } from './conditions.js';
import { generateProgram } from './generate/program.js';
import { Random } from './generate/random.js';
import { generatedTrial, interpreted, outcomeOf, type Trial } from './outcome.js';
import { describeVariant, platformsOf, type VariantFilter, variantsFor } from './variants.js';

/** An input on which the compiler went wrong. */
export interface Finding {
  /** For a file that holds `contents`. */
  readonly name: string;
  readonly contents: Uint8Array | string;
  readonly description: string;
}

/** Which targets and engines are tried, and how. */
export interface FuzzOptions extends VariantFilter {
  /** Tries every level and a random order of passes on each target and engine, and not one of them by chance. */
  readonly thorough?: boolean | undefined;
}

/** Gives a function that generates the program of a seed, and compares its compiled forms with the interpreter. */
export function differentialFuzzer(
  compiler: Compiler,
  options: FuzzOptions = {},
): (seed: number) => Finding[] {
  const platforms = platformsOf(compiler, options);
  if (platforms.length === 0) throw new CompileError('no engine here runs the chosen target and CPU');
  return (seed) => {
    const name = `seed-${seed}.uir`;
    const random = new Random(~seed);
    const texts: string[] = [];
    const trialFor = (pointerBytes: number): Trial => {
      texts[pointerBytes] ??= generateProgram(seed, pointerBytes);
      return generatedTrial(name, `${describeConditions(anyConditions(random))}\n${texts[pointerBytes]}`);
    };
    const variants = variantsFor(compiler, platforms, random, options.thorough ?? false);
    const oracle = interpreted(compiler, variants[0]);
    const expected = outcomeOf(compiler, trialFor(oracle.machine.layout.pointerBytes), oracle);
    const isSound = /^[-\d; ]+$/.test(expected);
    return (isSound ? variants : [oracle]).flatMap((variant) => {
      const trial = trialFor(variant.machine.layout.pointerBytes);
      const outcome = outcomeOf(compiler, trial, variant);
      if (isSound && outcome === expected) return [];
      const description = `${describeVariant(variant)}\n  expected ${isSound ? expected : 'numbers'}\n  but got  ${outcome}`;
      return [
        {
          name: `seed-${seed}-${variant.machine.target}.uir`,
          contents: trial.sources[0].contents,
          description,
        },
      ];
    });
  };
}
