import { writeError } from './streams.js';

const QUIET_MILLISECONDS = 1000;
const MILLISECONDS_BETWEEN_LINES = 100;
const CLEAR_LINE = '\r\x1b[K';

/** One line on a terminal that says how far a job is, once that has taken a second. */
class ProgressLine {
  private nextTime = QUIET_MILLISECONDS;
  private isShown = false;

  show(describe: () => string): void {
    const now = performance.now();
    if (now < this.nextTime) return;
    this.nextTime = now + MILLISECONDS_BETWEEN_LINES;
    if (!process.stderr.isTTY) return;
    const text = describe()
      .replace(/\p{Cc}/gu, '?')
      .slice(0, process.stderr.columns - 1 || undefined);
    writeError(CLEAR_LINE + text);
    this.isShown = true;
  }

  clear(): void {
    if (this.isShown) writeError(CLEAR_LINE);
    this.isShown = false;
  }
}

/** Whatever else prints must clear it first. */
export const progress = new ProgressLine();

export function showPass(pass: string, functionName?: string): void {
  progress.show(() => (functionName === undefined ? pass : `@${functionName}: ${pass}`));
}
