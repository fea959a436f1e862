import type { Position, Source, SourceMap } from '@muster/core-ir';
import type { Line } from './model.js';

/** This many lines are shown around each that made code, and no gap is left that is as short. */
const CONTEXT_LINES = 3;
const MAX_LINE_LENGTH = 400;

/** The lines of the input files, by keys of the form `FILE:LINE`, where both are numbers. */
export class SourceLines {
  private readonly texts: readonly string[][];
  private readonly keys = new Map<Position, string | undefined>();

  constructor(
    private readonly sources: readonly Source[],
    private readonly map: SourceMap,
  ) {
    this.texts = sources.map(({ contents }) => Buffer.from(contents).toString().split('\n'));
  }

  /** None for code from elsewhere, such as a front end's library. */
  keyOf(position: Position): string | undefined {
    if (this.keys.has(position)) return this.keys.get(position);
    const location = this.map.locateInInput(position);
    const file = this.sources.findIndex(({ name }) => name === location?.file);
    const key = file < 0 ? undefined : `${file}:${location?.line}`;
    this.keys.set(position, key);
    return key;
  }

  /** The source behind some lines of code, with a heading for each stretch of it. */
  behind(code: readonly Line[]): Line[] {
    const places = [...new Set(code.flatMap(({ source }) => source ?? []))].map((key) =>
      key.split(':').map(Number),
    );
    places.sort(([fileA, lineA], [fileB, lineB]) => fileA - fileB || lineA - lineB);
    const lines: Line[] = [];
    let shown = { file: -1, line: 0 };
    for (const [file, line] of places) {
      const start = Math.max(1, line - CONTEXT_LINES);
      const continues = file === shown.file && start <= shown.line + 1 + CONTEXT_LINES;
      if (!continues) lines.push({ text: `// ${this.sources[file].name}`, key: `heading ${lines.length}` });
      const end = Math.min(line + CONTEXT_LINES, this.texts[file].length);
      for (let next = continues ? shown.line + 1 : start; next <= end; next++)
        lines.push(this.line(file, next));
      shown = { file, line: end };
    }
    return lines;
  }

  private line(file: number, line: number): Line {
    const key = `${file}:${line}`;
    const text = this.texts[file][line - 1].slice(0, MAX_LINE_LENGTH).replaceAll('\t', '    ').trimEnd();
    return { text, key, source: key, margin: String(line) };
  }
}
