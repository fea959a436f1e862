import { readFileSync } from 'node:fs';
import { createCompiler } from '@muster/preset';
import { checkPasses, parseFileTest } from '@muster/testkit';
import { conformance } from '@muster/testkit/conformance';
import { expect, test } from 'vitest';
import plugin from '../src/index.js';

const text = readFileSync(new URL('sums.uir', import.meta.url), 'utf8');

/** The sums with some text changed. The run gives no result, so that it is taken from the interpreter. */
function variant(name: string, loadsLeft: number, ...changes: [string, string][]) {
  const changed = changes.reduce((program, [from, to]) => program.replace(from, to), text);
  return parseFileTest(`${name}.uir`, changed.replace('== 10', '==').replace('has 1', `has ${loadsLeft}`));
}

const programs = [
  parseFileTest('sums.uir', text),
  variant(
    'backwards',
    1,
    ['%loop(1)', '%loop(2)'],
    ['%here -1', '%here 1'],
    ['%i 1', '%i -1'],
    ['SLT <int<64>> %next %n', 'SGE <int<64>> %next 0'],
  ),
  variant('two-behind', 2, ['%loop(1)', '%loop(2)'], ['%here -1', '%here -2']),
  variant('second-store', 2, ['%next =', 'STORE PTR <int<8>> @numbers %x %next =']),
  variant('volatile', 2, ['STORE PTR', 'STORE PTR VOLATILE']),
];
const compiler = await createCompiler({ plugins: [plugin] });

test.for(programs)('the loop of $name keeps the loads that it needs', (program) => {
  expect(checkPasses(program, compiler, compiler.machine('x86_64'))).toEqual([]);
});

conformance(plugin(), { levels: ['2'], programs, mustChange: true });
