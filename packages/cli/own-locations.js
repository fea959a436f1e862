import { readFileSync } from 'node:fs';

/**
 * An esbuild plugin. Modules find their packages' files by `import.meta.url`, so each keeps the one that it has outside
 * the bundle. `urlOf` gives an expression for that, from the module's path.
 *
 * @type {(filter: RegExp, urlOf: (path: string) => string) => import('esbuild').Plugin}
 */
export function ownLocations(filter, urlOf) {
  return {
    name: 'own-locations',
    setup({ onLoad }) {
      onLoad({ filter }, ({ path }) => ({
        loader: 'default',
        contents: readFileSync(path, 'utf8').replaceAll('import.meta.url', urlOf(path)),
      }));
    },
  };
}
