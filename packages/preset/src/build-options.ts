import { unknownName } from '@muster/core-ir';
import type { BuildOptions } from './compile.js';

/** The output format decides the two that are left out. */
const HEEDED: Readonly<Record<Exclude<keyof BuildOptions, 'destination' | 'listing'>, true>> = {
  emit: true,
  target: true,
  cpu: true,
  floatAbi: true,
  compiler: true,
  level: true,
  passes: true,
  disablePasses: true,
  exploratory: true,
  debug: true,
  positionIndependent: true,
  base: true,
  ram: true,
  functionSections: true,
  verify: true,
  printAfter: true,
  print: true,
  times: true,
  progress: true,
  observe: true,
  share: true,
};

/** Refuses the options that `build()` would ignore, whatever it writes. */
export function checkBuildOptions(options: BuildOptions): void {
  for (const [key, value] of Object.entries(options))
    if (value !== undefined && !Object.hasOwn(HEEDED, key))
      throw unknownName('build() option', key, Object.keys(HEEDED));
}
