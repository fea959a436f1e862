import {
  ATOMIC_OPERATORS,
  type AtomicOperator,
  alignFlags,
  ENTRY,
  Flag,
  type MemoryOrder,
  NONE,
  Op,
  orderFlags,
  Types,
  type Value,
} from '@muster/core-ir';
import { checkedAlignment } from '../module/attributes.js';
import { hasPackedLanes, type LlvmType, memberOffset, memberType } from '../module/types.js';
import { Char, type Scanner } from '../syntax/scanner.js';
import { extractMember, insertMembers } from './aggregates.js';
import { readFlags } from './flags.js';
import type { FunctionReader } from './function-reader.js';

const ORDERS = new Map<string, MemoryOrder>([
  ['unordered', 'RELAXED'],
  ['monotonic', 'RELAXED'],
  ['acquire', 'ACQUIRE'],
  ['release', 'RELEASE'],
  ['acq_rel', 'ACQ_REL'],
  ['seq_cst', 'SEQ_CST'],
]);

const MAX_SLOT_SIZE = 2 ** 30;
/** A struct or array is loaded and stored member by member, so a huge one would be a huge function. */
const MAX_AGGREGATE_ACCESS = 2 ** 16;

function readOrder(scanner: Scanner): MemoryOrder {
  if (scanner.acceptWord('syncscope')) scanner.skipGroup(Char.closeParen);
  const order = ORDERS.get(scanner.peekWord()) ?? scanner.expected('a memory order');
  scanner.word();
  return order;
}

interface Access {
  readonly flags: number;
  readonly align: number;
  readonly tag: number;
}

/** Reads all that follows the address of a load or store. */
function readAccess(reader: FunctionReader, type: LlvmType, isAtomic: boolean, stated: number): Access {
  const flags = (stated & Flag.VOLATILE) | (isAtomic ? orderFlags(readOrder(reader.scanner)) : 0);
  reader.readTrailers();
  if (type.kind === 'void') reader.fail('void cannot be loaded or stored');
  if (type.size > MAX_AGGREGATE_ACCESS) reader.fail(`a value has at most ${MAX_AGGREGATE_ACCESS} bytes`);
  return { flags, align: reader.align || type.align, tag: reader.unit.metadata.aliasTag(reader.accessNode) };
}

function memberAccess({ flags, align }: Access, offset: number): Access {
  return { flags, align: offset === 0 ? align : Math.min(align, offset & -offset), tag: 0 };
}

function isRecord(type: LlvmType): boolean {
  return type.kind === 'struct' || type.kind === 'array';
}

function load(reader: FunctionReader, type: LlvmType, address: Value, access: Access): Value {
  const { emit, body } = reader;
  if (isRecord(type)) {
    const members = Array.from({ length: type.length }, (_, index) => {
      const offset = memberOffset(type, index);
      return load(
        reader,
        memberType(type, index),
        emit.offset(address, offset),
        memberAccess(access, offset),
      );
    });
    return insertMembers(emit, type.ir, members);
  }
  const stored = hasPackedLanes(type) ? body.types.int(type.bits) : type.ir;
  const inst = emit.load(stored, address, access.flags | alignFlags(access.align));
  body.setImmediate(inst, access.tag);
  return emit.convert(Op.BITCAST, type.ir, inst);
}

function store(reader: FunctionReader, type: LlvmType, address: Value, value: Value, access: Access): void {
  const { emit, body } = reader;
  if (!isRecord(type)) {
    const stored = hasPackedLanes(type) ? emit.convert(Op.BITCAST, body.types.int(type.bits), value) : value;
    body.setImmediate(emit.store(address, stored, access.flags | alignFlags(access.align)), access.tag);
    return;
  }
  for (let index = 0; index < type.length; index++) {
    const offset = memberOffset(type, index);
    const member = extractMember(emit, value, index);
    store(
      reader,
      memberType(type, index),
      emit.offset(address, offset),
      member,
      memberAccess(access, offset),
    );
  }
}

