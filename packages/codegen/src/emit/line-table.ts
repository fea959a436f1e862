/**
 * Turns the positions of a function's instructions into rows for a debugger. The prologue, the moves of the
 * parameters, spills and the like have no position. At the function's start they belong to its heading, at the
 * start of any other block to what follows them, since the code before may be unrelated, and elsewhere to what
 * precedes them.
 */
import { ENTRY, type LineRow, type LineTable, type Position, type SourceFrame } from '@muster/core-ir';
import type { MachineCode } from '../machine/machine-code.js';
import type { Offsets } from '../machine/row.js';

type Source = Pick<LineRow, 'location' | 'inlinedCalls'>;

interface Run {
  readonly start: number;
  readonly source: Source;
}

/** Inlined code that has no source of its own, such as a support routine's, belongs to its call. */
function sourceOf(frames: readonly SourceFrame[]): Source | undefined {
  const first = frames.findIndex(({ location }) => location !== undefined);
  const location = frames[first]?.location;
  if (location === undefined) return undefined;
  const inlinedCalls = frames
    .slice(first, -1)
    .map(({ callee }, index) => ({ callee: callee as string, location: frames[first + index + 1].location }));
  return { location, inlinedCalls: inlinedCalls.reverse() };
}

/** Gives equal positions the same object. */
function sourceFinder({ module }: MachineCode): (position: Position) => Source | undefined {
  const known = new Map<Position, Source | undefined>();
  return (position) => {
    if (!known.has(position)) known.set(position, sourceOf(module.sources.frames(position)));
    return known.get(position);
  };
}

/** A run for each instruction that has both a source and bytes. */
function runsOf(
  code: MachineCode,
  offsets: Offsets,
  find: (position: Position) => Source | undefined,
): Run[] {
  const runs: Run[] = [];
  for (const block of code.order) {
    let blockStart = block === ENTRY ? undefined : offsets.ofLabel(block);
    for (const inst of code.instructions(block)) {
      const source = code.row(inst).isData ? undefined : find(code.position(inst));
      if (source === undefined) continue;
      const start = blockStart ?? offsets.ofInstruction(inst);
      if (runs.at(-1)?.start === start) runs.pop();
      runs.push({ start, source });
      blockStart = undefined;
    }
  }
  return runs;
}

/** Gives each inlined call an empty row where its code first appears, so that its line can have a breakpoint. */
function withCallRows(rows: readonly LineRow[]): LineRow[] {
  const entered = new Set<string>();
  const callRows = ({ start, inlinedCalls }: LineRow): LineRow[] => {
    let path = '';
    return inlinedCalls.flatMap(({ callee, location }, depth) => {
      path += `${callee} ${location?.line} ${location?.column} `;
      if (location === undefined || entered.has(path)) return [];
      entered.add(path);
      return [{ start, location, inlinedCalls: inlinedCalls.slice(0, depth), endsPrologue: false }];
    });
  };
  return rows.flatMap((row) => [...callRows(row), row]);
}

export function lineTableOf(code: MachineCode, offsets: Offsets, size: number): LineTable | undefined {
  const find = sourceFinder(code);
  const runs = runsOf(code, offsets, find).filter(({ start }) => start < size);
  if (runs.length === 0) return undefined;
  const heading = find(code.body.owner.position);
  const { location, inlinedCalls } = heading ?? runs[0].source;
  const declared = inlinedCalls[0]?.location ?? location;
  // Code that is written in the heading stores the parameters, which is still the prologue to a reader.
  const entryEnd = code.order.length > 1 ? offsets.ofLabel(code.order[1]) : size;
  const body = runs.find(({ start, source }) => source !== heading && start <= entryEnd) ?? runs[0];
  if (runs[0].start > 0)
    runs.unshift({ start: 0, source: heading ?? { location: declared, inlinedCalls: [] } });
  const rows = runs
    .filter((run, index) => run === body || run.source !== runs[index - 1]?.source)
    .map((run) => ({ start: run.start, ...run.source, endsPrologue: run === body }));
  return { declared, rows: withCallRows(rows) };
}
