import fc from 'fast-check';
import { expect, test } from 'vitest';
import { UnitTimeline } from '../src/allocate/occupancy.js';
import { append, overlap, partition, union } from '../src/allocate/segments.js';
import { writeParallelMoves } from '../src/machine/parallel-moves.js';

/** Registers 1 to 8 are one cell each, and 9 to 12 are pairs of them. */
const cells = (reg) =>
  reg > 12 ? [reg * 2, reg * 2 + 1] : reg > 8 ? [(reg - 9) * 2 + 1, (reg - 9) * 2 + 2] : [reg];
const move = fc.oneof(
  ...[
    [1, 8],
    [9, 12],
  ].map(([min, max]) => fc.record({ to: fc.integer({ min, max }), from: fc.integer({ min, max }) })),
);

test('parallel moves read every source before it is overwritten, overlapping registers too', () => {
  const property = fc.property(fc.array(move, { maxLength: 16 }), (drawn) => {
    const sharesCell = (a, b) => cells(a.to).some((cell) => cells(b.to).includes(cell));
    const moves = drawn.filter(
      (each, index) => !drawn.slice(0, index).some((earlier) => sharesCell(each, earlier)),
    );
    const contents = Array.from({ length: 100 }, (_, cell) => cell);
    const write = ({ to, from }) => {
      const values = cells(from).map((cell) => contents[cell]);
      for (const [index, cell] of cells(to).entries()) contents[cell] = values[index];
    };
    let spare = 13;
    const park = ({ from }) => {
      write({ to: spare, from });
      return spare++;
    };
    writeParallelMoves(
      moves.map((each) => ({ ...each })),
      { cells, write, park },
    );
    for (const { to, from } of moves) expect(cells(to).map((cell) => contents[cell])).toEqual(cells(from));
  });
  fc.assert(property, { seed: 1, numRuns: 2000 });
});

const positionSets = fc.uniqueArray(fc.nat(80), { minLength: 1, maxLength: 40 });

function segmentsOf(positions) {
  const segments = [];
  for (const position of positions.toSorted((a, b) => a - b)) append(segments, position, position + 1);
  return segments;
}

test('segments behave as sets of positions', () => {
  const property = fc.property(positionSets, positionSets, (a, b) => {
    const [inside, outside] = [a.filter((each) => b.includes(each)), a.filter((each) => !b.includes(each))];
    expect(overlap(segmentsOf(a), segmentsOf(b))).toBe(inside.length > 0);
    expect(partition(segmentsOf(a), segmentsOf(b))).toEqual([segmentsOf(inside), segmentsOf(outside)]);
    expect(union(segmentsOf(outside), segmentsOf(b))).toEqual(segmentsOf([...outside, ...b]));
  });
  fc.assert(property, { seed: 2, numRuns: 500 });
});

test('a timeline answers as a plain array of masks would', () => {
  const span = fc.tuple(fc.nat(150), fc.integer({ min: 1, max: 100 }));
  const property = fc.property(
    fc.array(fc.tuple(fc.boolean(), span, fc.nat(31))),
    span,
    (edits, [start, length]) => {
      const timeline = new UnitTimeline(250);
      const plain = new Int32Array(250);
      for (const [adds, [from, count], unit] of edits) {
        timeline[adds ? 'add' : 'remove'](from, from + count, 1 << unit);
        for (let at = from; at < from + count; at++)
          plain[at] = adds ? plain[at] | (1 << unit) : plain[at] & ~(1 << unit);
      }
      const asked = plain.slice(start, start + length);
      expect(timeline.between(start, start + length)).toBe(asked.reduce((all, mask) => all | mask, 0));
      expect(timeline.find(start, start + length, 0xff)).toBe(
        start + [...asked, 1].findIndex((mask) => mask & 0xff),
      );
    },
  );
  fc.assert(property, { seed: 3, numRuns: 300 });
});
