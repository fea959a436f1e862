import { type Type, Types } from '@muster/core-ir';
import type { Vm } from '../vm/vm.js';

/** A string is UTF-8 after its length in bytes, as in Mu's own `@uvm.meta.bytes`. */
const LENGTH_BYTES = 8;

export function bytesIn({ values, program }: Vm, object: number): Uint8Array {
  return program.memory.bytes(object + LENGTH_BYTES, Number(values.read(Types.i64, object)));
}

export function newBytes(vm: Vm, type: Type, bytes: Uint8Array): number {
  const object = vm.allocate(type, bytes.length);
  vm.values.write(Types.i64, object, BigInt(bytes.length));
  bytesIn(vm, object).set(bytes);
  return object;
}
