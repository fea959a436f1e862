import { Compiler } from '@muster/core-ir';
import { expect, test } from 'vitest';
import { i32, Program } from '../src/index.js';

function newModule() {
  return new Compiler([]).createModule({
    layout: { pointerBytes: 8, maxScalarAlign: 16, maxVectorAlign: 16 },
  });
}

test('the builder gives what it builds the latest place', () => {
  const [module, program] = [newModule(), new Program()];
  const square = (f, n) => {
    const product = f.mul(n, n);
    f.at({ file: 'a.tiny', line: 2, column: 5 });
    f.return(f.add(product, 1));
  };
  program.function('square', [i32], [i32], square, { at: { file: 'a.tiny', line: 1 } });
  program.addTo(module);
  const [body] = module.bodies();
  const positions = [
    body.owner.position,
    ...body.instructionsIn(body.blocks()).map((inst) => body.position(inst)),
  ];
  expect(positions.map((position) => module.sources.locate(position).line)).toEqual([1, 1, 2, 2]);
});

test.each([{ line: 0 }, { line: 1.5 }, { column: -1 }, { file: '' }, { file: 'a\0' }])(
  '%j is no place',
  (fault) => {
    const program = new Program();
    program.function('f', [], [], (f) => f.at({ file: 'a', line: 1, ...fault }));
    expect(() => program.addTo(newModule())).toThrow('in f: a place has');
  },
);
