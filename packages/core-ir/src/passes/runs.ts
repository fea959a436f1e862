/**
 * A pass may run several times, and `NAME#N` addresses one run. Runs are numbered before any edit, and whatever the
 * level, so that neither changes what an address means. A run that an edit adds takes the next number of its name.
 */
import { inOrder, stageBeside } from './order.js';
import type { FunctionPass, PassSchedule, PipelineEdit } from './pass.js';

type Schedule = PassSchedule<string>;
export type Insertion = Extract<PipelineEdit, { insert: unknown }>;

export interface Run {
  readonly pass: Schedule;
  /** From 1, among the runs of its name; 0 for one that the option `passes` asks for. */
  readonly number: number;
}

/** A pass with an empty list of levels is only there to be asked for by name. */
export function isScheduled(pass: Schedule): boolean {
  return pass.levels?.length !== 0;
}

export function addressOf({ pass, number }: Run): string {
  return `${pass.name}#${number}`;
}

/** A plain name addresses every run of its pass. */
export function hasAddress(run: Run, address: string): boolean {
  return run.pass.name === address || addressOf(run) === address;
}

export function anchorOf(edit: Insertion): { side: 'after' | 'before'; anchor: string } {
  return 'after' in edit ? { side: 'after', anchor: edit.after } : { side: 'before', anchor: edit.before };
}

function innerPasses(pass: Schedule): readonly FunctionPass[] | undefined {
  return 'inner' in pass ? (pass.inner as readonly FunctionPass[] | undefined) : undefined;
}

/** The runs of the IR passes, or of one target's machine passes, after resolved edits and at no level in particular. */
export class Runs {
  outer: readonly Run[];
  /** By a module pass's `inner`, so that all runs of that pass share one list. */
  private readonly inner = new Map<readonly FunctionPass[] | undefined, readonly Run[]>();
  private readonly counts = new Map<string, number>();
  /** How many runs each pass had before the edits. */
  private readonly registered: ReadonlyMap<string, number>;

  constructor(passes: readonly Schedule[], edits: readonly PipelineEdit[]) {
    this.outer = this.numbered(passes);
    this.registered = new Map(this.counts);
    for (const pass of passes) this.numberInner(pass);
    for (const [index, edit] of edits.entries()) {
      if ('insert' in edit) this.admit(edit.insert as Schedule, edits.slice(0, index));
      if ('replace' in edit) this.admit(edit.with as Schedule, edits.slice(0, index));
      this.apply(edit);
    }
  }

  within(pass: Schedule): readonly Run[] {
    return this.inner.get(innerPasses(pass)) ?? [];
  }

  /** Each outer run, followed by those within it. */
  all(): Run[] {
    return [...new Set(this.outer.flatMap((run) => [run, ...this.within(run.pass)]))];
  }

  /** The address of a run that plugins have scheduled beside others of its name; else the plain name. */
  labelOf(run: Run): string {
    const count = this.registered.get(run.pass.name) ?? 0;
    return count > 1 && run.number >= 1 && run.number <= count ? addressOf(run) : run.pass.name;
  }

  private numbered(passes: readonly Schedule[]): Run[] {
    return inOrder(passes)
      .filter(isScheduled)
      .map((pass) => this.newRun(pass));
  }

  private newRun(pass: Schedule): Run {
    const number = (this.counts.get(pass.name) ?? 0) + 1;
    this.counts.set(pass.name, number);
    this.numberInner(pass);
    return { pass, number };
  }

  private numberInner(pass: Schedule): void {
    const passes = innerPasses(pass);
    if (passes && !this.inner.has(passes)) this.inner.set(passes, this.numbered(passes));
  }

  /** Inner passes that an edit brings are numbered only then, so that earlier addresses keep their meaning. */
  private admit(pass: Schedule, earlier: readonly PipelineEdit[]): void {
    const passes = innerPasses(pass);
    if (!passes || this.inner.has(passes)) return;
    const edited = earlier.reduce<readonly Run[]>(
      (runs, edit) => this.edited(runs, edit, true),
      this.numbered(passes),
    );
    this.inner.set(passes, edited);
  }

  private apply(edit: PipelineEdit): void {
    this.outer = this.edited(this.outer, edit, false);
    for (const [passes, runs] of this.inner) this.inner.set(passes, this.edited(runs, edit, true));
  }

  private edited(runs: readonly Run[], edit: PipelineEdit, isInner: boolean): readonly Run[] {
    return 'insert' in edit
      ? this.withInsertion(runs, edit, isInner)
      : runs.flatMap((run) => this.outcomeOf(run, edit));
  }

  /** Among inner passes, only the address of one run is an anchor. */
  private withInsertion(runs: readonly Run[], edit: Insertion, isInner: boolean): readonly Run[] {
    const pass = edit.insert as Schedule;
    const { side, anchor } = anchorOf(edit);
    const isAnchor = (run: Run): boolean =>
      run.pass.stage === pass.stage && (isInner ? addressOf(run) === anchor : hasAddress(run, anchor));
    const at = (index: number): Run[] => runs.toSpliced(index, 0, this.newRun(pass));
    if (runs.some(isAnchor))
      return at(side === 'after' ? runs.findLastIndex(isAnchor) + 1 : runs.findIndex(isAnchor));
    if (isInner || stageBeside(side, anchor) !== pass.stage) return runs;
    // Stages are run apart, so the first of all runs is the first of its own stage.
    return at(side === 'after' ? 0 : runs.length);
  }

  private outcomeOf(run: Run, edit: Exclude<PipelineEdit, Insertion>): Run[] {
    if ('remove' in edit) return hasAddress(run, edit.remove) ? [] : [run];
    if ('repeat' in edit) {
      const length = hasAddress(run, edit.repeat) ? edit.times - 1 : 0;
      return [run, ...Array.from({ length }, () => this.newRun(run.pass))];
    }
    if (!hasAddress(run, edit.replace)) return [run];
    const { name, stage, levels, required } = run.pass;
    const pass = { ...(edit.with as Schedule), stage, levels, required };
    return [pass.name === name ? { ...run, pass } : this.newRun(pass)];
  }
}
