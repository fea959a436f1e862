import { CompileError } from '../diagnostics/diagnostics.js';
import { didYouMean } from '../diagnostics/misspellings.js';
import type { PassContext, PassSchedule, PipelineSettings } from './pass.js';

type Values = Readonly<Record<string, unknown>>;

function checkType(pass: string, option: string, value: unknown, type: string): void {
  if (typeof value !== type || Number.isNaN(value))
    throw new CompileError(`the option "${option}" of the pass ${pass} must be a ${type}`);
}

function unknownOption(pass: string, option: string, known: readonly string[]): CompileError {
  return new CompileError(
    `the pass ${pass} has no option "${option}"${didYouMean(option, known)}`,
    known.length === 0 ? 'it takes none' : `choose from ${known.join(', ')}`,
  );
}

function isRecord(value: unknown): value is Values {
  return Object.prototype.toString.call(value) === '[object Object]';
}

/** What the configuration's `passOptions` give a pass, which must be of the same type as the fallback. */
export function passOption(context: PassContext, pass: string, option: string, fallback: number): number;
/** The same for a string. */
export function passOption(context: PassContext, pass: string, option: string, fallback: string): string;
/** The same for a boolean. */
export function passOption(context: PassContext, pass: string, option: string, fallback: boolean): boolean;
export function passOption(context: PassContext, pass: string, option: string, fallback: unknown): unknown {
  const value = context.options.passOptions?.[pass]?.[option];
  if (value === undefined) return fallback;
  checkType(pass, option, value, typeof fallback);
  return value;
}

/**
 * A compiler's `passOptions`. Those of a pass that declares its options are checked at once. Any other pass shows
 * which it has by asking for them, so its are checked once it has run.
 */
export class CheckedPassOptions {
  readonly values: Record<string, Values> = Object.create(null);
  private readonly undeclared = new Map<string, { given: readonly string[]; asked: Set<string> }>();

  constructor(given: PipelineSettings['passOptions'], named: (name: string) => PassSchedule<string>[]) {
    if (given !== undefined && !isRecord(given))
      throw new CompileError('"passOptions" must be an object, such as { inline: { limit: 100 } }');
    for (const [name, values] of Object.entries(given ?? {})) {
      const passes = named(name);
      if (!isRecord(values)) throw new CompileError(`the options of the pass ${name} must be an object`);
      const isDeclared = passes.every(({ options }) => options !== undefined);
      if (isDeclared) this.checkDeclared(name, values, passes);
      this.values[name] = isDeclared ? values : this.watched(name, values);
    }
  }

  /** A pass that has asked for no option yet may only have had no cause to. */
  refuseUnread(): void {
    for (const [pass, { given, asked }] of this.undeclared) {
      const unread = given.find((option) => !asked.has(option));
      if (unread !== undefined && asked.size > 0) throw unknownOption(pass, unread, [...asked]);
    }
  }

  private checkDeclared(name: string, values: Values, passes: readonly PassSchedule<string>[]): void {
    const types = new Map(passes.flatMap(({ options }) => Object.entries(options ?? {})));
    for (const [option, value] of Object.entries(values)) {
      const type = types.get(option);
      if (type === undefined) throw unknownOption(name, option, [...types.keys()]);
      if (value !== undefined) checkType(name, option, value, type);
    }
  }

  private watched(name: string, values: Values): Values {
    const asked = new Set<string>();
    this.undeclared.set(name, { given: Object.keys(values), asked });
    return new Proxy(values, {
      get(target, option) {
        asked.add(String(option));
        return Reflect.get(target, option);
      },
    });
  }
}
