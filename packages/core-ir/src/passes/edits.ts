import { CompileError } from '../diagnostics/diagnostics.js';
import { didYouMean } from '../diagnostics/misspellings.js';
import { guarded, isNamed } from '../plugins/guard.js';
import type { AnyPass, PassSchedule, PipelineEdit } from './pass.js';

type Schedule = PassSchedule<string>;

const EDIT_FORMS =
  '{ insert, after }, { insert, before }, { replace, with }, { remove } or { repeat, times }';
const MAX_REPEATS = 100;

function kindOf(pass: Schedule): 'function' | 'module' | 'machine' {
  if ('runOnFunction' in pass) return 'function';
  return 'runOnModule' in pass ? 'module' : 'machine';
}

/** The function that does a pass's work. */
export function codeOf(pass: Schedule): unknown {
  return Reflect.get(
    pass,
    { function: 'runOnFunction', module: 'runOnModule', machine: 'run' }[kindOf(pass)],
  );
}

/** A pass with an empty list of levels is only there to be asked for by name. */
function isScheduled(pass: Schedule): boolean {
  return pass.levels?.length !== 0;
}

/** Checks edits against the passes that there are, and gives each the pass that it names. */
export class EditResolver {
  /** The passes that edits have brought in. */
  readonly added: Schedule[] = [];

  constructor(private readonly registered: readonly Schedule[]) {}

  resolve(pipeline: readonly PipelineEdit[]): PipelineEdit[] {
    if (!Array.isArray(pipeline)) throw new CompileError('"pipeline" must be a list');
    return pipeline.map((edit) => this.resolveEdit(edit));
  }

  private resolveEdit(edit: PipelineEdit): PipelineEdit {
    const has = (...keys: string[]): boolean =>
      String(Object.keys(edit ?? {}).sort()) === String(keys.sort());
    if (has('insert', 'after') || has('insert', 'before')) return this.resolveInsertion(edit as Insertion);
    if (has('replace', 'with') && 'replace' in edit) return this.resolveReplacement(edit.replace, edit.with);
    if (has('remove') && 'remove' in edit) {
      if (!this.named(edit.remove).some((pass) => pass.required)) return edit;
      throw new CompileError(`the pass ${edit.remove} is required`, 'it can be replaced, but not removed');
    }
    if (has('repeat', 'times') && 'repeat' in edit) {
      this.named(edit.repeat);
      if (Number.isInteger(edit.times) && edit.times >= 1 && edit.times <= MAX_REPEATS) return edit;
      throw new CompileError(`the pass ${edit.repeat} can run 1 to ${MAX_REPEATS} times, not ${edit.times}`);
    }
    throw new CompileError(`${JSON.stringify(edit)} is not a pipeline edit`, `write ${EDIT_FORMS}`);
  }

  private resolveInsertion(edit: Insertion): PipelineEdit {
    const [side, anchor] = 'after' in edit ? ['after', edit.after] : ['before', edit.before];
    const stages = this.named(anchor)
      .filter(isScheduled)
      .map(({ stage }) => stage);
    const candidates = this.given(edit.insert);
    const fitting = candidates.filter(({ stage }) => stages.includes(stage));
    const usual = fitting.some(isScheduled) ? fitting.filter(isScheduled) : fitting;
    const pass = usual.at(side === 'after' ? -1 : 0);
    if (!pass) {
      const [{ name, stage }] = candidates;
      throw new CompileError(
        `the pass ${name} cannot run right ${side} ${anchor}, which does not run in its stage, ${stage}`,
      );
    }
    // To name an IR pass is to ask for it at any level. A machine pass may rely on the level's register allocator.
    const keepsLevels = isScheduled(pass) && (typeof edit.insert !== 'string' || kindOf(pass) === 'machine');
    return { ...edit, insert: this.adding({ ...pass, levels: keepsLevels ? pass.levels : undefined }) };
  }

  private resolveReplacement(name: string, replacement: AnyPass | string): PipelineEdit {
    const olds = this.named(name);
    const [pass] = this.given(replacement);
    if (kindOf(olds[0]) !== kindOf(pass))
      throw new CompileError(
        `the ${kindOf(pass)} pass ${pass.name} cannot replace the ${kindOf(olds[0])} pass ${name}`,
      );
    for (const { stage, levels, required } of olds) this.adding({ ...pass, stage, levels, required });
    return { replace: name, with: pass as AnyPass };
  }

  private adding(pass: Schedule): AnyPass {
    this.added.push(pass);
    return pass as AnyPass;
  }

  private given(pass: AnyPass | string): Schedule[] {
    if (typeof pass === 'string') return this.named(pass);
    if (isNamed(pass) && typeof codeOf(pass) === 'function')
      return [guarded(pass, 'configuration', pass.name)];
    throw new CompileError(
      'a pipeline edit needs a pass or its name',
      'a pass is { name, stage, runOnFunction }',
    );
  }

  /** Every pass of a name, of which there must be one. */
  named(name: string): Schedule[] {
    const all = [...this.registered, ...this.added];
    const passes = all.filter((pass) => pass.name === name);
    if (passes.length > 0) return passes;
    const known = all.map((pass) => pass.name);
    throw new CompileError(
      `the configuration names the pass "${name}", but there is none such${didYouMean(name, known)}`,
      '`muster plugins --pipeline` lists the passes',
    );
  }
}

type Insertion = Extract<PipelineEdit, { insert: unknown }>;

function withInsertion(passes: Schedule[], edit: Insertion): Schedule[] {
  const pass = edit.insert as Schedule;
  const names = passes.map(({ name }) => name);
  const anchor = 'after' in edit ? names.lastIndexOf(edit.after) : names.indexOf(edit.before);
  if (anchor < 0 || passes[anchor].stage !== pass.stage) return passes;
  return passes.toSpliced('after' in edit ? anchor + 1 : anchor, 0, pass);
}

function withEdit(passes: Schedule[], edit: PipelineEdit): Schedule[] {
  if ('insert' in edit) return withInsertion(passes, edit);
  if ('remove' in edit) return passes.filter(({ name }) => name !== edit.remove);
  if ('repeat' in edit)
    return passes.flatMap((pass) => (pass.name === edit.repeat ? new Array(edit.times).fill(pass) : [pass]));
  return passes.map((old) => {
    const { name, stage, levels, required } = old;
    return name === edit.replace ? { ...(edit.with as Schedule), stage, levels, required } : old;
  });
}

/** Applies resolved edits, in order, to the passes of one stage. */
export function edited<Each extends Schedule>(
  passes: readonly Each[],
  edits: readonly PipelineEdit[],
): Each[] {
  return edits.reduce(withEdit, passes.filter(isScheduled)) as Each[];
}
