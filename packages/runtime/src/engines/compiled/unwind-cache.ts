/**
 * Makes a repeated throw cheap. The host unwinds from the frame tables, and leaves in guest memory what it
 * learnt about each site on the way. The `throw` stub follows those entries from frame to frame, and calls
 * the host only when it meets a site that is not there.
 */
import {
  type DataSymbol,
  type Emitter,
  Flag,
  type Machine,
  type Module,
  Op,
  Types,
  type Value,
} from '@muster/core-ir';
import { stateAddress, stateSymbol } from '@muster/core-ir/internal';
import type { GuestMemory } from '../../memory/guest-memory.js';
import type { CodePoint } from './code-map.js';

const ENTRY_COUNT = 1024;

/** The words of an entry. Distances are from the stack pointer that the frame's callee returns with. */
const Field = { SITE: 0, HANDLER: 1, POPPED: 2, RETURN_ADDRESS: 3, CALLER: 4, COUNT: 8 } as const;

/** The stub's own `{sp, pc}` cell follows the entries, and then the handler's. */
const CELL_WORDS = 4;

export interface UnwindStep {
  /** The address at which the frame waits, and that of its handler or 0, as code pointers. */
  readonly site: number;
  readonly handler: number;
  readonly popped: number;
  readonly returnAddress: number;
  readonly caller: number;
}

/** How to get past a site, or to its handler, without the frame tables; if its frame has a fixed size. */
export function unwindStepOf(
  machine: Machine,
  { chunk, start, row, site }: CodePoint,
): UnwindStep | undefined {
  const { dwarf, codeAddressBias } = machine.object;
  const saved = row.saved.find(({ register }) => register === dwarf.returnAddress);
  if (!site || !saved || row.baseRegister !== dwarf.stackPointer) return undefined;
  const frameAddress = row.baseOffset - site.poppedBytes;
  return {
    site: start + site.offset + codeAddressBias,
    handler: site.handler < 0 ? 0 : start + site.handler + codeAddressBias,
    popped: site.poppedBytes,
    returnAddress: frameAddress + saved.offset,
    caller: frameAddress + chunk.frame.poppedBytes,
  };
}

export function unwindCacheSymbol(module: Module): DataSymbol {
  return stateSymbol(
    module,
    'unwindCache',
    (ENTRY_COUNT * Field.COUNT + CELL_WORDS) * module.layout.pointerBytes,
  );
}

export function cacheUnwindStep(memory: GuestMemory, cache: number, step: UnwindStep): void {
  const entry = cache + ((step.site >>> 1) % ENTRY_COUNT) * Field.COUNT * memory.wordSize;
  const set = (field: number, value: number): void => memory.setWord(entry + field * memory.wordSize, value);
  set(Field.SITE, step.site);
  set(Field.HANDLER, step.handler);
  set(Field.POPPED, step.popped);
  set(Field.RETURN_ADDRESS, step.returnAddress);
  set(Field.CALLER, step.caller);
}

/** Leaves the emitter in the block that is reached when the cache cannot help. */
export function emitCachedUnwinding(emit: Emitter, exception: Value): void {
  const { body } = emit;
  const { word, pointerBytes } = body.module.layout;
  const entryBytes = Field.COUNT * pointerBytes;
  const cache = body.address(unwindCacheSymbol(body.module));
  const cell = (index: number): Value => emit.offset(cache, ENTRY_COUNT * entryBytes + index * pointerBytes);
  const [search, known, climb, land, miss] = Array.from({ length: 5 }, () => body.addBlock());
  const [sp, pc] = [body.addParam(search, word), body.addParam(search, word)];

  emit.store(stateAddress(body, 'exception'), exception);
  // Switching to itself is how a function learns its own stack pointer and address.
  emit.instruction(Op.SWITCHSTACK, Types.void, cell(0), cell(0));
  emit.jump(search, emit.load(word, cell(0)), emit.load(word, cell(1)));

  emit.atEnd(search);
  const index = emit.withConstant(Op.AND, emit.withConstant(Op.LSHR, pc, 1), ENTRY_COUNT - 1);
  const entry = emit.ptrAdd(cache, emit.withConstant(Op.MUL, index, entryBytes), Flag.INBOUNDS);
  const field = (which: number): Value => emit.load(word, emit.offset(entry, which * pointerBytes));
  emit.branchRarely(emit.compare(Op.NE, field(Field.SITE), pc), miss, known);

  emit.atEnd(known);
  const handler = field(Field.HANDLER);
  emit.branch(emit.compare(Op.EQ, handler, emit.word(0)), climb, land);

  emit.atEnd(climb);
  const returnAddress = emit.convert(Op.PTRCAST, Types.ptr, emit.add(sp, field(Field.RETURN_ADDRESS)));
  emit.jump(search, emit.add(sp, field(Field.CALLER)), emit.load(word, returnAddress));

  emit.atEnd(land);
  emit.store(cell(2), emit.sub(sp, field(Field.POPPED)));
  emit.store(cell(3), handler);
  emit.instruction(Op.SWITCHSTACK, Types.void, cell(0), cell(2));
  emit.unreachable();
  emit.atEnd(miss);
}
