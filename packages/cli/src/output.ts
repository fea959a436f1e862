import { writeWhole } from '@muster/core-ir';

/** Writes to the file that `-o` names, where `-` is standard output. */
export function writeOutput(file: string, contents: Uint8Array | string, executable: boolean = false): void {
  if (file === '-') process.stdout.write(contents);
  else writeWhole(file, contents, executable);
}
