import type { SourceLocation } from '../diagnostics/source.js';

/** A call whose callee's code stands in its place. */
export interface InlinedCall {
  readonly callee: string;
  readonly location: SourceLocation | undefined;
}

/** From `start` until the next row, the code was written at this location. */
export interface LineRow {
  readonly start: number;
  readonly location: SourceLocation;
  /** The calls that brought the code into this function, outermost first. */
  readonly inlinedCalls: readonly InlinedCall[];
  /** A breakpoint on the function belongs here. */
  readonly endsPrologue: boolean;
}

/** What a debugger is told of one function. It is plain data, which needs no `SourceMap`. */
export interface LineTable {
  readonly declared: SourceLocation;
  /** Sorted by `start`; the first starts at 0. A row may be empty. */
  readonly rows: readonly LineRow[];
}
