import { expect, test } from 'vitest';
import { Compiler, Diagnostics, formatDiagnostic } from '../src/index.js';

function newModule() {
  return new Compiler([]).createModule({
    layout: { pointerBytes: 8, maxScalarAlign: 16, maxVectorAlign: 16 },
  });
}

function errorAt(sources, position) {
  const diagnostics = new Diagnostics(sources);
  diagnostics.error(position, 'wrong');
  return formatDiagnostic(diagnostics.all[0]);
}

test('a position stands for a place in a file that was never read', () => {
  const { sources } = newModule();
  const place = { file: 'a.tiny', line: 3, column: 9 };
  expect(sources.locate(sources.place(place))).toEqual(place);
  expect(sources.place({ ...place })).toBe(sources.place(place));
  expect(errorAt(sources, sources.place(place))).toBe('a.tiny:3:9: error: wrong');
  expect(errorAt(sources, sources.place({ file: 'a.tiny', line: 4 }))).toBe('a.tiny:4: error: wrong');
});

test('frames come innermost first, however the inlinings nest', () => {
  const { sources } = newModule();
  const [inA, inB, inC] = [1, 2, 3].map((line) => sources.place({ file: 'f', line }));
  const bottomUp = sources.inlined('b', sources.inlined('a', inA, inB), inC);
  const topDown = sources.inlined('a', inA, sources.inlined('b', inB, inC));
  for (const position of [bottomUp, topDown]) {
    const frames = sources.frames(position).map(({ callee, location }) => `${callee} ${location.line}`);
    expect(frames).toEqual(['a 1', 'b 2', 'undefined 3']);
    expect(sources.locate(position).line).toBe(1);
  }
  expect(sources.frames(0)).toEqual([{ location: undefined }]);
});

test('generated text is located at its origin, but a diagnostic shows the text', () => {
  const { sources } = newModule();
  const position = sources.add('a.ll', Buffer.from('one\né two\n')).base + 7;
  sources.setOrigin(position, sources.place({ file: 'a.c', line: 7 }));
  expect(sources.locate(position)).toEqual({ file: 'a.c', line: 7, column: 0 });
  expect(errorAt(sources, position)).toBe('a.ll:2:3: error: wrong\né two\n  ^^^');
});
