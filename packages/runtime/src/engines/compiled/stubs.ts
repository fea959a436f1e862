/**
 * The code between compiled functions and the host, written in IR so that the runtime needs to know no
 * calling convention. The host is one more stack: a stub leaves its arguments in the transfer buffer and
 * switches to that stack, and finds its results there when it is switched back to.
 */
import { Emitter, ENTRY, type FunctionSymbol, type Module, Op, Types, type Value } from '@muster/core-ir';
import {
  isRuntimeSymbol,
  receiveValues,
  STATE_WORDS,
  sendValues,
  stateAddress,
  stateSymbol,
} from '@muster/core-ir/internal';
import { VA_LIST_BYTES } from '../../memory/variable-arguments.js';
import { type HostCall, hostCallFor } from '../../vm/engine.js';
import { emitCachedUnwinding, unwindCacheSymbol } from './unwind-cache.js';

/** Enough for the C library functions that a back end may come to need. */
const MIN_TRANSFER_BYTES = 64;
/** The buffer cannot grow once code refers to it, so an open program starts with this. */
export const OPEN_TRANSFER_BYTES: number = 2 ** 16;
const TRANSFER_ALIGN = 64;

function variableArguments(emit: Emitter): Value {
  const list = emit.slot(VA_LIST_BYTES, 8);
  emit.instruction(Op.VASTART, Types.void, list);
  return list;
}

function defineStub(module: Module, symbol: FunctionSymbol): HostCall {
  const call = hostCallFor(module.types, symbol);
  const body = module.define(symbol);
  const emit = new Emitter(body);
  const params = body.params(ENTRY);
  if (call.service === 'throw') emitCachedUnwinding(emit, params[0]);
  sendValues(
    emit,
    call.params.map((_, index) => params[index] ?? variableArguments(emit)),
  );
  emit.instruction(
    Op.SWITCHSTACK,
    Types.void,
    emit.load(Types.ptr, stateAddress(body, 'stack')),
    stateAddress(body, 'host'),
  );
  if (call.service === 'stack_overflow') emit.unreachable();
  else emit.ret(...receiveValues(emit, call.results));
  return call;
}

/** Gives a stub to each function that needs one and has no body, and notes in `calls` what that asks of the host. */
export function addStubs(
  module: Module,
  needsStub: (symbol: FunctionSymbol) => boolean,
  calls: Map<string, HostCall>,
): void {
  for (const symbol of module.liveSymbols()) {
    if (symbol.kind !== 'function' || symbol.body || !needsStub(symbol)) continue;
    symbol.linkage = 'external';
    symbol.attributes = {};
    calls.set(symbol.name, defineStub(module, symbol));
  }
}

/** Defines the state that lowered code and stubs have declared, and all that the host needs besides. */
export function defineState(module: Module): void {
  for (const name of STATE_WORDS) stateSymbol(module, name);
  const transfer = stateSymbol(
    module,
    'transfer',
    module.scope.isOpen ? OPEN_TRANSFER_BYTES : MIN_TRANSFER_BYTES,
  );
  transfer.align = Math.max(transfer.align, TRANSFER_ALIGN);
  if (module.scope.isOpen) unwindCacheSymbol(module);
  stateSymbol(module, 'host', 2 * module.layout.pointerBytes);
  for (const symbol of module.liveSymbols()) {
    if (symbol.kind === 'data' && isRuntimeSymbol(symbol))
      symbol.contents = { bytes: new Uint8Array(), addresses: [] };
  }
}
