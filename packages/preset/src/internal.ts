/** For Muster's own packages. Any release may change it. */
export { configuredPlugins } from './configuration.js';
