import type { Module, Type, TypeTable } from '@muster/core-ir';
import {
  alignUp,
  readyState,
  STACK_RECORD_TAG,
  StackField,
  StackState,
  UNGUARDED_BIT,
} from '@muster/core-ir/internal';
import { GuestFault, standardFault } from '../faults/fault.js';
import type { Heap } from '../heap/heap.js';
import { MAX_EXTENT_BYTES, PAGE_SIZE } from '../memory/guest-memory.js';
import type { GuestStack, LoadedProgram, StackFunction } from './engine.js';

/** Below the limit, for stubs and for frames that are too small to be checked exactly. */
const SLACK_BYTES = 4096;
/** C code checks no limit, so the stacks on which the host starts it have unmapped pages beneath. Others get theirs when they need them. */
const GUARD_BYTES = 256 * 1024;
const FOREIGN_GUARD_BYTES = 64 * 1024;
/** Each guard takes two of a process's mappings, of which Linux allows about 65,000. */
const MAX_GUARDS = 8192;

const DEFAULT_ENTRY_BYTES = 8 * 2 ** 20;
const DEFAULT_BYTES = { roomy: 256 * 1024, tight: 64 * 1024, foreign: 2 ** 20 };

/** Stacks are not on the heap, so their number starts collections too. */
const MIN_STACKS_BETWEEN_COLLECTIONS = 256;
const MAX_SPARE_STACKS = 2 * MIN_STACKS_BETWEEN_COLLECTIONS;

export interface Stack {
  /** The heap object that a `stackref` refers to. */
  readonly record: number;
  readonly guest: GuestStack;
  readonly start: number;
  readonly limit: number;
  readonly pool: Pool;
  /** How often the host has changed its state. */
  changes: number;
}

/** The memory of stacks of one size. */
interface Pool {
  readonly size: number;
  readonly guard: number;
  readonly spare: number[];
}

/** The stacks that are alive. Each is reached through its record, and freed when that dies. */
export class Stacks {
  private readonly byRecord = new Map<number, Stack>();
  private readonly pools: Readonly<Record<'entry' | 'guest', Pool>>;
  /** By signature. */
  private readonly initialStates: number[] = [];
  /** The program's own stacks that have guard pages, by their starts and oldest first. Undefined for a spare one. */
  private readonly guarded = new Map<number, Stack | undefined>();
  private readonly types: TypeTable;
  private nextCollection = MIN_STACKS_BETWEEN_COLLECTIONS;

  constructor(
    private readonly program: LoadedProgram,
    { types, scope }: Module,
    private readonly heap: Heap,
    size: number | undefined,
  ) {
    const { runsForeignCode } = program;
    this.types = types;
    const own =
      program.memory.backing.mostBytes > MAX_EXTENT_BYTES ? DEFAULT_BYTES.roomy : DEFAULT_BYTES.tight;
    const usual = runsForeignCode && scope.isOpen ? DEFAULT_BYTES.foreign : own;
    const pool = (bytes: number, guard: number): Pool => ({
      size: guard + SLACK_BYTES + alignUp(bytes, PAGE_SIZE),
      guard,
      spare: [],
    });
    this.pools = {
      entry: pool(size ?? DEFAULT_ENTRY_BYTES, GUARD_BYTES),
      guest: pool(size ?? usual, runsForeignCode ? FOREIGN_GUARD_BYTES : 0),
    };
  }

  /** A stack that waits for its function's arguments; undefined if there is no room, even after a collection. */
  create(bottom: StackFunction, kind: 'entry' | 'guest'): Stack | undefined {
    const pool = this.pools[kind];
    if (this.byRecord.size >= this.nextCollection) this.heap.collect();
    const start = this.take(pool) ?? this.heap.withRoom(() => this.take(pool));
    if (start === undefined) return undefined;
    const record = this.heap.allocate(STACK_RECORD_TAG, 0);
    if (record === undefined) {
      pool.spare.push(start);
      return undefined;
    }
    const limit = start + pool.guard + SLACK_BYTES;
    const { entry, signature, convention } = bottom;
    const guest = this.program.createStack({
      record,
      limit,
      top: start + pool.size,
      entry,
      signature,
      convention,
    });
    const stack = { record, guest, start, limit, pool, changes: 0 };
    const isGuarded = this.guarded.has(start);
    if (isGuarded) this.guarded.set(start, stack);
    this.markLimit(stack, kind === 'guest' && pool.guard > 0 && !isGuarded);
    this.initialStates[signature] ??= readyState(this.types, this.types.info(signature).fields);
    this.setState(stack, this.initialStates[signature]);
    this.byRecord.set(record, stack);
    return stack;
  }

