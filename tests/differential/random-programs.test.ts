import { Compiler } from '@muster/core-ir';
import { defaultPlugins, jit } from '@muster/preset';
import { configurations } from '@muster/testkit';
import { expect, test } from 'vitest';
import { generateProgram } from './generate.js';

const [FIRST, COUNT] = (process.env.MUSTER_SEEDS ?? '1+8').split('+').map(Number);
const ARGUMENTS = [0n, -1n, 0x1234_5678_9abc_def1n];

const compiler = new Compiler(defaultPlugins());
const compiled = configurations(compiler, ['0']).filter(({ engine }) => engine.name !== 'interp');

/** Promoting alone hands the back end many block parameters, with nothing else tidied. */
const PIPELINES = [{ level: '0' }, { level: '1', passes: ['promote-slots'] }, { level: '2' }, { level: 's' }];

function resultsOf(text, options) {
  const { main, dispose } = jit(text, { compiler, verify: true, ...options });
  try {
    return ARGUMENTS.map((argument) => main(argument));
  } finally {
    dispose();
  }
}

test.each(Array.from({ length: COUNT }, (_, index) => FIRST + index))(
  'random program %i runs as it is interpreted',
  (seed) => {
    const expected = resultsOf(generateProgram(seed, 8), { engine: 'interp' });
    for (const { machine, engine } of compiled) {
      const text = generateProgram(seed, machine.layout.pointerBytes);
      for (const pipeline of PIPELINES) {
        const options = { target: machine.target, engine: engine.name, ...pipeline };
        expect(resultsOf(text, options), JSON.stringify(options)).toEqual(expected);
      }
    }
  },
);
