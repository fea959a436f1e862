import { CompileError } from '../diagnostics/diagnostics.js';
import type { PassContext } from './pass.js';

/** What the configuration's `passOptions` give a pass, which must be of the same type as the fallback. */
export function passOption(context: PassContext, pass: string, option: string, fallback: number): number;
export function passOption(context: PassContext, pass: string, option: string, fallback: string): string;
export function passOption(context: PassContext, pass: string, option: string, fallback: boolean): boolean;
export function passOption(context: PassContext, pass: string, option: string, fallback: unknown): unknown {
  const value = context.options.passOptions?.[pass]?.[option] ?? fallback;
  if (typeof value === typeof fallback) return value;
  throw new CompileError(`the option "${option}" of the pass ${pass} must be a ${typeof fallback}`);
}