  find(record: number): Stack | undefined {
    return this.byRecord.get(record);
  }

  /** The stack that a `stackref` refers to, which must be idle, and wait for `passed` if that is given. */
  idle(record: number, verb: string, passed?: readonly Type[]): Stack {
    if (record === 0) throw standardFault('null-access');
    const stack = this.byRecord.get(record);
    if (!stack) throw new GuestFault('bad-stack', `cannot ${verb} a dead stack`);
    const state = this.program.memory.word(this.fieldAddress(record, StackField.STATE));
    if (state === StackState.RUNNING)
      throw new GuestFault('bad-stack', `cannot ${verb} a stack that is in use`);
    if (passed && state !== readyState(this.types, passed)) {
      throw new GuestFault('bad-stack', `cannot ${verb} a stack that waits for values of other types`);
    }
    return stack;
  }

  setState(stack: Stack, state: number): void {
    stack.changes++;
    this.setField(stack.record, StackField.STATE, state);
  }

  /** Something that is no longer the same once the stack has run on. */
  stampOf({ record, changes }: Stack): string {
    const words = [StackField.SP, StackField.PC].map((field) => this.fieldAddress(record, field));
    return `${changes} ${words.map((address) => this.program.memory.word(address))}`;
  }

  pushFrame(record: number, callee: StackFunction): Stack {
    const { fields, results } = this.types.info(callee.signature);
    const stack = this.idle(record, "push this function's frame on", results);
    if (!stack.guest.pushFrame(callee, stack.limit)) throw standardFault('stack-overflow');
    this.setState(stack, readyState(this.types, fields));
    return stack;
  }

  kill(stack: Stack): void {
    if (!this.byRecord.delete(stack.record)) return;
    this.setState(stack, StackState.DEAD);
    const { pool, start } = stack;
    if (this.guarded.has(start)) this.guarded.set(start, undefined);
    if (pool === this.pools.entry || pool.spare.length < MAX_SPARE_STACKS) {
      pool.spare.push(start);
      return;
    }
    this.unguard(start);
    this.program.memory.release(start, pool.size);
  }

  /** The limit as guest code sees it. */
  markedLimit({ record }: Stack): number {
    return this.program.memory.word(this.fieldAddress(record, StackField.LIMIT));
  }

  /** When guards run short, the stack that has had one longest gives it up. */
  guard(stack: Stack): void {
    const [oldest] = this.guarded.keys();
    if (this.guarded.size === MAX_GUARDS) this.unguard(oldest);
    this.program.memory.protect(stack.start, stack.pool.guard, 'none');
    this.guarded.set(stack.start, stack);
    this.markLimit(stack, false);
  }

  killUnreachable(survives: (address: number) => boolean): void {
    for (const stack of this.byRecord.values()) if (!survives(stack.record)) this.kill(stack);
    this.nextCollection = this.byRecord.size + Math.max(this.byRecord.size, MIN_STACKS_BETWEEN_COLLECTIONS);
  }

  private take(pool: Pool): number | undefined {
    if (pool.spare.length > 0) return pool.spare.pop();
    const { memory } = this.program;
    const start = memory.reserve(pool.size);
    if (start !== undefined && pool === this.pools.entry) memory.protect(start, pool.guard, 'none');
    return start;
  }

  private unguard(start: number): void {
    const stack = this.guarded.get(start);
    if (this.guarded.delete(start)) this.program.memory.protect(start, this.pools.guest.guard, 'read-write');
    if (stack) this.markLimit(stack, true);
  }

  private markLimit({ record, limit }: Stack, lacksGuard: boolean): void {
    this.setField(record, StackField.LIMIT, limit + (lacksGuard ? UNGUARDED_BIT : 0));
  }

  private fieldAddress(record: number, field: number): number {
    return record + field * this.program.memory.wordSize;
  }

  private setField(record: number, field: number, value: number): void {
    this.program.memory.setWord(this.fieldAddress(record, field), value);
  }
}
