import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { resolve } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import {
  API_VERSION,
  CompileError,
  Compiler,
  isCompileError,
  type PipelineSettings,
  type Plugin,
  type Registry,
} from '@muster/core-ir';
import { refuseOtherForms } from '@muster/core-ir/internal';
import type { Jiti } from 'jiti';
import { loadDefaultPlugins } from './lazy.js';

/** A plugin, a function that gives one, or a module's specifier, alone or with the options for its function. */
export type PluginEntry = Plugin | (() => Plugin) | string | readonly [specifier: string, options: unknown];

/** What a configuration file exports, and what `createCompiler()` takes. */
export interface Config extends PipelineSettings {
  /** They come after the default ones. */
  readonly plugins?: readonly PluginEntry[];
  /** Runs last, so the services that it adds replace all others. */
  register?(registry: Registry): void;
}

const SETTINGS: readonly (keyof Config)[] = ['plugins', 'pipeline', 'passOptions', 'register'];

/** Is told the path of each module before it is loaded. */
type OnLoad = (path: string) => void;

/** Gives a configuration its type. */
export function defineConfig(config: Config): Config {
  return config;
}

/** jiti is slow to load, so it serves only what Node cannot do. */
async function jitiFor(from: string): Promise<Jiti> {
  return (await import('jiti')).createJiti(from, { fsCache: false });
}

async function urlOf(specifier: string, from: string): Promise<string> {
  try {
    return pathToFileURL(createRequire(from).resolve(specifier)).href;
  } catch {
    return (await jitiFor(from)).esmResolve(specifier);
  }
}

async function orCannotLoad<Result>(what: string, load: () => Result | Promise<Result>): Promise<Result> {
  try {
    return await load();
  } catch (error) {
    if (isCompileError(error)) throw error;
    const cause = error instanceof Error ? error.message : String(error);
    throw new CompileError(`cannot load the ${what}: ${cause.split(/\nRequire stack/)[0].trim()}`);
  }
}

async function importDefault(specifier: string, from: string, onLoad?: OnLoad): Promise<unknown> {
  const url = await urlOf(specifier, from);
  if (url.startsWith('file:')) {
    const path = fileURLToPath(url);
    refuseOtherForms(path, readFileSync(path));
    onLoad?.(path);
  }
  return /\.m?ts$/.test(url)
    ? (await jitiFor(from)).import(url, { default: true })
    : (await import(url)).default;
}

async function loadPlugin(entry: PluginEntry, from: string, onLoad?: OnLoad): Promise<Plugin> {
  const [source, options] = Array.isArray(entry) ? entry : [entry];
  const label = typeof source === 'string' ? source : source?.name;
  const plugin = await orCannotLoad(`plugin ${label}`, async () => {
    const exported = typeof source === 'string' ? await importDefault(source, from, onLoad) : source;
    if (typeof exported === 'function') return exported(options);
    if (options !== undefined) throw new Error('it is given options, but is not a function that takes them');
    return exported;
  });
  if (typeof plugin?.register === 'function') return plugin;
  throw new CompileError(
    `${label} is not a plugin`,
    'its default export must be { name, apiVersion, register }, or a function that gives one',
  );
}

function checkConfig(config: unknown, name: string): Config {
  if (typeof config !== 'object' || config === null || Array.isArray(config))
    throw new CompileError(
      `${name} is not a configuration`,
      'its default export must be defineConfig({ ... })',
    );
  const unknown = Object.keys(config).find((key) => !SETTINGS.includes(key as keyof Config));
  if (unknown)
    throw new CompileError(
      `${name} has the unknown setting "${unknown}"`,
      `choose from ${SETTINGS.join(', ')}`,
    );
  const notList = (['plugins', 'pipeline'] as const).find(
    (key) => !Array.isArray((config as Config)[key] ?? []),
  );
  if (notList) throw new CompileError(`"${notList}" in ${name} must be a list`);
  if (!['undefined', 'function'].includes(typeof (config as Config).register))
    throw new CompileError(`"register" in ${name} must be a function`);
  return config;
}

/** Reads a `.js` or `.ts` module whose default export is a configuration, and loads the plugins that it names. */
export async function loadConfig(file: string, onLoad?: OnLoad): Promise<Config> {
  const path = resolve(file);
  const config = checkConfig(
    await orCannotLoad(`configuration ${file}`, () => importDefault(path, path, onLoad)),
    file,
  );
  return {
    ...config,
    plugins: await Promise.all((config.plugins ?? []).map((entry) => loadPlugin(entry, path, onLoad))),
  };
}

/** The plugins that a configuration adds to the default ones. Specifiers start from the working directory. */
export async function configuredPlugins(
  { plugins = [], register }: Config,
  onLoad?: OnLoad,
): Promise<Plugin[]> {
  const loaded = await Promise.all(plugins.map((entry) => loadPlugin(entry, resolve('muster'), onLoad)));
  return register ? [...loaded, { name: 'configuration', apiVersion: API_VERSION, register }] : loaded;
}

/** A compiler with the default plugins and a configuration's, for the `compiler` option of `jit()` and `build()`. */
export async function createCompiler(config: Config = {}): Promise<Compiler> {
  checkConfig(config, 'the argument of createCompiler()');
  return new Compiler([...(await loadDefaultPlugins()), ...(await configuredPlugins(config))], config);
}
