// Has API Extractor write a report in `api/` for each entry point but the `/internal` ones, from the built declarations.
// With `--check`, fails where a report differs instead.
import { mkdirSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { CompilerState, Extractor, ExtractorConfig } from '@microsoft/api-extractor';

/** @typedef {{ folder: string, types: string, report: string }} Entry */

const root = fileURLToPath(new URL('..', import.meta.url));
const reportFolder = join(root, 'api');

/** @type {(name: string) => Entry[]} */
function entriesOf(name) {
  const folder = join(root, 'packages', name);
  const { exports } = JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'));
  return Object.entries(exports)
    .filter(([subpath]) => !subpath.startsWith('./internal'))
    .map(([subpath, { types }]) => ({
      folder,
      types: join(folder, types),
      report: `${name}${subpath.slice(1).replaceAll('/', '.')}.api.md`,
    }));
}

const entries = readdirSync(join(root, 'packages')).flatMap(entriesOf);
const { compilerOptions } = JSON.parse(readFileSync(join(root, 'tsconfig.base.json'), 'utf8'));
const { target, lib, module, types, strict, skipLibCheck } = compilerOptions;
const overrideTsconfig = {
  compilerOptions: { target, lib, module, types, strict, skipLibCheck },
  files: entries.map((entry) => entry.types),
};

/** @type {(entry: Entry) => ExtractorConfig} */
function configOf({ folder, types, report }) {
  return ExtractorConfig.prepare({
    packageJsonFullPath: join(folder, 'package.json'),
    configObject: {
      projectFolder: folder,
      mainEntryPointFilePath: types,
      newlineKind: 'lf',
      compiler: { overrideTsconfig },
      apiReport: {
        enabled: true,
        reportFileName: report,
        reportFolder,
        reportTempFolder: join(root, 'node_modules/.cache/api'),
        includeForgottenExports: true,
      },
    },
  });
}

/** @type {(report: string) => void} */
function refuse(report) {
  console.error(`error: api/${report} does not match the build; if the change is meant, run \`npm run api\``);
  process.exitCode = 1;
}

const { check } = parseArgs({ options: { check: { type: 'boolean' } } }).values;
mkdirSync(reportFolder, { recursive: true });
const compilerState = CompilerState.create(configOf(entries[0]));
for (const entry of entries) {
  const { apiReportChanged, errorCount } = Extractor.invoke(configOf(entry), {
    compilerState,
    localBuild: !check,
    messageCallback: (message) => {
      message.handled = message.logLevel !== 'error';
    },
  });
  if (errorCount > 0) process.exitCode = 1;
  if (check && apiReportChanged) refuse(entry.report);
}
for (const report of readdirSync(reportFolder)) {
  if (entries.some((entry) => entry.report === report)) continue;
  if (check) refuse(report);
  else rmSync(join(reportFolder, report));
}
