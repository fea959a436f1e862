import { Op, type Type } from '@muster/core-ir';
import { readyState } from '@muster/core-ir/internal';
import type { Frame, Stack, TypedValues, Vm } from '@muster/runtime/internal';
import type { ClientCode } from './client-code.js';
import { Misuse } from './misuse.js';

/** A frame and those below it, which are found only when a cursor gets there. Copies of a cursor share them. */
class FrameLink {
  private below: FrameLink | undefined;

  private constructor(
    readonly frame: Frame,
    private readonly rest: Iterator<Frame>,
  ) {}

  static first(frames: Iterator<Frame>): FrameLink | undefined {
    const { done, value } = frames.next();
    return done ? undefined : new FrameLink(value, frames);
  }

  next(): FrameLink | undefined {
    this.below ??= FrameLink.first(this.rest);
    return this.below;
  }
}

interface Cursor {
  readonly stack: Stack;
  link: FrameLink;
  /** The stack's stamp, for as long as the frame is known to be there. */
  stamp: string;
}

/** The open frame cursors, by the numbers that `framecursorref`s hold, and what can be done through them. */
export class Cursors {
  private readonly open = new Map<number, Cursor>();
  private lastNumber = 0;

  constructor(
    private readonly vm: Vm,
    private readonly code: ClientCode,
  ) {}

  create(record: number): number {
    const { stacks } = this.vm;
    const stack = stacks.idle(record, 'inspect');
    const link = FrameLink.first(stack.guest.frames()[Symbol.iterator]()) as FrameLink;
    return this.add({ stack, link, stamp: stacks.stampOf(stack) });
  }

  copy(number: number): number {
    return this.add({ ...this.valid(number) });
  }

  next(number: number): void {
    const cursor = this.valid(number);
    const below = cursor.link.next();
    if (!below) throw new Misuse('bad-state', "the cursor is at its stack's bottom frame");
    cursor.link = below;
  }

  close(number: number): void {
    this.find(number);
    this.open.delete(number);
  }

  functionId(number: number): number {
    return this.idOf(this.code.versionOf(this.frameAt(number))?.of.name);
  }

  versionId(number: number): number {
    return this.idOf(this.code.versionOf(this.frameAt(number))?.key);
  }

  instructionId(number: number): number {
    return this.versionId(number) === 0 ? 0 : this.idOf(this.frameAt(number).instructionName);
  }

  keepAlives(number: number): TypedValues {
    const frame = this.frameAt(number);
    if (!this.code.versionOf(frame)) throw new Misuse('bad-state', 'a native frame has no keep-alives');
    return { types: this.code.placeOf(frame)?.keepAlives ?? [], values: frame.keepAlives().values };
  }

  popFramesTo(number: number): void {
    const { stack, link } = this.valid(number);
    const { frame } = link;
    const [top] = stack.guest.frames();
    if (top.place === frame.place) return;
    const awaited = this.awaitedBy(frame);
    this.editStack(stack, frame.place, () => {
      frame.popAbove(awaited);
      this.vm.stacks.setState(stack, readyState(this.vm.module.types, awaited));
    });
  }

  pushFrame(record: number, funcref: number): void {
    const { stacks } = this.vm;
    const callee = this.code.stackFunction(funcref);
    this.editStack(stacks.idle(record, 'push a frame on'), 0, () => stacks.pushFrame(record, callee));
  }

  /** A cursor keeps its stack alive. */
  *records(): Generator<number> {
    for (const { stack } of this.open.values()) yield stack.record;
  }

  private awaitedBy(frame: Frame): readonly Type[] {
    const version = this.code.versionOf(frame);
    const place = this.code.placeOf(frame);
    if (version && frame.entry !== undefined)
      return this.vm.module.types.info(version.symbol.signature).fields;
    if (place && place.op !== Op.CCALL && version?.symbol.convention === 'managed') return place.results;
    throw new Misuse('bad-state', 'a native frame cannot be resumed, nor one that has called native code');
  }

  /** The cursors of the frames that stay, at `topPlace` and below, are still good afterwards. */
  private editStack(stack: Stack, topPlace: number, edit: () => void): void {
    const before = this.vm.stacks.stampOf(stack);
    edit();
    const after = this.vm.stacks.stampOf(stack);
    for (const cursor of this.open.values()) {
      if (cursor.stack === stack && cursor.stamp === before && cursor.link.frame.place >= topPlace)
        cursor.stamp = after;
    }
  }

  private idOf(key: string | undefined): number {
    return key === undefined ? 0 : (this.code.names.findId(key) ?? 0);
  }

  private add(cursor: Cursor): number {
    this.open.set(++this.lastNumber, cursor);
    return this.lastNumber;
  }

  private find(number: number): Cursor {
    const cursor = this.open.get(number);
    if (!cursor) throw new Misuse('closed', `the cursor is ${number === 0 ? 'null' : 'closed'}`);
    return cursor;
  }

  private valid(number: number): Cursor {
    const { stacks } = this.vm;
    const cursor = this.find(number);
    stacks.idle(cursor.stack.record, 'inspect');
    if (cursor.stamp !== stacks.stampOf(cursor.stack))
      throw new Misuse('bad-state', "the cursor's frame has been popped, or its stack has run since");
    return cursor;
  }

  private frameAt(number: number): Frame {
    return this.valid(number).link.frame;
  }
}
