import { constantMember, type Emitter, Op, type Type, Types, type Value } from '@muster/core-ir';
import { Char } from '../syntax/scanner.js';
import type { FunctionReader } from './function-reader.js';

/** A member of a struct or array, without an instruction if it can be seen where the member was put in. */
export function extractMember(emit: Emitter, aggregate: Value, index: number): Value {
  const { body } = emit;
  let source = aggregate;
  while (body.op(source) === Op.INSERTVALUE) {
    if (body.immediate(source) === index) return body.arg(source, 1);
    source = body.arg(source, 0);
  }
  if (body.isConstant(source)) return constantMember(body, source, index);
  const inst = emit.instruction(Op.EXTRACTVALUE, body.types.member(body.type(source), index), source);
  body.setImmediate(inst, index);
  return inst;
}

function insertMember(emit: Emitter, aggregate: Value, index: number, member: Value): Value {
  const { body } = emit;
  const type = body.type(aggregate);
  if (body.types.isVector(type)) {
    return emit.instruction(Op.INSERTELEMENT, type, aggregate, body.constant(Types.i32, index), member);
  }
  const inst = emit.instruction(Op.INSERTVALUE, type, aggregate, member);
  body.setImmediate(inst, index);
  return inst;
}

/** A struct, array or vector made of these members. */
export function insertMembers(emit: Emitter, type: Type, members: readonly Value[]): Value {
  const { body } = emit;
  if (members.every((member) => body.isConstant(member))) return body.aggregate(type, members);
  return members.reduce(
    (whole, member, index) => insertMember(emit, whole, index, member),
    body.undefined(type),
  );
}

/** Reads `, 1, 0`: the way from an aggregate to one of its members. */
function readPath(reader: FunctionReader, aggregate: Value): number[] {
  const { scanner } = reader;
  const { types } = reader.body;
  const path: number[] = [];
  let type = reader.body.type(aggregate);
  while (reader.acceptOperandComma()) {
    const start = scanner.position;
    const index = scanner.count();
    if (types.isVector(type) || index >= types.memberCount(type))
      scanner.fail('this index selects no member', start);
    type = types.member(type, index);
    path.push(index);
  }
  return path.length > 0 ? path : scanner.expected('an index');
}

function readExtractValue(reader: FunctionReader): Value {
  const aggregate = reader.readOperand();
  return readPath(reader, aggregate).reduce<Value>(
    (whole, index) => extractMember(reader.emit, whole, index),
    aggregate,
  );
}

function readInsertValue(reader: FunctionReader): Value {
  const { emit } = reader;
  const [aggregate, member] = readOperands(reader, 2);
  const path = readPath(reader, aggregate);
  const wholes = [aggregate];
  for (const index of path.slice(0, -1)) wholes.push(extractMember(emit, wholes[wholes.length - 1], index));
  return path.reduceRight<Value>(
    (part, index, depth) => insertMember(emit, wholes[depth], index, part),
    member,
  );
}

function readOperands(reader: FunctionReader, count: number): Value[] {
  return Array.from({ length: count }, (_, index) => {
    if (index > 0) reader.scanner.expect(Char.comma);
    return reader.readOperand();
  });
}

function readExtractElement(reader: FunctionReader): Value {
  const { body, emit } = reader;
  const [vector, index] = readOperands(reader, 2);
  return emit.instruction(Op.EXTRACTELEMENT, body.types.lane(body.type(vector)), vector, index);
}

function readInsertElement(reader: FunctionReader): Value {
  const [vector, element, index] = readOperands(reader, 3);
  return reader.emit.instruction(Op.INSERTELEMENT, reader.body.type(vector), vector, index, element);
}

function readShuffle(reader: FunctionReader): Value {
  const { body, emit } = reader;
  const [first, second, mask] = readOperands(reader, 3);
  const type = body.types.shapedLike(body.type(mask), body.types.lane(body.type(first)));
  return emit.instruction(Op.SHUFFLEVECTOR, type, first, second, mask);
}

export const AGGREGATE_INSTRUCTIONS = {
  extractvalue: readExtractValue,
  insertvalue: readInsertValue,
  extractelement: readExtractElement,
  insertelement: readInsertElement,
  shufflevector: readShuffle,
};
