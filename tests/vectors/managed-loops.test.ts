import { arrayOf, f32, i32, i64, jit, Program, vector } from '@muster/preset';
import { expect, test } from 'vitest';
import { ENGINES } from '../runtime/engines.js';
import { compiler } from './levels.js';
import { range } from './random.js';

const Numbers = arrayOf(i32);

function program() {
  const p = new Program();
  const [first, second] = ['first', 'second'].map((name) => p.global(name, Numbers));
  p.function('prepare', [i64, i64], [], (f, ...lengths) => {
    for (const [index, global] of [first, second].entries()) {
      f.setGlobal(global, null);
      f.if(f.ge(lengths[index], 0), () => {
        const array = f.newArray(i32, lengths[index]);
        f.forRange(0, lengths[index], (i) => f.set(array, i, f.mul(f.convert(i, i32), 3 + index)));
        f.setGlobal(global, array);
      });
    }
  });
  p.function('add', [i32, i32, i32], [], (f, count, shift, inPlace) => {
    const to = f.getGlobal(first);
    const from = f.select(f.ne(inPlace, 0), to, f.getGlobal(second));
    f.forRange(0, count, (i) => f.set(to, i, f.add(f.get(to, i), f.get(from, f.add(i, shift)))));
  });
  p.function('addFrom', [i64, i64, i64], [], (f, start, end, shift) => {
    const to = f.getGlobal(first);
    f.forRange(start, end, (i) => f.set(to, i, f.add(f.get(to, f.add(i, shift)), 1)));
  });
  p.function('digest', [], [i32], (f) => {
    const [array, sum] = [f.getGlobal(first), f.variable(i32, 0)];
    f.forRange(0, f.length(array), (i) =>
      sum.set(f.add(sum.get(), f.mul(f.get(array, i), f.convert(i, i32)))),
    );
    f.return(sum.get());
  });
  return p;
}

/** What each call does, and what it leaves behind even if it fails. */
function outcomes({ prepare, add, addFrom, digest, dispose }) {
  const attempt = (lengths: bigint[], act: () => void) => {
    prepare(...lengths);
    try {
      act();
      return `done ${digest()}`;
    } catch (error) {
      return `${error.kind} ${digest()}`;
    }
  };
  const counts = [0, 5, 40, 49, 50, 51];
  const results = [
    ...[50n, 45n, -1n].flatMap((other) =>
      counts.flatMap((count) =>
        [-1, 0, 1].flatMap((shift) =>
          range(2).map((inPlace) => attempt([50n, other], () => add(count, shift, inPlace))),
        ),
      ),
    ),
    ...counts.flatMap((end) =>
      [-9n, -1n, 0n, 1n, 2n ** 63n - 20n].map((shift) =>
        attempt([50n, 0n], () => addFrom(9n, BigInt(end), shift)),
      ),
    ),
  ];
  dispose();
  return results;
}

const expected = outcomes(jit(program(), { compiler, engine: 'interp' }));

test('the calls include each way to end', () => {
  expect(new Set(expected.map((outcome) => outcome.split(' ')[0])).size).toBe(3);
});

test.each(ENGINES)('loops over arrays end as the interpreter says on $label', ({ load }) => {
  expect(outcomes(load(program()))).toEqual(expected);
});

test('a loop over arrays is vectorised', () => {
  const texts: string[] = [];
  jit(program(), {
    compiler,
    engine: 'native',
    printAfter: ['vectorise'],
    print: (text) => texts.push(text),
  }).dispose();
  for (const name of ['addFrom', 'digest'])
    expect(
      texts
        .join('\n')
        .split('.funcdef ')
        .find((text) => text.startsWith(`@${name} `)),
    ).toContain('vector<int<32>');
});

test.each(ENGINES)('the builder computes with vectors on $label', ({ load }) => {
  const p = new Program();
  p.function('clipped', [vector(f32, 4), f32], [vector(f32, 4)], (f, lanes, last) => {
    const scaled = f.mul(f.intrinsic('muster.sqrt', lanes), f.vector(f32, [1, 2, 3, last]));
    f.return(f.select(f.gt(scaled, 10), f.constant(vector(f32, 4), 10), scaled));
  });
  const { clipped, dispose } = load(p);
  expect(clipped([1, 4, 16, 9], -2)).toEqual([1, 4, 10, -6]);
  dispose();
});
