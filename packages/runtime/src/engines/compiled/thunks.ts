/**
 * The frames that the host puts on a stack: its bottom, a pushed frame, and the stand-in for popped ones.
 * Each belongs to a thunk, written in IR, that begins by waiting for values. Nothing ever calls a thunk.
 * The host reads in the frame table what the frame looks like while it waits, and lays that out by hand,
 * so it needs to know no calling convention.
 */
import {
  type Convention,
  Emitter,
  type Machine,
  type Module,
  Op,
  type SavedRegister,
  type Site,
  type Type,
  Types,
  type Value,
} from '@muster/core-ir';
import { type ManagedSite, receiveValues, sendValues, serviceSymbol } from '@muster/core-ir/internal';
import type { CodeMap, CodePoint } from './code-map.js';

/** The words that the host fills in. The first two are where the frame below waits, as in a stack's record. */
export const ThunkWord = { OPERAND: 2, SCRATCH: 3, COUNT: 5 } as const;

/** The name of the place where a thunk waits to call the function that is its operand. */
export const FRESH_SITE = 'muster.fresh';
const RETURN_SITE = 'muster.return';

export interface ThunkShape {
  readonly signature: Type;
  readonly convention: Convention;
}

/** A waiting thunk's frame. Its frame address is `frameBytes` above its stack pointer. */
export interface Thunk {
  readonly pc: number;
  readonly frameBytes: number;
  /** From the frame address. */
  readonly returnAddressOffset: number;
  /** From the stack pointer. */
  readonly wordsOffset: number;
}

interface ThunkRow {
  readonly site: string;
  /** Whether the thunk itself returns the shape's results. */
  readonly returnsResults?: boolean;
  finish(emit: Emitter, words: Value, shape: ThunkShape): void;
}

function wordAt(emit: Emitter, words: Value, index: number): Value {
  return emit.offset(words, index * emit.body.module.layout.pointerBytes);
}

function callOperand(emit: Emitter, words: Value, { signature, convention }: ThunkShape): Value[] {
  const { types } = emit.body;
  const isC = convention === 'c';
  const calleeType = types.pointer(isC ? 'ufuncptr' : 'funcref', signature);
  const callee = emit.load(calleeType, wordAt(emit, words, ThunkWord.OPERAND));
  const args = receiveValues(emit, types.info(signature).fields);
  return emit.body.results(emit.callValue(isC ? Op.CCALL : Op.CALL, signature, callee, args));
}

const ROWS = {
  start: {
    site: FRESH_SITE,
    finish(emit, words, shape) {
      const { module, types } = emit.body;
      const signature = types.signature(types.info(shape.signature).results, []);
      emit.call(serviceSymbol(module, 'finish', signature), callOperand(emit, words, shape));
      emit.unreachable();
    },
  },
  push: {
    site: FRESH_SITE,
    finish(emit, words, shape) {
      sendValues(emit, callOperand(emit, words, shape));
      emit.instruction(Op.SWITCHSTACK, Types.void, wordAt(emit, words, ThunkWord.SCRATCH), words);
      emit.unreachable();
    },
  },
  return: {
    site: RETURN_SITE,
    returnsResults: true,
    finish(emit, _words, { signature }) {
      emit.ret(...receiveValues(emit, emit.body.types.info(signature).results));
    },
  },
  returnInMemory: {
    site: RETURN_SITE,
    finish(emit, words, { signature }) {
      const { types, layout } = emit.body.module;
      const { results } = types.info(signature);
      const area = emit.load(Types.ptr, wordAt(emit, words, ThunkWord.OPERAND));
      for (const [index, value] of receiveValues(emit, results).entries())
        emit.store(emit.offset(area, layout.offset(types.struct(results), index)), value);
      emit.ret();
    },
  },
} as const satisfies Record<string, ThunkRow>;

export type ThunkKind = keyof typeof ROWS;

export function thunkName(kind: ThunkKind, { signature, convention }: ThunkShape): string {
  return `muster.${kind}$${convention[0]}${signature}`;
}

export function isStarter(name: string): boolean {
  return name.startsWith('muster.start$');
}

export function addThunk(module: Module, kind: ThunkKind, shape: ThunkShape): void {
  const { types, layout } = module;
  const row: ThunkRow = ROWS[kind];
  if (module.find(thunkName(kind, shape))) return;
  const signature = row.returnsResults ? shape.signature : types.signature([], []);
  const body = module.define(module.addFunction(thunkName(kind, shape), signature, 'managed'));
  const emit = new Emitter(body);
  const words = emit.slot(ThunkWord.COUNT * layout.pointerBytes, layout.pointerBytes);
  const nowhere = body.constant(Types.ptr, 0);
  const wait = emit.instruction(Op.SWITCHSTACK, Types.void, nowhere, nowhere);
  const info: ManagedSite = { name: row.site, isSwitch: true, types: [], keepAliveCount: 0 };
  body.keepAlive(wait, words);
  body.sites.set(wait, info);
  row.finish(emit, words, shape);
}

/** Reads the frame table of the thunk that a code pointer names. */
export function describeThunk({ object }: Machine, codeMap: CodeMap, address: number): Thunk {
  const [{ chunk, start }] = codeMap.from(address - object.codeAddressBias);
  const site = chunk.frame.sites.find(({ info }) => info !== undefined) as Site;
  const { row } = codeMap.waitingAt(start + site.offset) as CodePoint;
  const saved = row.saved.find(({ register }) => register === object.dwarf.returnAddress) as SavedRegister;
  return {
    pc: address + site.offset,
    frameBytes: row.baseOffset,
    returnAddressOffset: saved.offset,
    wordsOffset: site.kept[0][0],
  };
}
