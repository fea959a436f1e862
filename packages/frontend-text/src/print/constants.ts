import { type Body, type Module, Op, type Type, type TypeTable, type Value } from '@muster/core-ir';
import type { Constant } from '@muster/core-ir/internal';
import { floatText, spelt } from './spelling.js';

function bitsText(types: TypeTable, type: Type, bits: bigint): string {
  const width = types.bits(type);
  if (types.isFloat(type)) return floatText(BigInt.asUintN(width, bits), width);
  if (types.isInt(type)) return String(width === 1 ? bits & 1n : BigInt.asIntN(width, bits));
  return bits === 0n ? 'NULL' : `0x${BigInt.asUintN(width || 64, bits).toString(16)}`;
}

/** Whether a symbol's bare name means this constant, type and all. */
export function isBareSymbol(module: Module, constant: Constant): boolean {
  return (
    constant.kind === 'symbol' &&
    constant.offset === 0 &&
    constant.type === module.addressType(constant.symbol)
  );
}

/** A constant, for a place that gives its type. */
export function constantText(module: Module, constant: Constant): string {
  if (constant.kind === 'undefined') return 'UNDEF';
  if (constant.kind === 'bits') return bitsText(module.types, constant.type, constant.bits);
  if (constant.kind === 'list')
    return `{${constant.members.map((each) => constantText(module, each)).join(' ')}}`;
  const name = spelt('@', constant.symbol.name);
  return isBareSymbol(module, constant) ? name : `ADDRESS(${name} ${constant.offset})`;
}

export function constantOfValue(body: Body, value: Value): Constant {
  const type = body.type(value);
  const op = body.op(value);
  if (op === Op.CONST) return { kind: 'bits', type, bits: body.unsignedValue(value) };
  if (op === Op.SYMBOL)
    return { kind: 'symbol', type, symbol: body.symbol(value), offset: body.symbolOffset(value) };
  if (op === Op.UNDEF) return { kind: 'undefined', type };
  return { kind: 'list', type, members: body.args(value).map((member) => constantOfValue(body, member)) };
}