function readLoad(reader: FunctionReader): Value {
  const { scanner } = reader;
  const isAtomic = scanner.acceptWord('atomic');
  const flags = scanner.acceptWord('volatile') ? Flag.VOLATILE : 0;
  const type = reader.unit.types.readValueType();
  scanner.expect(Char.comma);
  const address = reader.readOperand();
  return load(reader, type, address, readAccess(reader, type, isAtomic, flags));
}

function readStore(reader: FunctionReader): Value {
  const { scanner } = reader;
  const isAtomic = scanner.acceptWord('atomic');
  const flags = scanner.acceptWord('volatile') ? Flag.VOLATILE : 0;
  const type = reader.unit.types.readValueType();
  const value = reader.readValue(type);
  scanner.expect(Char.comma);
  const address = reader.readOperand();
  store(reader, type, address, value, readAccess(reader, type, isAtomic, flags));
  return NONE;
}

/** Outside the entry block each execution gives new bytes, even if the size is constant. */
function readAlloca(reader: FunctionReader): Value {
  const { emit, body } = reader;
  const type = reader.unit.types.read();
  const count = reader.acceptOperandComma() ? reader.asWord(reader.readOperand()) : emit.word(1);
  reader.readTrailers();
  const align = checkedAlignment(
    reader.scanner,
    reader.align || type.align,
    emit.position - reader.unit.base,
  );
  if (emit.block === ENTRY && body.op(count) === Op.CONST) {
    const size = body.isSmallConstant(count) ? body.lowHalf(count) * type.size : -1;
    if (size < 0 || size > MAX_SLOT_SIZE) reader.fail(`a local variable has at most ${MAX_SLOT_SIZE} bytes`);
    return emit.slot(Math.max(size, 1), align);
  }
  const inst = emit.instruction(Op.STACKALLOC, Types.ptr, emit.mul(count, emit.word(type.size)));
  body.setFlags(inst, alignFlags(align));
  return inst;
}

function readCompareExchange(reader: FunctionReader): Value {
  const { scanner, emit, body } = reader;
  const flags = readFlags(scanner) & (Flag.WEAK | Flag.VOLATILE);
  const address = reader.readOperand();
  scanner.expect(Char.comma);
  const expected = reader.readOperand();
  scanner.expect(Char.comma);
  const desired = reader.readOperand();
  const results = [body.type(expected), Types.i1];
  const inst = emit.variadic(Op.CMPXCHG, results, [address, expected, desired]);
  body.setTypeArgument(inst, results[0]);
  body.setFlags(inst, flags | Flag.PTR | orderFlags(readOrder(scanner), readOrder(scanner)));
  return insertMembers(emit, body.types.struct(results), body.results(inst));
}

function readAtomicUpdate(reader: FunctionReader): Value {
  const { scanner, emit, body } = reader;
  const flags = readFlags(scanner) & Flag.VOLATILE;
  const word = scanner.word();
  const operator = ATOMIC_OPERATORS.indexOf(word.toUpperCase() as AtomicOperator);
  if (operator < 0) reader.fail(`atomicrmw ${word} is not supported`);
  const address = reader.readOperand();
  scanner.expect(Char.comma);
  const operand = reader.readOperand();
  const inst = emit.instruction(Op.ATOMICRMW, body.type(operand), address, operand);
  body.setTypeArgument(inst, body.type(operand));
  body.setImmediate(inst, operator);
  body.setFlags(inst, flags | Flag.PTR | orderFlags(readOrder(scanner)));
  return inst;
}

function readFence({ scanner, emit, body }: FunctionReader): Value {
  body.setFlags(emit.instruction(Op.FENCE, Types.void), orderFlags(readOrder(scanner)));
  return NONE;
}

export const MEMORY_INSTRUCTIONS = {
  alloca: readAlloca,
  load: readLoad,
  store: readStore,
  cmpxchg: readCompareExchange,
  atomicrmw: readAtomicUpdate,
  fence: readFence,
};
