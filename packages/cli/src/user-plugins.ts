import { existsSync } from 'node:fs';
import { type Config, loadConfig } from '@muster/preset/config';
import type { PluginOptions } from './options.js';

const CONFIG_FILES = ['js', 'mjs', 'ts', 'mts'].map((extension) => `muster.config.${extension}`);

/** The configuration of `--config` or of the working directory, with the plugins of `--plugin` after its own. */
export async function userConfig({ plugin = [], config }: PluginOptions): Promise<Config> {
  const file = config ?? CONFIG_FILES.find((name) => existsSync(name));
  const settings = file === undefined ? {} : await loadConfig(file);
  return { ...settings, plugins: [...(settings.plugins ?? []), ...plugin] };
}
