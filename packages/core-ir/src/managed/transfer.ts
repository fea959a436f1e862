import type { Body } from '../ir/body.js';
import type { Emitter } from '../ir/emitter.js';
import type { Type, Value } from '../ir/ids.js';
import { type StateName, stateSymbol } from './contract.js';

export function stateAddress(body: Body, name: StateName): Value {
  return body.address(stateSymbol(body.module, name));
}

function transferAddresses(body: Body, types: readonly Type[]): Value[] {
  const { module } = body;
  const record = module.types.struct(types);
  const buffer = stateSymbol(module, 'transfer', module.layout.size(record));
  buffer.align = Math.max(buffer.align, module.layout.align(record));
  return types.map((_, index) => body.address(buffer, module.layout.offset(record, index)));
}

/** Leaves values for the stack, or the host, that runs next. */
export function sendValues(emit: Emitter, values: readonly Value[]): void {
  const addresses = transferAddresses(
    emit.body,
    values.map((value) => emit.body.type(value)),
  );
  for (const [index, value] of values.entries()) emit.store(addresses[index], value);
}

export function receiveValues(emit: Emitter, types: readonly Type[]): Value[] {
  return transferAddresses(emit.body, types).map((address, index) => emit.load(types[index], address));
}
