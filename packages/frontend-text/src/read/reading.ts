import type { DiagnosticDetails, Module, Position, ReadContext } from '@muster/core-ir';
import { type Scanner, SyntaxProblem } from './scanner.js';

/** Types and literals may nest this deep, which bounds every recursion over them. */
export const MAX_NESTING = 200;

/** What the readers of one file share. */
export class Reading {
  /** Counts errors of every kind, those that `syntaxOnly` hides included. */
  problems = 0;
  /** The module's alias tag for each of the file's. */
  readonly tags = new Map<number, number>([[0, 0]]);

  constructor(
    readonly scanner: Scanner,
    readonly module: Module,
    private readonly context: ReadContext,
  ) {}

  /** Reports text that is well formed but means nothing. Reading goes on with a stand-in. */
  error(position: Position, message: string, details?: DiagnosticDetails): void {
    this.problems++;
    if (!this.context.syntaxOnly) this.context.diagnostics.error(position, message, details);
  }

  /** For text that is well formed, but after which its definition cannot be read on. Throw it. */
  refusal(position: Position, message: string): SyntaxProblem {
    return new SyntaxProblem(position, message, false);
  }

  warning(position: Position, message: string): void {
    if (!this.context.syntaxOnly) this.context.diagnostics.warning(position, message);
  }

  /** Reports a syntax error in `read`, and says whether there was none. */
  attempt(read: () => void): boolean {
    try {
      read();
      return true;
    } catch (problem) {
      if (!(problem instanceof SyntaxProblem)) throw problem;
      this.problems++;
      if (problem.isSyntax || !this.context.syntaxOnly)
        this.context.diagnostics.error(problem.position, problem.message);
      return false;
    }
  }

  checkNesting(depth: number): void {
    if (depth > MAX_NESTING)
      throw new SyntaxProblem(this.scanner.position, `this nests more than ${MAX_NESTING} deep`);
  }
}
