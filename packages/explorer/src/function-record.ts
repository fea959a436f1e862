import type { MachineCode } from '@muster/codegen';
import type { Body, FunctionChunk, Printer } from '@muster/core-ir';
import { assemblyOf } from './assembly.js';
import { Lister, type Listing } from './lister.js';
import type { History, Line, PackedFunction, Step, Version } from './model.js';
import type { SourceLines } from './source-lines.js';

export type Run = Omit<Step, 'version'>;

const REMOVED: Listing = { form: 'removed', instructions: 0, lines: [] };

function looksSame(a: Line, b: Line): boolean {
  return a.text === b.text && String(a.label?.successors) === String(b.label?.successors);
}

/** The states of one function. A line is kept once for as long as it stays the same. */
export class FunctionRecord {
  private readonly lister: Lister;
  private readonly lines: Line[] = [];
  private readonly indexOfKey = new Map<string, number>();
  private readonly versions: Version[] = [];
  private readonly steps: { run: Run; version: number }[] = [];
  private latest: Listing | undefined;
  private code: MachineCode | undefined;

  constructor(
    readonly origin: PackedFunction['origin'],
    printer: Printer,
    private readonly sources: SourceLines,
  ) {
    this.lister = new Lister(printer, sources);
  }

  get isRemoved(): boolean {
    return this.latest === REMOVED;
  }

  /** Notes what a pass has left; no body if it removed the function. The run's time may be filled in later. */
  add(run: Run, body: Body | undefined, code?: MachineCode): void {
    this.code = code;
    this.keep(code ? this.lister.machine(code) : body ? this.lister.ir(body) : REMOVED);
    this.steps.push({ run, version: this.versions.length - 1 });
  }

  /** A pass over the module may work on a function in several goes. Later ones count only if there is something new. */
  addOnceOrIfChanged(run: Run, body: Body | undefined): void {
    const isFirst = !this.isRemoved && !this.steps.some((step) => step.run === run);
    this.add(run, body);
    if (!isFirst && this.steps.at(-1)?.version === this.steps.at(-2)?.version) this.steps.pop();
  }

  history(chunk: FunctionChunk | undefined): History {
    return {
      lines: this.lines,
      versions: this.versions,
      steps: this.steps.map(({ run, version }) => ({ ...run, version })),
      assembly: chunk ? assemblyOf(chunk, this.code, this.lister) : [],
      source: this.sources.behind(this.lines),
    };
  }

  private keep(listing: Listing): void {
    const { form, instructions, lines } = listing;
    const old = this.latest?.lines;
    this.latest = listing;
    if (old?.length === lines.length && lines.every((line, index) => looksSame(line, old[index]))) return;
    const indices = lines.map((line) => this.indexOf(line));
    const strides = indices.map((index, place) => index - (indices[place - 1] ?? 0));
    this.versions.push({ form, instructions, strides });
  }

  private indexOf(line: Line): number {
    const known = this.indexOfKey.get(line.key);
    if (known !== undefined && looksSame(line, this.lines[known])) return known;
    this.indexOfKey.set(line.key, this.lines.length);
    return this.lines.push(line) - 1;
  }
}
