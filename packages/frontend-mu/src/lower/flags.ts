/**
 * The processor's flags, which one statement sets and a later jump tests. Nothing is computed where they are set.
 * Instead the statements that set them, and the places where paths join, make a graph, and each jump is given its
 * condition when the function is complete: directly if one statement reaches it, and otherwise through a slot that
 * each such statement fills. The graph is walked at most once for each kind of test.
 */
import { type Diagnostics, type Emitter, type Instruction, Op, Types, type Value } from '@muster/core-ir';
import type { Word } from '../syntax/tree.js';

/** Every condition is one of these, or its opposite. `below` is the carry flag. */
export type Test = 'equal' | 'less' | 'lessOrEqual' | 'below' | 'belowOrEqual' | 'overflow';

/** What a statement leaves. A missing test is one whose outcome is undefined. */
export type Flags = Partial<Record<Test, () => Value>>;

interface Setting {
  readonly kind: 'setting';
  /** Missing at the function's start. */
  readonly cause: Word | undefined;
  readonly flags: Flags;
  readonly after: Instruction;
}

export interface Join {
  readonly kind: 'join';
  readonly sources: FlagState[];
  /** The one state that all paths bring, if there is one. */
  only?: FlagState;
}

export type FlagState = Setting | Join;

interface Jump {
  readonly name: Word;
  readonly test: Test;
  readonly state: FlagState;
  readonly branch: Instruction;
}

function simplified(state: FlagState): FlagState {
  return (state.kind === 'join' && state.only) || state;
}

export class FlagFlow {
  /** Missing where no path leads. */
  private state: FlagState | undefined;
  private readonly joins: Join[] = [];
  private readonly jumps: Jump[] = [];
  private readonly slots = new Map<Test, { readonly slot: Value; readonly filled: Set<FlagState> }>();

  constructor(private readonly emit: Emitter) {
    this.state = this.setting(undefined, {});
  }

  get isReachable(): boolean {
    return this.state !== undefined;
  }

  /** Follows the instructions that compute what the flags depend on. */
  set(cause: Word, flags: Flags): void {
    this.state &&= this.setting(cause, flags);
  }

  stop(): void {
    this.state = undefined;
  }

  leadTo(join: Join): void {
    if (this.state) join.sources.push(this.state);
  }

  enter(join: Join): void {
    this.joins.push(join);
    this.state = join.sources.length > 0 ? join : undefined;
  }

  /** `finish` will give the branch its condition. */
  test(name: Word, test: Test, branch: Instruction): void {
    if (this.state) this.jumps.push({ name, test, state: this.state, branch });
  }

  finish(diagnostics: Diagnostics): void {
    for (const join of this.joins) {
      const sources = new Set(join.sources.map(simplified));
      sources.delete(join);
      if (sources.size === 1) [join.only] = sources;
    }
    for (const jump of this.jumps) {
      const spoiler = this.giveCondition(jump);
      if (!spoiler) continue;
      const { cause } = spoiler;
      const problem = cause ? `${cause.text} on line ${cause.line} has overwritten` : 'nothing has set';
      diagnostics.error(jump.name.position, `${jump.name.text} tests flags that ${problem}`, {
        hint: 'compare just before it',
      });
    }
  }

  private setting(cause: Word | undefined, flags: Flags): Setting {
    return { kind: 'setting', cause, flags, after: this.emit.body.last(this.emit.block) };
  }

  /** Gives a statement that reaches the jump and leaves its test undefined, if there is one. */
  private giveCondition({ test, state, branch }: Jump): Setting | undefined {
    const { emit } = this;
    const source = simplified(state);
    if (source.kind === 'setting') {
      const compute = source.flags[test];
      if (!compute) return source;
      emit.at(branch);
      emit.body.setArg(branch, 0, compute());
      return undefined;
    }
    const shared = this.slots.get(test) ?? { slot: emit.slot(4, 4), filled: new Set<FlagState>() };
    this.slots.set(test, shared);
    const stored = emit.at(branch).load(Types.i32, shared.slot);
    emit.body.setArg(branch, 0, emit.compare(Op.NE, stored, emit.like(stored, 0)));
    return this.fill(shared.slot, test, source, shared.filled);
  }

  private fill(slot: Value, test: Test, from: Join, filled: Set<FlagState>): Setting | undefined {
    const { emit } = this;
    const waiting: FlagState[] = [from];
    for (let state = waiting.pop(); state; state = waiting.pop()) {
      if (filled.has(state)) continue;
      filled.add(state);
      if (state.kind === 'join') {
        for (const source of state.sources) waiting.push(source);
        continue;
      }
      const compute = state.flags[test];
      if (!compute) return state;
      emit.at(state.after).before = emit.body.next(state.after);
      emit.store(slot, emit.resize(compute(), Types.i32));
    }
    return undefined;
  }
}
