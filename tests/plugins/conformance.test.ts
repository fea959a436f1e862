import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ROOT, workspace } from '../cli/muster.js';
import { project } from '../publishing/projects.js';

const { folder, write, attempt } = project(workspace().folder);
symlinkSync(join(ROOT, 'node_modules'), join(folder, 'node_modules'));

/** Runs the suite with two passes that have no effect, of which one gives loops their preheaders. */
function outcomeWith(mustChange) {
  write(
    'idle.test.js',
    `import { readFileSync } from 'node:fs';
    import { MACHINE_PASS } from '@muster/codegen';
    import { API_VERSION, PASS } from '@muster/core-ir';
    import { shapedLoops } from '@muster/pass-opt';
    import { parseFileTest } from '@muster/testkit';
    import { conformance } from '@muster/testkit/conformance';

    const text = readFileSync(${JSON.stringify(join(ROOT, 'tests/files/optimiser/loops.uir'))}, 'utf8');
    const register = (registry) => {
      registry.add(PASS, { name: 'shape', stage: 'refine', before: ['unroll'], runOnFunction: shapedLoops });
      registry.add(MACHINE_PASS, { name: 'look', stage: 'selected', run() {} });
    };
    const options = { upTo: 'selection', levels: ['2'], programs: [parseFileTest('loops.uir', text)], mustChange: ${mustChange} };
    conformance({ name: 'idle', apiVersion: API_VERSION, register }, options);`,
  );
  write('vitest.config.js', 'export default { test: { server: { deps: { external: [/dist/] } } } };');
  return attempt('vitest run -t changes');
}

test.for([false, true])(
  'conformance() names the passes that changed nothing; mustChange: %s',
  (mustChange) => {
    const { status, output } = outcomeWith(mustChange);
    for (const name of ['shape', 'look'])
      expect(output).toContain(`the pass ${name} changed nothing on x86_64`);
    expect(status).toBe(Number(mustChange));
  },
);
