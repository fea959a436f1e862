import { type Block, type Emitter, Types } from '@muster/core-ir';
import { Mistake } from '../syntax/mistake.js';
import type { Word } from '../syntax/tree.js';
import { FlagFlow, type Join, type Test } from './flags.js';

export type Direction = 'break' | 'loop';

export interface Condition {
  readonly test: Test;
  readonly holds: boolean;
}

interface Target {
  readonly block: Block;
  readonly join: Join;
}

interface OpenBlock extends Readonly<Record<Direction, Target>> {
  readonly label: string | undefined;
}

/** The blocks around the current statement, and the jumps out of them and back to their starts. */
export class Blocks {
  readonly flags: FlagFlow;
  private readonly open: OpenBlock[] = [];

  constructor(private readonly emit: Emitter) {
    this.flags = new FlagFlow(emit);
  }

  inBlock(label: string | undefined, act: () => void): void {
    const block = { label, loop: this.newTarget(), break: this.newTarget() };
    this.fallInto(block.loop);
    this.open.push(block);
    act();
    this.open.pop();
    this.fallInto(block.break);
  }

  jump(name: Word, direction: Direction, label: Word | undefined, condition: Condition | undefined): void {
    const { emit, flags } = this;
    const target = this.find(label)[direction];
    flags.leadTo(target.join);
    if (!condition) {
      emit.jump(target.block);
      this.stop();
      return;
    }
    const next = emit.body.addBlock();
    const [ifTrue, ifFalse] = condition.holds ? [target.block, next] : [next, target.block];
    flags.test(name, condition.test, emit.branch(emit.body.constant(Types.i1, 0), ifTrue, ifFalse));
    emit.atEnd(next);
  }

  /** Follows an instruction that never continues. What comes next is checked, and then dropped. */
  stop(): void {
    this.emit.atEnd(this.emit.body.addBlock());
    this.flags.stop();
  }

  private find(label: Word | undefined): OpenBlock {
    if (!label) return this.open[this.open.length - 1];
    const block = this.open.findLast((each) => each.label === label.text);
    if (!block) throw new Mistake(label, `no block around this statement is named ${label.text}`);
    return block;
  }

  private newTarget(): Target {
    return { block: this.emit.body.addBlock(), join: { kind: 'join', sources: [] } };
  }

  private fallInto({ block, join }: Target): void {
    this.emit.jump(block);
    this.emit.atEnd(block);
    this.flags.leadTo(join);
    this.flags.enter(join);
  }
}
