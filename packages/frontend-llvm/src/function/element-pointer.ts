import { type Emitter, Flag, Op, type Type, Types, type Value } from '@muster/core-ir';
import { type LlvmType, memberType } from '../module/types.js';
import { Char } from '../syntax/scanner.js';
import { readFlags } from './flags.js';
import type { FunctionReader } from './function-reader.js';

/**
 * Reads `getelementptr`, as an instruction or in parentheses as a constant. Each variable index becomes
 * one `PTRADD`, and all that is constant one more at the end, where an addressing mode can take it.
 */
export function readElementPointer(reader: FunctionReader): Value {
  const { scanner, body, emit } = reader;
  const flags = readFlags(scanner) & Flag.INBOUNDS;
  if (scanner.acceptWord('inrange')) scanner.skipGroup(Char.closeParen);
  const isConstant = scanner.accept(Char.openParen);
  const source = reader.unit.types.read();
  scanner.expect(Char.comma);
  let address = reader.readOperand();
  if (body.types.lane(body.type(address)) !== Types.ptr) reader.fail('getelementptr starts at a pointer');
  let offset = 0;
  let type: LlvmType | undefined;
  while (reader.acceptOperandComma()) {
    const start = scanner.position;
    const index = reader.readOperand();
    if (!body.types.isInt(body.types.lane(body.type(index)))) scanner.fail('an index is an integer', start);
    const field = type?.kind === 'struct' ? fieldNumber(reader, index) : 0;
    const next =
      (type ? memberType(type, field) : source) ?? scanner.fail('this index selects no member', start);
    if (type?.kind === 'struct') offset += type.offsets[field];
    else if (isModest(reader, index, next.size)) offset += body.lowHalf(index) * next.size;
    else address = advance(emit, address, scaled(emit, index, next.size, flags), flags);
    type = next;
  }
  if (isConstant) scanner.expect(Char.closeParen);
  return offset === 0 ? address : advance(emit, address, emit.word(offset), flags);
}

/** In a vector of addresses, a field's number may be a vector with the same number in each lane. */
function fieldNumber({ body }: FunctionReader, index: Value): number {
  const lane = body.op(index) === Op.AGGREGATE ? body.arg(index, 0) : index;
  return body.isSmallConstant(lane) ? body.lowHalf(lane) : -1;
}

/** Whether the index is a constant whose product can be added up exactly. */
function isModest({ body }: FunctionReader, index: Value, size: number): boolean {
  if (!body.isSmallConstant(index) || body.types.isVector(body.type(index))) return false;
  return Math.abs(body.lowHalf(index) * size) < 2 ** 44;
}

function scaled(emit: Emitter, index: Value, size: number, flags: number): Value {
  const { types, module } = emit.body;
  const type = types.shapedLike(emit.body.type(index), module.layout.word);
  const extended = emit.resize(index, type, true);
  const noWrap = flags === 0 ? 0 : Flag.NSW;
  const shift = Math.log2(size);
  if (!Number.isInteger(shift))
    return emit.binary(Op.MUL, extended, spread(emit, emit.word(size), type), noWrap);
  return emit.binary(Op.SHL, extended, spread(emit, emit.word(shift), type), noWrap | Flag.UNCHECKED);
}

/** A scalar in every lane of `type`, if that is a vector. */
function spread(emit: Emitter, value: Value, type: Type): Value {
  return emit.body.type(value) === type ? value : emit.splat(type, value);
}

function advance(emit: Emitter, address: Value, offset: Value, flags: number): Value {
  const { body } = emit;
  const { types } = body;
  const shape = types.isVector(body.type(address)) ? body.type(address) : body.type(offset);
  if (!types.isVector(shape)) return emit.ptrAdd(address, offset, flags);
  const { word } = body.module.layout;
  const words = types.shapedLike(shape, word);
  const base = emit.convert(Op.PTRCAST, types.shapedLike(body.type(address), word), address);
  const sum = emit.add(spread(emit, base, words), spread(emit, offset, words));
  return emit.convert(Op.PTRCAST, types.shapedLike(shape, types.lane(body.type(address))), sum);
}
