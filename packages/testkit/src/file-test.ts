/** One `// run:` line of a file test. */
export interface Run {
  readonly line: string;
  readonly entry: string;
  readonly args: readonly string[];
  /** The results as `muster run` prints them, joined by ", "; or "fault", the kind, and perhaps the top frame. */
  readonly expected: string;
}

/** A program that holds what must come of it, in comments. */
export interface FileTest {
  readonly name: string;
  readonly text: string;
  readonly runs: readonly Run[];
  /** From `// options: {"heap": 1048576}`. */
  readonly options: object;
}

const RUN = /^@(\S+)\((.*)\) == ?(.*)$/;

/** What follows a prefix in the comments that start with it. */
export function directives(text: string, prefix: string): string[] {
  return [...text.matchAll(new RegExp(`^\\s*(?://|;) ${prefix}(.*?)\\s*$`, 'gm'))].map((match) => match[1]);
}

/** Reads the comments of a file test. `name`'s extension chooses the front end. */
export function parseFileTest(name: string, text: string): FileTest {
  const runs = directives(text, 'run: ').map((line): Run => {
    const match = RUN.exec(line);
    if (!match) throw new Error(`${name}: expected "run: @f(1, 2) == 3", but found "run: ${line}"`);
    return { line, entry: match[1], args: match[2].split(/,\s*/).filter(Boolean), expected: match[3] };
  });
  if (runs.length === 0) throw new Error(`${name} has no "run:" line`);
  return {
    name,
    text,
    runs,
    options: Object.assign({}, ...directives(text, 'options: ').map((json) => JSON.parse(json))),
  };
}
