import { CompileError } from '../diagnostics/diagnostics.js';
import { didYouMean } from '../diagnostics/misspellings.js';
import { guarded, isNamed } from '../plugins/guard.js';
import { BACK_END_STEPS, stageBeside } from './order.js';
import type { AnyPass, PassSchedule, PipelineEdit } from './pass.js';
import { addressOf, anchorOf, hasAddress, type Insertion, isScheduled, Runs } from './runs.js';

type Schedule = PassSchedule<string>;

const EDIT_FORMS =
  '{ insert, after }, { insert, before }, { replace, with }, { remove } or { repeat, times }';
const NAMING_KEYS = ['after', 'before', 'replace', 'remove', 'repeat'];
const MAX_REPEATS = 100;
const HINT = '`muster plugins --pipeline` lists the passes';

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

/** Where an insertion may go. */
interface Anchor {
  readonly address: string;
  readonly stages: readonly string[];
  readonly isInner?: boolean;
}

function anchorAtStep(side: 'after' | 'before', step: string): Anchor {
  const stage = stageBeside(side, step);
  if (stage !== undefined) return { address: step, stages: [stage] };
  throw new CompileError(
    `no pass can run right ${side} the step ${step}`,
    'machine passes run between select and encode',
  );
}

/** Checks edits against the passes that there are, and gives each the pass that it names. */
export class EditResolver {
  /** The passes that edits have brought in. */
  readonly added: Schedule[] = [];
  private readonly resolved: PipelineEdit[] = [];

  /** `pipelines` has the IR passes, and then each target's machine passes. */
  constructor(private readonly pipelines: readonly (readonly Schedule[])[]) {}

  resolve(pipeline: readonly PipelineEdit[]): PipelineEdit[] {
    if (!Array.isArray(pipeline)) throw new CompileError('"pipeline" must be a list');
    for (const edit of pipeline) this.resolved.push(this.resolveEdit(edit));
    return this.resolved;
  }

  private resolveEdit(edit: PipelineEdit): PipelineEdit {
    const has = (...keys: string[]): boolean =>
      String(Object.keys(edit ?? {}).sort()) === String(keys.sort());
    const unnamed = NAMING_KEYS.find(
      (key) => key in Object(edit) && typeof Reflect.get(edit, key) !== 'string',
    );
    if (unnamed) throw new CompileError(`"${unnamed}" in a pipeline edit must be the name of a pass`, HINT);
    if (has('insert', 'after') || has('insert', 'before')) return this.resolveInsertion(edit as Insertion);
    if (has('replace', 'with') && 'replace' in edit) return this.resolveReplacement(edit.replace, edit.with);
    if (has('remove') && 'remove' in edit) {
      if (!this.addressed(edit.remove).some((pass) => pass.required)) return edit;
      throw new CompileError(`the pass ${edit.remove} is required`, 'it can be replaced, but not removed');
    }
    if (has('repeat', 'times') && 'repeat' in edit) {
      this.addressed(edit.repeat);
      if (Number.isInteger(edit.times) && edit.times >= 1 && edit.times <= MAX_REPEATS) return edit;
      throw new CompileError(`the pass ${edit.repeat} can run 1 to ${MAX_REPEATS} times, not ${edit.times}`);
    }
    throw new CompileError(`${JSON.stringify(edit)} is not a pipeline edit`, `write ${EDIT_FORMS}`);
  }

  private resolveInsertion(edit: Insertion): PipelineEdit {
    const { side, anchor } = anchorOf(edit);
    const anchors = this.anchors(side, anchor);
    const candidates = this.given(edit.insert);
    const fittingAt = ({ stages }: Anchor): Schedule[] =>
      candidates.filter(({ stage }) => stages.includes(stage));
    const place = anchors.find((each) => fittingAt(each).length > 0);
    if (!place) {
      const [{ name, stage }] = candidates;
      throw new CompileError(
        `the pass ${name} cannot run right ${side} ${anchor}, which does not run in its stage, ${stage}`,
      );
    }
    const fitting = fittingAt(place);
    const usual = fitting.some(isScheduled) ? fitting.filter(isScheduled) : fitting;
    const pass = usual[side === 'after' ? usual.length - 1 : 0];
    if (place.isInner && kindOf(pass) !== 'function')
      throw new CompileError(
        `the ${kindOf(pass)} pass ${pass.name} cannot run right ${side} ${anchor}, which runs within another pass`,
      );
    // To name an IR pass is to ask for it at any level. A machine pass may rely on the level's register allocator.
    const keepsLevels = isScheduled(pass) && (typeof edit.insert !== 'string' || kindOf(pass) === 'machine');
    const insert = this.adding({ ...pass, levels: keepsLevels ? pass.levels : undefined });
    return { ...edit, insert, [side]: place.address };
  }

  /** What an anchor may mean, the best first. A plain name means an inner run only if no outer one will do. */
  private anchors(side: 'after' | 'before', address: string): Anchor[] {
    if (BACK_END_STEPS.some((step) => step === address) && !this.isKnown(address))
      return [anchorAtStep(side, address)];
    const stages = this.addressed(address)
      .filter(isScheduled)
      .map((pass) => pass.stage);
    const [ir] = this.runsSoFar();
    const inner = ir.all().filter((run) => hasAddress(run, address) && !ir.outer.includes(run));
    const within = (side === 'after' ? inner.toReversed() : inner).map((run) => ({
      address: addressOf(run),
      stages: [run.pass.stage],
      isInner: true,
    }));
    return this.isKnown(address) || within.length === 0 ? [{ address, stages }, ...within] : within;
  }

  /** The passes that a plain name or the address of one run stands for. */
  private addressed(address: string): Schedule[] {
    const name = this.isKnown(address) ? undefined : /^(.+)#[^#]*$/.exec(address)?.[1];
    if (name === undefined) return this.named(address);
    this.named(name);
    const runs = this.runsSoFar()
      .flatMap((each) => each.all())
      .filter(({ pass }) => pass.name === name);
    const found = runs.filter((run) => addressOf(run) === address);
    if (found.length > 0) return found.map(({ pass }) => pass);
    const known = [...new Set(runs.map(addressOf))];
    throw new CompileError(
      `the configuration names the run "${address}", but there is none such`,
      known.length === 0 ? `${name} has no runs` : `choose from ${known.join(', ')}`,
    );
  }

  private runsSoFar(): Runs[] {
    return this.pipelines.map((passes) => new Runs(passes, this.resolved));
  }

  private known(): Schedule[] {
    return [...this.pipelines.flat(), ...this.added];
  }

  private isKnown(name: string): boolean {
    return this.known().some((pass) => pass.name === name);
  }

  private resolveReplacement(name: string, replacement: AnyPass | string): PipelineEdit {
    const olds = this.addressed(name);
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
    const all = this.known();
    const passes = all.filter((pass) => pass.name === name);
    if (passes.length > 0) return passes;
    const known = all.map((pass) => pass.name);
    throw new CompileError(
      `the configuration names the pass "${name}", but there is none such${didYouMean(name, known)}`,
      HINT,
    );
  }
}
