import { generateProgram } from '@muster/fuzz';
import { Compiler, compile, defaultPlugins } from '@muster/preset';
import { afterEach, expect, test, vi } from 'vitest';
import { Assigner } from '../../packages/codegen/dist/allocate/assign.js';
import { UnitTimeline } from '../../packages/codegen/dist/allocate/occupancy.js';
import { Rewriter } from '../../packages/codegen/dist/allocate/rewrite.js';

const compiler = new Compiler(defaultPlugins());
const program = generateProgram(3, 4);
const allocate = () =>
  compile(program, {
    compiler,
    target: 'i386',
    passes: ['promote-slots'],
    verify: true,
    destination: 'memory',
  });

afterEach(() => vi.restoreAllMocks());

test('the checker accepts what the allocator does', () => {
  expect(allocate().functions.length).toBeGreaterThan(1);
});

test.each([
  ['hands out a register that is taken', UnitTimeline, 'over', () => 0],
  ['forgets to store', Rewriter, 'placeStores', () => {}],
  ['forgets to move', Rewriter, 'writeMoves', () => {}],
  ['leaves everything in memory', Assigner, 'place', () => {}],
])('the checker finds an allocator that %s', (_fault, owner, method, broken) => {
  vi.spyOn(owner.prototype, method).mockImplementation(broken);
  expect(allocate).toThrow('bad allocation');
});
