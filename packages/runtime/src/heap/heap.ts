import { CompileError, type Module } from '@muster/core-ir';
import {
  alignUp,
  MAX_SMALL_OBJECT_BYTES,
  OBJECT_HEADER_BYTES,
  type StateWord,
} from '@muster/core-ir/internal';
import { type GuestMemory, PAGE_SIZE } from '../memory/guest-memory.js';
import { LargeSpace } from './large-space.js';
import { Marker, type Region } from './marker.js';
import { MarkingTracer } from './marking-tracer.js';
import { Shapes } from './shapes.js';
import { GRANULE_BYTES, granulesOf, LINE_BYTES, SmallSpace } from './small-space.js';
import type { Tracer } from './tracer.js';

const MIB = 2 ** 20;

const MIN_BUDGET = 4 * MIB;
const GROWTH_FACTOR = 3;
/** A small heap grows faster, since the memory costs little beside Node's own. */
const SMALL_GROWTH_FACTOR = 10;
const MAX_SMALL_BUDGET = 32 * MIB;
/** Scanning a root costs about as much as marking this many bytes. */
const BYTES_PER_ROOT = 64;

/** A hole is zeroed just before it is filled, so it should fit the cache, and yet be worth a call to the host. */
const MAX_HOLE_LINES = 512;
const MIN_HOLE_LINES = 8;

/** Under stress, freed memory stays poisoned until allocation has come this far. */
const STRESS_LINES = 1024;

export interface HeapOptions {
  /** Collects at every allocation, and poisons what it frees. */
  readonly gcStress?: boolean | undefined;
}

/** What the collector has done since the program was loaded. */
export interface HeapStatistics {
  collections: number;
  milliseconds: number;
  longestPauseMilliseconds: number;
  allocatedBytes: number;
  /** After the last collection, and the most after any. */
  liveBytes: number;
  peakLiveBytes: number;
}

/** What the heap needs from whoever owns it. */
export interface HeapClient {
  traceRoots(tracer: Tracer): void;
  traceStack(record: number, tracer: Tracer): void;
  /** Looks for roots that are no longer wanted, which is slow. Gives whether it found any. */
  dropStaleRoots(): boolean;
  /** Called when marking is over, before anything is freed. */
  forgetDead(survives: (address: number) => boolean): void;
}

/** What a program may allocate until the next collection, if the last one cost as much as marking these bytes. */
function budgetAfter(work: number): number {
  return Math.max(MIN_BUDGET, Math.min(SMALL_GROWTH_FACTOR * work, MAX_SMALL_BUDGET), GROWTH_FACTOR * work);
}

/** The collected heap: precise, and non-moving. It decides when to collect and how far to grow. */
export class Heap {
  readonly statistics: HeapStatistics = {
    collections: 0,
    milliseconds: 0,
    longestPauseMilliseconds: 0,
    allocatedBytes: 0,
    liveBytes: 0,
    peakLiveBytes: 0,
  };
  readonly shapes: Shapes;
  private readonly limit: number;
  private readonly isStressed: boolean;
  private readonly region: Region;
  private marker: Marker | undefined;
  /** Bytes in lines and pages that survived or have been handed out, and how many will start a collection. */
  private used = 0;
  private trigger = MIN_BUDGET;

  constructor(
    private readonly module: Module,
    private readonly memory: GuestMemory,
    private readonly state: Readonly<Record<StateWord, number>>,
    private readonly client: HeapClient,
    options: HeapOptions,
  ) {
    const limit = memory.backing.heapBytes;
    const base = memory.reserve(2 * limit);
    if (base === undefined)
      throw new CompileError('the heap does not fit beside the program', 'choose a smaller heap');
    const words = memory.integers(base, limit / 2);
    const shapes = new Shapes(module);
    const small = new SmallSpace(words, shapes, limit / LINE_BYTES);
    this.region = {
      base,
      words,
      wordSize: memory.wordSize,
      shapes,
      small,
      large: new LargeSpace(memory, base + limit, limit),
    };
    this.shapes = shapes;
    this.limit = limit;
    this.isStressed = options.gcStress ?? false;
    if (limit > MIN_BUDGET) memory.backing.preferLargePages?.(base + MIB, limit - MIB);
  }

  /** The address of a new object of zeros, or undefined if the heap is full even after a collection. */
  allocate(tag: number, length: number): number | undefined {
    const { size, stride } = this.shapes.ofTag(tag);
    const bytes = granulesOf(size + stride * length) * GRANULE_BYTES;
    if (bytes > this.limit || length >= 2 ** 32) return undefined;
    const object = this.bump(bytes) ?? this.allocateSlowly(bytes);
    if (object === undefined) return undefined;
    this.memory.setUint32(object - OBJECT_HEADER_BYTES, tag);
    this.memory.setUint32(object - 4, length);
    return object;
  }

