#!/usr/bin/env node
// Runs the script that `bundle.js` makes. Another version of V8 ignores the bytecode, and compiles the script itself.
const { readFileSync } = require('node:fs');
const { createRequire } = require('node:module');
const { join } = require('node:path');
const { pathToFileURL } = require('node:url');
const { Script } = require('node:vm');

const filename = join(__dirname, '../dist/command.cjs');
const cachedData = readFileSync(join(__dirname, '../dist/command.cache'));
const requireThere = createRequire(filename);

/** The URL of a built file of a package, by default this one. */
function locate(/** @type {string} */ file, /** @type {string | undefined} */ packageName) {
  return new URL(file, pathToFileURL(packageName ? requireThere.resolve(packageName) : filename)).href;
}

const command = { exports: {} };
const define = new Script(readFileSync(filename, 'latin1'), { filename, cachedData }).runInThisContext();
define(command, requireThere, (specifier) => import(specifier), locate);
command.exports.main(process.argv.slice(2)).then((status) => {
  process.exitCode = status;
});
