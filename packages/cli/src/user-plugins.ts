import { createRequire } from 'node:module';
import { resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { CompileError, type Plugin } from '@muster/core-ir';
import type { PluginOptions } from './options.js';

/** A plugin, or its specifier, alone or with the options for its factory. */
type PluginEntry = Plugin | string | readonly [specifier: string, options: unknown];

/** The default export of a module, which is found as `require` would find it from the file `from`. */
async function importDefault(what: string, specifier: string, from: string): Promise<unknown> {
  try {
    return (await import(pathToFileURL(createRequire(from).resolve(specifier)).href)).default;
  } catch (error) {
    throw new CompileError(
      `cannot load the ${what} ${specifier}: ${(error as Error).message.split('\n')[0]}`,
    );
  }
}

async function loadPlugin(entry: PluginEntry, from: string): Promise<Plugin> {
  const [source, options] = Array.isArray(entry) ? entry : [entry];
  const exported = typeof source === 'string' ? await importDefault('plugin', source, from) : source;
  const plugin = typeof exported === 'function' ? exported(options) : exported;
  if (typeof plugin?.register === 'function') return plugin;
  throw new CompileError(
    `${source} is not a plugin`,
    'its default export must be { name, apiVersion, register }, or a function that gives one',
  );
}

/** The plugins of `--config`, and then those of `--plugin`. */
export async function loadUserPlugins({ plugin = [], config }: PluginOptions): Promise<Plugin[]> {
  const here = resolve('muster');
  const settings = config === undefined ? {} : await importDefault('configuration', resolve(config), here);
  const configured = (settings as { plugins?: readonly PluginEntry[] } | undefined)?.plugins ?? [];
  return Promise.all([
    ...configured.map((entry) => loadPlugin(entry, resolve(config as string))),
    ...plugin.map((specifier) => loadPlugin(specifier, here)),
  ]);
}
