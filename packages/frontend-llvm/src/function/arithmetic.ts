import { Flag, OPCODES, Op, type Opcode, type OpcodeName, type Value } from '@muster/core-ir';
import { type LlvmType, laneType } from '../module/types.js';
import { Char } from '../syntax/scanner.js';
import { readFlags } from './flags.js';
import type { FunctionReader } from './function-reader.js';

export const BINARY_OPCODES = opcodesNamed('add sub mul sdiv udiv srem urem shl lshr ashr and or xor', '');
const FLOAT_OPCODES = opcodesNamed('fadd fsub fmul fdiv frem', '');
const INTEGER_PREDICATES = opcodesNamed('eq ne sge sgt sle slt uge ugt ule ult', '');
const FLOAT_PREDICATES = opcodesNamed(
  'false true uno ueq une ugt uge ult ule ord oeq one ogt oge olt ole',
  'F',
);
export const CONVERSIONS = new Map([
  ...opcodesNamed('trunc zext sext fptrunc fpext fptoui fptosi uitofp sitofp bitcast', ''),
  ['ptrtoint', Op.PTRCAST],
  ['inttoptr', Op.PTRCAST],
]);

/** The IR has LLVM's names for these, in capitals. */
function opcodesNamed(names: string, prefix: string): Map<string, Opcode> {
  return new Map(names.split(' ').map((name) => [name, Op[`${prefix}${name.toUpperCase()}` as OpcodeName]]));
}

/** LLVM promises nothing where Mu defines a result, so whatever can be `UNCHECKED` is. */
export function flagsFor(op: Opcode, stated: number): number {
  return (stated | Flag.UNCHECKED) & OPCODES[op].flags;
}

/** The emitter folds constants, so it must not meet operands of the wrong class. */
export function checkClass(
  reader: FunctionReader,
  op: Opcode,
  type: LlvmType,
  side: 'operand' | 'result',
): void {
  const wanted = OPCODES[op][side];
  const { kind } = laneType(type);
  const isScalar = kind === 'int' || kind === 'ptr' || (kind === 'float' && op !== Op.PTRCAST);
  const fits = wanted === 'int' || wanted === 'float' ? kind === wanted : isScalar;
  if (!fits)
    reader.fail(`this instruction cannot have such ${side === 'operand' ? 'an operand' : 'a result'}`);
}

function readBinary(reader: FunctionReader, op: Opcode): Value {
  const flags = readFlags(reader.scanner);
  const type = reader.unit.types.readValueType();
  checkClass(reader, op, type, 'operand');
  const left = reader.readValue(type);
  reader.scanner.expect(Char.comma);
  return reader.emit.binary(op, left, reader.readValue(type), flagsFor(op, flags));
}

function readComparison(reader: FunctionReader, predicates: ReadonlyMap<string, Opcode>): Value {
  const { scanner, emit, body } = reader;
  readFlags(scanner);
  const op = predicates.get(scanner.peekWord()) ?? scanner.expected('a comparison');
  scanner.word();
  const type = reader.unit.types.readValueType();
  const left = reader.readValue(type);
  scanner.expect(Char.comma);
  const right = reader.readValue(type);
  if (laneType(type).kind === 'ptr' && OPCODES[op].signed) {
    const word = body.types.shapedLike(type.ir, body.module.layout.word);
    return emit.compare(op, emit.convert(Op.PTRCAST, word, left), emit.convert(Op.PTRCAST, word, right));
  }
  checkClass(reader, op, type, 'operand');
  return emit.compare(op, left, right);
}

/** Reads `type value to type`. */
export function readConversion(reader: FunctionReader, op: Opcode): Value {
  const flags = readFlags(reader.scanner);
  const from = reader.unit.types.readValueType();
  const value = reader.readValue(from);
  reader.scanner.expectWord('to');
  const to = reader.unit.types.readValueType();
  checkClass(reader, op, from, 'operand');
  checkClass(reader, op, to, 'result');
  return reader.emit.convert(op, to.ir, value, flagsFor(op, flags));
}

function readUnary(reader: FunctionReader, op: Opcode): Value {
  readFlags(reader.scanner);
  const type = reader.unit.types.readValueType();
  if (op === Op.FNEG) checkClass(reader, op, type, 'operand');
  return reader.emit.convert(op, type.ir, reader.readValue(type));
}

function readSelect(reader: FunctionReader): Value {
  const { scanner } = reader;
  readFlags(scanner);
  const condition = reader.readOperand();
  scanner.expect(Char.comma);
  const ifTrue = reader.readOperand();
  scanner.expect(Char.comma);
  return reader.emit.select(condition, ifTrue, reader.readOperand());
}

type Reader = (reader: FunctionReader) => Value;

function readersOf(
  opcodes: Iterable<[string, Opcode]>,
  read: (reader: FunctionReader, op: Opcode) => Value,
): Record<string, Reader> {
  return Object.fromEntries(
    [...opcodes].map(([name, op]) => [name, (reader: FunctionReader) => read(reader, op)]),
  );
}

export const ARITHMETIC_INSTRUCTIONS: Readonly<Record<string, Reader>> = {
  ...readersOf([...BINARY_OPCODES, ...FLOAT_OPCODES], readBinary),
  ...readersOf(CONVERSIONS, readConversion),
  ...readersOf(opcodesNamed('fneg freeze', ''), readUnary),
  icmp: (reader) => readComparison(reader, INTEGER_PREDICATES),
  fcmp: (reader) => readComparison(reader, FLOAT_PREDICATES),
  select: readSelect,
};
