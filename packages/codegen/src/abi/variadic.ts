import { type Emitter, type Type, Types, type Value } from '@muster/core-ir';
import type { Legality } from '../legalise/legality.js';
import type { Reg } from '../machine/registers.js';
import type { Placement } from './signatures.js';

/** What the code at the start of a function can do. */
export interface Entry {
  readonly emit: Emitter;
  /** Adds a parameter that comes in a register. */
  receive(register: Reg, type: Type): Value;
  /** Stores a register's argument just below the stack arguments. */
  storeBelowArguments(register: Reg): void;
  incoming(offset: number): Value;
}

/** Fills in a `va_list` at an address, with code at the emitter's place. */
export type StartList = (list: Value) => void;

const VECTOR_BYTES = 16;

/** System V AMD64 ABI, section 3.5.7: the registers are saved in an area of their own. */
function withSaveArea(entry: Entry, legality: Legality, named: Placement): StartList {
  const { emit } = entry;
  const { integer, double } = legality.isa.conventions.c.arguments;
  const floatsStart = integer.length * 8;
  const area = emit.slot(floatsStart + double.length * VECTOR_BYTES, VECTOR_BYTES);
  emit.body.setType(area, legality.word);
  for (let index = named.integersTaken; index < integer.length; index++) {
    emit.store(emit.offset(area, index * 8), entry.receive(integer[index], legality.word));
  }
  for (let index = named.floatsTaken; index < double.length; index++) {
    emit.store(
      emit.offset(area, floatsStart + index * VECTOR_BYTES),
      entry.receive(double[index], legality.isLegal(Types.v128) ? Types.v128 : Types.f64),
    );
  }
  return (list) => {
    emit.store(list, emit.body.constant(Types.i32, named.integersTaken * 8));
    emit.store(
      emit.offset(list, 4),
      emit.body.constant(Types.i32, floatsStart + named.floatsTaken * VECTOR_BYTES),
    );
    emit.store(emit.offset(list, 8), entry.incoming(named.stackBytes));
    emit.store(emit.offset(list, 16), area);
  };
}

/** The unnamed arguments are made one run in memory, which the list walks. */
function withOnePointer(entry: Entry, legality: Legality, named: Placement): StartList {
  const unnamed = legality.isa.conventions.c.arguments.integer.slice(named.integersTaken);
  for (const register of unnamed) entry.storeBelowArguments(register);
  const start = unnamed.length > 0 ? (-unnamed.length * legality.wordBits) / 8 : named.stackBytes;
  return (list) => void entry.emit.store(list, entry.incoming(start));
}

/** Emits what a variadic function must do on entry. */
export function prepareVariadic(entry: Entry, legality: Legality, named: Placement): StartList {
  const hasSaveArea = legality.context.machine.runtime.vaList.kind === 'register-save';
  return (hasSaveArea ? withSaveArea : withOnePointer)(entry, legality, named);
}