  /** The tag and length of the object that starts at an address, if that is on the heap. */
  headerOf(object: number): { readonly tag: number; readonly length: number } | undefined {
    const { base, words } = this.region;
    if (object < base || object > base + words.byteLength) return undefined;
    return { tag: this.memory.uint32(object - OBJECT_HEADER_BYTES), length: this.memory.uint32(object - 4) };
  }

  /** The object that an interior reference leads into. Nothing may have been allocated since a collection. */
  objectContaining(address: number): number | undefined {
    const granule = this.marker?.granuleContaining(address) ?? -1;
    return granule < 0 ? undefined : this.region.base + granule * GRANULE_BYTES + OBJECT_HEADER_BYTES;
  }

  collect(): void {
    const started = performance.now();
    const { region, memory, client } = this;
    this.marker ??= new Marker(region);
    const { marker } = this;
    const tracer = new MarkingTracer(marker, memory, this.module.types, this.shapes);
    this.setHole(0, 0);
    marker.begin();
    client.traceRoots(tracer);
    for (marker.drain(); marker.reachedStacks.length > 0; marker.drain()) {
      client.traceStack(marker.reachedStacks.pop() as number, tracer);
    }
    for (const slot of marker.takeWeakSlots())
      if (!marker.survives(memory.word(slot))) memory.setWord(slot, 0);
    client.forgetDead((address) => marker.survives(address));
    this.used = marker.sweep(this.isStressed) + region.large.size;
    this.trigger = this.used + budgetAfter(this.used + BYTES_PER_ROOT * tracer.rootCount);
    region.small.rewind(this.isStressed ? STRESS_LINES : 0);
    this.recordCollection(performance.now() - started);
  }

  /** Collects and then tries to take something. If that fails, it does both again without the stale roots. */
  withRoom(take: () => number | undefined): number | undefined {
    this.collect();
    const taken = take();
    if (taken !== undefined || !this.client.dropStaleRoots()) return taken;
    this.collect();
    return take();
  }

  private bump(bytes: number): number | undefined {
    const { memory, state } = this;
    const cursor = memory.word(state.cursor);
    if (bytes > MAX_SMALL_OBJECT_BYTES || cursor + bytes > memory.word(state.cursorLimit)) return undefined;
    memory.setWord(state.cursor, cursor + bytes);
    return cursor;
  }

  private allocateSlowly(bytes: number): number | undefined {
    const isDue = this.isStressed || this.used + bytes > this.trigger;
    const object = isDue ? undefined : this.claim(bytes, MIN_HOLE_LINES);
    if (object !== undefined) return object;
    return this.withRoom(() => this.claimAnywhere(bytes));
  }

  private claimAnywhere(bytes: number): number | undefined {
    const roomy = this.claim(bytes, MIN_HOLE_LINES);
    if (roomy !== undefined) return roomy;
    this.region.small.rewind();
    return this.claim(bytes, 1);
  }

  private claim(bytes: number, leastLines: number): number | undefined {
    return bytes > MAX_SMALL_OBJECT_BYTES ? this.claimPages(bytes) : this.claimHole(bytes, leastLines);
  }

  private claimPages(bytes: number): number | undefined {
    const size = alignUp(bytes, PAGE_SIZE);
    const start = this.used + size <= this.limit ? this.region.large.allocate(size) : undefined;
    if (start === undefined) return undefined;
    this.account(size);
    return start + OBJECT_HEADER_BYTES;
  }

  private claimHole(bytes: number, leastLines: number): number | undefined {
    const needed = Math.ceil(bytes / LINE_BYTES);
    const allowed = Math.min(
      this.isStressed ? needed : MAX_HOLE_LINES,
      (this.limit - this.used) / LINE_BYTES,
    );
    const hole =
      allowed < needed
        ? undefined
        : this.region.small.takeHole(Math.max(needed, Math.min(leastLines, allowed)), allowed);
    if (!hole) return undefined;
    const object = this.region.base + hole[0] * LINE_BYTES + OBJECT_HEADER_BYTES;
    const size = (hole[1] - hole[0]) * LINE_BYTES;
    this.account(size);
    if (!this.isStressed) this.setHole(object + bytes, object + size);
    return object;
  }

  private account(bytes: number): void {
    this.used += bytes;
    this.statistics.allocatedBytes += bytes;
  }

  private setHole(cursor: number, limit: number): void {
    const { memory, state } = this;
    this.statistics.allocatedBytes -= memory.word(state.cursorLimit) - memory.word(state.cursor);
    memory.setWord(state.cursor, cursor);
    memory.setWord(state.cursorLimit, limit);
  }

  private recordCollection(milliseconds: number): void {
    const { statistics } = this;
    statistics.collections++;
    statistics.milliseconds += milliseconds;
    statistics.longestPauseMilliseconds = Math.max(statistics.longestPauseMilliseconds, milliseconds);
    statistics.liveBytes = this.used;
    statistics.peakLiveBytes = Math.max(statistics.peakLiveBytes, this.used);
  }
}
