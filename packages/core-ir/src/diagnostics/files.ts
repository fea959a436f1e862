import { existsSync, realpathSync, renameSync, rmSync, statSync, writeFileSync, writeSync } from 'node:fs';
import { CompileError } from './diagnostics.js';

const RETRY_MILLISECONDS = 1;

/** Node's message without the system call and path that it appends. */
export function fileError(action: string, path: string, error: unknown): CompileError {
  const cause = (error as Error).message.replace(/^[A-Z]+: /, '').replace(/, \w+( '.*)?$/s, '');
  return new CompileError(`cannot ${action} ${path}: ${cause}`);
}

/** Writes a file whole or not at all. A device or a pipe cannot be replaced, so it is written directly. */
export function writeWhole(path: string, contents: Uint8Array | string, isExecutable: boolean = false): void {
  let temporary: string | undefined;
  try {
    const existing = statSync(path, { throwIfNoEntry: false });
    if (existing && !existing.isFile()) {
      writeFileSync(path, contents);
      return;
    }
    const destination = existing ? realpathSync(path) : path;
    temporary = `${destination}.${process.pid}.tmp`;
    writeFileSync(temporary, contents, { mode: isExecutable ? 0o777 : 0o666 });
    renameSync(temporary, destination);
  } catch (error) {
    if (temporary && existsSync(temporary)) rmSync(temporary);
    throw fileError('write', path, error);
  }
}

/** Writes every byte or throws Node's error. It waits while a pipe is full, even one that does not block. */
export function writeToDescriptor(descriptor: number, bytes: Uint8Array): void {
  for (let written = 0; written < bytes.length; ) {
    try {
      written += writeSync(descriptor, bytes, written);
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'EAGAIN') throw error;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, RETRY_MILLISECONDS);
    }
  }
}
