/** The configuration functions alone, so that a configuration file does not load every plugin. */
export { type Config, createCompiler, defineConfig, loadConfig, type PluginEntry } from './configuration.js';
