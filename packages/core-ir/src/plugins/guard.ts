import { CompileError, isCompileError } from '../diagnostics/diagnostics.js';
import type { Value } from '../ir/ids.js';
import type { IntrinsicLowering } from '../ir/intrinsic.js';
import { describeType } from '../types/type-text.js';

/** A contribution that is told apart from others of its kind by name: a pass, a target, an intrinsic and so on. */
export interface Named {
  readonly name: string;
  /** Set on the guarded copy of what an untrusted plugin gave. */
  readonly plugin?: string;
}

type Method = (...args: unknown[]) => unknown;

export function isNamed(service: unknown): service is Named {
  return typeof service === 'object' && typeof (service as Named | null)?.name === 'string';
}

/** Runs a plugin's code. Unless it complains of the input, what it throws becomes an error that names the plugin. */
export function blaming<Result>(plugin: string, doing: string, run: () => Result): Result {
  try {
    return run();
  } catch (cause) {
    if (isCompileError(cause)) throw cause;
    const place = /^\s+(at .*)$/m.exec((cause as Error | undefined)?.stack ?? '')?.[1];
    const error = new CompileError(`the plugin ${plugin} failed in ${doing}: ${cause}`, place);
    error.cause = cause;
    throw error;
  }
}

/** The verifier never sees a lowering, since back ends ask for it after the last pass. */
function checkLowering(results: unknown, { emit: { body }, intrinsic }: IntrinsicLowering): unknown {
  const textOf = (types: typeof intrinsic.results): string =>
    types.map((type) => describeType(body.types, type)).join(' ');
  const given = Array.isArray(results) ? textOf(results.map((value: Value) => body.type(value))) : 'no list';
  if (given === textOf(intrinsic.results)) return results;
  throw new TypeError(`it gave (${given}), but its results are (${textOf(intrinsic.results)})`);
}

/** What must become of some methods' results. */
const AFTERWARDS = new Map<string, (result: unknown, first: unknown, owner: Required<Named>) => unknown>([
  ['configure', (machine, _options, { plugin, name }) => guarded(machine as object, plugin, name)],
  ['lower', (results, lowering) => checkLowering(results, lowering as IntrinsicLowering)],
]);

function propertyNames(service: object): string[] {
  const parent = Object.getPrototypeOf(service);
  const inherited = parent === null || parent === Object.prototype ? [] : propertyNames(parent);
  return [...inherited, ...Object.getOwnPropertyNames(service)].filter((name) => name !== 'constructor');
}

/** A copy of a contribution whose methods name the plugin when they fail. */
export function guarded<Service extends object>(service: Service, plugin: string, name: string): Service {
  const guard =
    (key: string, method: Method): Method =>
    (...args) =>
      blaming(plugin, `${key}() of ${name}`, () => {
        const result = method.apply(service, args);
        return AFTERWARDS.get(key)?.(result, args[0], { plugin, name }) ?? result;
      });
  const properties = propertyNames(service).map((key) => {
    const value = Reflect.get(service, key);
    return [key, typeof value === 'function' ? guard(key, value as Method) : value];
  });
  return { ...Object.fromEntries(properties), plugin };
}
