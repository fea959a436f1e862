import {
  CompileError,
  describeType,
  floatFromDecimal,
  type Module,
  type Type,
  Types,
  type TypeTable,
} from '@muster/core-ir';
import { typeFit } from '@muster/core-ir/internal';
import { type AddressOf, type GuestValue, valueOfConstant } from '../memory/values.js';

/** A value as the command line prints it. An aggregate is a list of its parts. */
export type ValueText = string | readonly ValueText[];

export function valueText(types: TypeTable, type: Type, value: GuestValue): ValueText {
  if (typeof value === 'object')
    return value.map((part, index) => valueText(types, types.member(type, index), part));
  if (typeof value === 'number') return Object.is(value, -0) ? '-0' : String(value);
  if (types.isInt(type)) return String(type === Types.i1 ? value : BigInt.asIntN(types.bits(type), value));
  if (type === Types.tagref64) return 'tagref64';
  if (types.kind(type).endsWith('ptr')) return `0x${value.toString(16)}`;
  return value === 0n ? 'null' : 'ref';
}

function numberFrom({ types, layout }: Module, type: Type, text: string): GuestValue | undefined {
  if (types.isFloat(type) && /^[+-]?(nan|inf|(\d+\.?\d*|\.\d+)(e[+-]?\d+)?)$/i.test(text)) {
    return floatFromDecimal(text.replace(/inf/i, 'Infinity'), types.bits(type));
  }
  const match = /^([+-]?)(0x[\da-f]+|\d+)$/i.exec(text);
  if (!match || !(types.isInt(type) || types.kind(type).endsWith('ptr'))) return undefined;
  return BigInt.asUintN(
    types.bits(type) || 8 * layout.pointerBytes,
    match[1] === '-' ? -BigInt(match[2]) : BigInt(match[2]),
  );
}

/** Reads a number, or the `@name` of a constant, cell or function. */
export function valueFromText(module: Module, type: Type, text: string, addressOf: AddressOf): GuestValue {
  const { types } = module;
  const constant = text.startsWith('@') ? module.constantNamed(text.slice(1)) : undefined;
  if (text.startsWith('@') && !constant) throw new CompileError(`the argument ${text} is not defined`);
  const fits = constant && typeFit(types, type, constant.type) !== 'wrong';
  const value = fits ? valueOfConstant(types, constant, addressOf) : numberFrom(module, type, text);
  if (value === undefined)
    throw new CompileError(`the argument ${text} is not a value of type ${describeType(types, type)}`);
  return value;
}
