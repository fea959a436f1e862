import { Flag, Op, Types } from '@muster/core-ir';
import type { Context } from '../lower/context.js';
import { type Operand, wrongType } from '../lower/operands.js';
import { Mistake } from '../syntax/mistake.js';
import { STREAM_FIELDS } from '../types/layout.js';
import {
  addressOf,
  elementOf,
  holdsAddress,
  INT,
  isSequence,
  type MuType,
  typeText,
  unify,
} from '../types/mu-type.js';
import { USE_A_HANDLE } from '../types/type-scope.js';
import { type Lowering, type Primitive, primitive } from './primitive.js';

const copy: Lowering = (c, target, source) => c.write(target, c.read(source, target.type));

function escaping({ word }: Operand): Mistake {
  return new Mistake(
    word,
    `an addr that is stored through ${word.text} could escape its function`,
    USE_A_HANDLE,
  );
}

const storeAddress: Lowering = (c, target, source) => {
  if (target.isIndirect) throw escaping(target);
  copy(c, target, source);
};

const index: Lowering = (c, target, array, position) => {
  const { emit, layout } = c;
  const element = elementOf(target.type);
  const base = c.object(array);
  const count = c.read(position);
  c.failIf(emit.compare(Op.UGE, count, c.lengthOf(base)), 'the index is out of bounds');
  const bytes = emit.withConstant(Op.MUL, c.word(count), layout.sizeOf(element), Flag.NSW | Flag.NUW);
  c.writeNonNull(
    target,
    emit.ptrAdd(emit.offset(base, layout.elementsOffset(element)), bytes, Flag.INBOUNDS),
  );
};

const length: Lowering = (c, target, array) => c.write(target, c.lengthOf(c.object(array)));

/** To the library, a stream is a compound. */
function fieldOf(c: Context, type: MuType, name: string): { type: MuType; offset: number } | undefined {
  if (type.kind === 'compound') return type.fields.get(name);
  if (type.kind !== 'stream' || !c.namespace.isLibrary) return undefined;
  const offset = STREAM_FIELDS[name as keyof typeof STREAM_FIELDS];
  return { offset, type: name === 'data' ? { kind: 'array', element: type.element } : INT };
}

const get: Lowering = (c, target, source, { word }) => {
  const type = source.type.kind === 'addr' && source.place === 'reg' ? source.type.element : source.type;
  const field = fieldOf(c, type, word.text);
  if (!field) {
    const hint = type.kind === 'addr' ? `copy ${source.word.text} to a register first` : undefined;
    throw new Mistake(word, `${typeText(type)} has no field ${word.text}`, hint);
  }
  if (!unify(addressOf(field.type), target.type)) throw wrongType('get', target, addressOf(field.type));
  c.writeNonNull(target, c.emit.offset(c.object(source), field.offset));
};

/** The type that an operand points at, which must have a size of its own. */
export function sizedTarget({ word }: Operand, type: MuType): MuType {
  if (isSequence(type)) throw new Mistake(word, `${typeText(type)} has no fixed size`);
  return type;
}

const clearObject: Lowering = (c, pointer) => {
  const type = sizedTarget(pointer, elementOf(pointer.type));
  c.clear(c.object(pointer), c.layout.sizeOf(type), c.layout.alignOf(type));
};

const copyObject: Lowering = (c, from, to) => {
  const type = sizedTarget(to, elementOf(to.type));
  if (holdsAddress(type)) throw escaping(to);
  c.copy(c.object(to), c.object(from), type);
};

export const MEMORY_PRIMITIVES: readonly Primitive[] = [
  primitive('reg word <- copy any integer', copy),
  primitive('reg byte <- copy any byte', copy),
  primitive('reg float <- copy reg|mem float', copy),
  primitive('reg (addr _T) <- copy any (addr _T)', copy),
  primitive('reg (offset _T) <- copy any (offset _T)', copy),
  primitive('reg word <- copy reg|mem (addr _T)', (c, target, source) =>
    c.write(target, c.emit.resize(c.word(c.read(source)), Types.i32)),
  ),
  primitive('copy-to mem word, reg|literal integer', copy),
  primitive('copy-to mem byte, literal byte', copy),
  primitive('copy-to mem float, reg float', copy),
  primitive('copy-to mem (addr _T), reg|literal (addr _T)', storeAddress),
  primitive('copy-to mem (offset _T), reg (offset _T)', copy),
  primitive('reg byte <- copy-byte reg|mem integer', (c, target, source) =>
    c.write(target, c.emit.withConstant(Op.AND, c.read(source), 0xff)),
  ),
  primitive('copy-byte-to mem byte, reg integer', copy),
  primitive('reg (addr _T) <- address mem _T', (c, target, source) =>
    c.writeNonNull(target, c.addressOf(source)),
  ),
  primitive('reg (addr _T) <- index reg (addr array _T), reg|literal int', index),
  primitive('reg (addr _T) <- index reg (addr array _T), reg (offset _T)', index),
  primitive('reg (addr _T) <- index mem (array _T), reg|literal int', index),
  primitive('reg (addr _T) <- index mem (array _T), reg (offset _T)', index),
  // An offset counts elements, so that it means the same on every target, and `index` can check it.
  primitive(
    'reg (offset _T) <- compute-offset reg|mem (addr array _T), any int',
    (c, target, _array, count) => c.write(target, c.read(count)),
  ),
  primitive('reg int <- length reg|mem (addr array _T)', length),
  primitive('reg int <- length mem (array _T)', length),
  primitive('reg (addr _F) <- get reg|mem _T, name', get),
  primitive('clear-object reg|mem (addr _T)', clearObject),
  primitive('copy-object reg|mem (addr _T), reg|mem (addr _T)', copyObject),
];
