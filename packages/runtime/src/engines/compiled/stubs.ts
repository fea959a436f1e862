/**
 * The code between compiled functions and the host, written in IR so that the runtime needs to know no
 * calling convention. The host is one more stack: a stub leaves its arguments in the transfer buffer and
 * switches to that stack, and finds its results there when it is switched back to.
 */
import {
  type Convention,
  Emitter,
  ENTRY,
  type FunctionSymbol,
  isRuntimeSymbol,
  type Module,
  Op,
  receiveValues,
  STATE_WORDS,
  StackField,
  sendValues,
  serviceSymbol,
  stateAddress,
  stateSymbol,
  type Type,
  Types,
  type Value,
} from '@muster/core-ir';
import { VA_LIST_BYTES } from '../../imports/variable-arguments.js';
import { type HostCall, hostCallFor } from '../engine.js';
import { emitCachedUnwinding } from './unwind-cache.js';

/** Enough for the C library functions that a back end may come to need. */
const MIN_TRANSFER_BYTES = 64;

export interface StartShape {
  readonly signature: Type;
  readonly convention: Convention;
}

const STARTER_PREFIX = 'muster.start$';

export function starterName({ signature, convention }: StartShape): string {
  return `${STARTER_PREFIX}${convention[0]}${signature}`;
}

export function isStarter(name: string): boolean {
  return name.startsWith(STARTER_PREFIX);
}

/** Adds the bottom frame of a stack: it calls the stack's function, and hands its results to the host. */
export function addStarter(module: Module, shape: StartShape): void {
  const { types, layout } = module;
  if (module.find(starterName(shape))) return;
  const body = module.define(module.addFunction(starterName(shape), types.signature([], []), 'managed'));
  const emit = new Emitter(body);
  const { fields, results } = types.info(shape.signature);
  const isC = shape.convention === 'c';
  const record = emit.load(Types.ptr, stateAddress(body, 'stack'));
  const callee = emit.load(
    types.pointer(isC ? 'ufuncptr' : 'funcref', shape.signature),
    emit.offset(record, StackField.FUNCTION * layout.pointerBytes),
  );
  const call = emit.callValue(isC ? Op.CCALL : Op.CALL, shape.signature, callee, receiveValues(emit, fields));
  emit.call(serviceSymbol(module, 'finish', types.signature(results, [])), body.results(call));
  emit.unreachable();
}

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

/** Gives each function without a body a stub, and notes in `calls` what that asks of the host. */
export function addStubs(
  module: Module,
  isBound: (name: string) => boolean,
  calls: Map<string, HostCall>,
): void {
  for (const symbol of module.liveSymbols()) {
    if (symbol.kind !== 'function' || symbol.body || (symbol.linkage === 'weak' && !isBound(symbol.name)))
      continue;
    symbol.linkage = 'external';
    symbol.attributes = {};
    calls.set(symbol.name, defineStub(module, symbol));
  }
}

/** Defines the state that lowered code and stubs have declared, and all that the host needs besides. */
export function defineState(module: Module): void {
  for (const name of STATE_WORDS) stateSymbol(module, name);
  stateSymbol(module, 'transfer', MIN_TRANSFER_BYTES);
  stateSymbol(module, 'host', 2 * module.layout.pointerBytes);
  for (const symbol of module.liveSymbols()) {
    if (symbol.kind === 'data' && isRuntimeSymbol(symbol))
      symbol.contents = { bytes: new Uint8Array(), addresses: [] };
  }
}
