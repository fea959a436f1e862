import type { Position } from '../ir/ids.js';

/** A file as it was read. The position of its byte `n` is `base + n`. */
export interface SourceFile {
  readonly name: string;
  readonly bytes: Uint8Array;
  readonly base: Position;
}

export interface SourceLocation {
  readonly file: string;
  /** Both count from 1; a column counts characters. */
  readonly line: number;
  readonly column: number;
  readonly lineText: string;
}

/** Code that was copied from one function into another. */
interface Inlining {
  readonly callee: string;
  /** Where it stood in the callee, and where the call stood. */
  readonly inner: Position;
  readonly call: Position;
}

const NEWLINE = 10;

/** Gives every byte of every file of a module a number, so that a position is one integer. */
export class SourceMap {
  private readonly files: SourceFile[] = [];
  private readonly lineStarts = new Map<SourceFile, number[]>();
  private readonly inlinings: Inlining[] = [];
  private nextBase = 1;

  add(name: string, bytes: Uint8Array): SourceFile {
    const file = { name, bytes, base: this.nextBase };
    this.nextBase += bytes.length + 1;
    this.files.push(file);
    return file;
  }

  /** A position, which is negative, for code at `inner` in `callee` that now stands in place of a call. */
  inlined(callee: string, inner: Position, call: Position): Position {
    return -this.inlinings.push({ callee, inner, call });
  }

  /** The functions that the code at a position was inlined from, innermost first. */
  inlinedFrom(position: Position): string[] {
    if (position >= 0) return [];
    const { callee, inner, call } = this.inlinings[~position];
    return [...this.inlinedFrom(inner), callee, ...this.inlinedFrom(call)];
  }

  locate(position: Position): SourceLocation | undefined {
    if (position < 0) return this.locate(this.inlinings[~position].inner);
    const file = this.files.findLast((each) => each.base <= position);
    if (!file) return undefined;
    const offset = position - file.base;
    const starts = this.linesOf(file);
    const line = lastAtOrBelow(starts, offset);
    const text = (end: number): string => new TextDecoder().decode(file.bytes.subarray(starts[line], end));
    const lineText = text(starts[line + 1] ?? file.bytes.length).trimEnd();
    return { file: file.name, line: line + 1, column: text(offset).length + 1, lineText };
  }

  private linesOf(file: SourceFile): number[] {
    const starts = this.lineStarts.get(file) ?? [0];
    if (this.lineStarts.has(file)) return starts;
    for (let at = file.bytes.indexOf(NEWLINE); at >= 0; at = file.bytes.indexOf(NEWLINE, at + 1)) {
      starts.push(at + 1);
    }
    this.lineStarts.set(file, starts);
    return starts;
  }
}

function lastAtOrBelow(sorted: readonly number[], limit: number): number {
  let low = 0;
  let high = sorted.length - 1;
  while (low < high) {
    const middle = (low + high + 1) >> 1;
    if (sorted[middle] <= limit) low = middle;
    else high = middle - 1;
  }
  return low;
}
