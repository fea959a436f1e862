// Writes api/PACKAGE.txt from the built declarations: what each entry point exports, and the package's other types
// that those mention, without comments and private members. With `--check`, fails where a report differs instead.
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';

/** @typedef {{ from: string, name: string }} Link */
/** @typedef {{ declared: Map<string, string>, links: Map<string, Link>, exported: Set<string>, stars: string[] }} File */

const root = fileURLToPath(new URL('..', import.meta.url));
const DECLARATION =
  /^(export )?(?:declare )?(?:abstract )?(?:const enum|class|interface|type|function|const|let|enum) (\w+)/;
const LINKS = /^(import|export) (?:type )?\{(.*)\} from ['"](.*)['"];/s;
const STAR = /^export (?:type )?\* from ['"](.*)['"];/;

/** tsc starts each statement at the margin, and indents all else but closing brackets. @type {(path: string) => string[]} */
function statementsOf(path) {
  const text = readFileSync(path, 'utf8').replace(/^ *(\/\*\*[\s\S]*?\*\/|private .*|\/\/.*)\n?/gm, '');
  return text.split(/\n(?=[a-z])/).map((statement) => statement.trim());
}

/** @type {Map<string, File>} */
const files = new Map();

/** @type {(path: string) => File} */
function fileAt(path) {
  if (files.has(path)) return files.get(path);
  const file = { declared: new Map(), links: new Map(), exported: new Set(), stars: [] };
  const located = (from) =>
    from.startsWith('.') ? join(dirname(path), from.replace(/\.js$/, '.d.ts')) : from;
  for (const statement of statementsOf(path)) {
    const [, isExported, declared] = DECLARATION.exec(statement) ?? [];
    const [, verb, list, from] = LINKS.exec(statement) ?? [];
    if (STAR.test(statement)) file.stars.push(located(STAR.exec(statement)[1]));
    if (isExported) file.exported.add(declared);
    const text = statement.replace(/^(export )?(declare )?/, '');
    if (declared) file.declared.set(declared, `${file.declared.get(declared) ?? ''}${text}\n`);
    for (const [, name, alias = name] of list?.matchAll(/(?:type )?(\w+)(?: as (\w+))?/g) ?? []) {
      file.links.set(alias, { from: located(from), name });
      if (verb === 'export') file.exported.add(alias);
    }
  }
  files.set(path, file);
  return file;
}

const isOwn = (path) => path.startsWith(root);

/** @type {(path: string) => string[]} */
function exportsOf(path) {
  if (!isOwn(path)) return [`* from ${path}`];
  return [...fileAt(path).exported, ...fileAt(path).stars.flatMap(exportsOf)];
}

/** Adds a name's declaration, and those that it mentions. @type {(link: Link, found: Set<string>) => void} */
function collect({ from, name }, found) {
  if (!isOwn(from)) return;
  const { declared, links, stars } = fileAt(from);
  const text = declared.get(name);
  if (text === undefined) {
    const star = stars.find((each) => exportsOf(each).includes(name));
    if (links.has(name) || star) collect(links.get(name) ?? { from: star, name }, found);
  } else if (!found.has(text)) {
    found.add(text);
    for (const [word] of text.matchAll(/\b[A-Z]\w*/g)) collect({ from, name: word }, found);
  }
}

/** @type {(folder: string) => string} */
function reportOf(folder) {
  const { name, exports } = JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'));
  const found = new Set();
  const published = Object.entries(exports).filter(([subpath]) => !subpath.startsWith('./internal'));
  const lists = published.map(([subpath, { types }]) => {
    const from = join(folder, types);
    const names = exportsOf(from).sort();
    for (const each of names) collect({ from, name: each }, found);
    return `${name}${subpath.slice(1)} exports\n${names.map((each) => `  ${each}\n`).join('')}`;
  });
  return [...lists, ...[...found].sort()].join('\n');
}

const { values } = parseArgs({ options: { check: { type: 'boolean' } } });
mkdirSync(join(root, 'api'), { recursive: true });
for (const name of readdirSync(join(root, 'packages'))) {
  const path = join(root, 'api', `${name}.txt`);
  const report = reportOf(join(root, 'packages', name));
  if (!values.check) {
    writeFileSync(path, report);
  } else if (!existsSync(path) || readFileSync(path, 'utf8') !== report) {
    console.error(
      `error: the API of ${name} is not as api/${name}.txt says; if that is meant, run \`npm run api\``,
    );
    process.exitCode = 1;
  }
}
