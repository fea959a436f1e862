/** System V AMD64 ABI, section 3.5.7: a variadic function saves its argument registers in an area of their own. */
import type { RegisterSequence, StartList, VariadicEntry } from '@muster/codegen';
import { Types } from '@muster/core-ir';

const VECTOR_BYTES = 16;

export function saveRegisters(entry: VariadicEntry, { integer, double }: RegisterSequence): StartList {
  const { emit, integersTaken, floatsTaken, stackBytes } = entry;
  const floatsStart = integer.length * 8;
  const area = entry.slot(floatsStart + double.length * VECTOR_BYTES, VECTOR_BYTES);
  for (let index = integersTaken; index < integer.length; index++)
    emit.store(emit.offset(area, index * 8), entry.receive(integer[index], Types.i64));
  for (let index = floatsTaken; index < double.length; index++)
    emit.store(
      emit.offset(area, floatsStart + index * VECTOR_BYTES),
      entry.receive(double[index], Types.v128),
    );
  return (list) => {
    emit.store(list, emit.body.constant(Types.i32, integersTaken * 8));
    emit.store(emit.offset(list, 4), emit.body.constant(Types.i32, floatsStart + floatsTaken * VECTOR_BYTES));
    emit.store(emit.offset(list, 8), entry.incoming(stackBytes));
    emit.store(emit.offset(list, 16), area);
  };
}
