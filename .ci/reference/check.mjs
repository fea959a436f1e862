// Drives the Mu reference implementation's test files through the client API, and compares our header with its.
// Usage: node check.mjs FOLDER_OF_TEST_FILES MUAPI_H
import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { compareHeaders } from './header-layout.mjs';
import { NATIVE_CASES } from './native-cases.mjs';
import { PORTABLE_CASES } from './portable-cases.mjs';
import { Session } from './session.mjs';

const [folder, header] = process.argv.slice(2);
const packages = join(import.meta.dirname, '../../packages');
const scratch = mkdtempSync(join(tmpdir(), 'muster-reference-'));
const counts = { passed: 0, failed: 0 };

/** @type {(title: string, act: () => void) => void} */
function check(title, act) {
  try {
    act();
    counts.passed++;
  } catch (error) {
    counts.failed++;
    console.log(`FAIL ${title}: ${error.stack}`);
  }
}

/** @type {(cases: Record<string, (session: Session) => void>, options: object) => void} */
function checkAll(cases, options) {
  for (const [name, drive] of Object.entries(cases))
    check(`${name} ${JSON.stringify(options)}`, () =>
      drive(new Session(folder, { ...options, gcStress: true })),
    );
}

check('header', () => compareHeaders(join(packages, 'client-api/include/muapi.h'), header, scratch));
for (const options of [{ engine: 'interp' }, {}, { level: '0' }, { target: 'i386' }, { target: 'thumb2' }])
  checkAll(PORTABLE_CASES, options);

const library = join(scratch, 'natives.so');
execFileSync('gcc', ['-O2', '-shared', '-fPIC', join(import.meta.dirname, 'natives.c'), '-o', library]);
const natives = createRequire(join(packages, 'runtime/package.json'))('koffi').load(library, {
  global: true,
});
for (const level of ['0', '2']) checkAll(NATIVE_CASES, { level });
natives.unload();

rmSync(scratch, { recursive: true });
console.log(`${counts.passed} passed, ${counts.failed} failed`);
process.exitCode = Number(counts.failed > 0);
