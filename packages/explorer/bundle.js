// Makes `dist/page.html`: the page with its style, its script and that script's libraries inside, but no data yet.
import { createHash } from 'node:crypto';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';

const LIBRARIES = ['@dagrejs/dagre', '@jest/diff-sequences'];
const folder = fileURLToPath(new URL('.', import.meta.url));

/** Every page is a copy of the libraries, so it carries their licences. @type {(name: string) => string} */
function licenceOf(name) {
  const home = dirname(fileURLToPath(import.meta.resolve(`${name}/package.json`)));
  return `${name}\n\n${readFileSync(join(home, 'LICENSE'), 'utf8')}`;
}

/** @type {(file: string) => Promise<string>} */
async function bundled(file) {
  const entryPoints = [join(folder, 'src/page', file)];
  const options = { entryPoints, bundle: true, minify: true, legalComments: 'none', write: false };
  return (await build(options)).outputFiles[0].text;
}

const script = await bundled('main.ts');
const parts = {
  licences: LIBRARIES.map(licenceOf).join('\n'),
  hash: createHash('sha256').update(script).digest('base64'),
  style: `<style>${await bundled('page.css')}</style>`,
  script: `<script>${script}</script>`,
};
const skeleton = readFileSync(join(folder, 'src/page/page.html'), 'utf8');
mkdirSync(join(folder, 'dist'), { recursive: true });
writeFileSync(
  join(folder, 'dist/page.html'),
  skeleton.replace(/\$(licences|hash)|<!-- (style|script) -->/g, (_, word, tag) => parts[word ?? tag]),
);
