import {
  describeType,
  floatFromDecimal,
  floatToBits,
  type ModuleSymbol,
  type Position,
  type Type,
  Types,
} from '@muster/core-ir';
import { type Constant, conversionHint, typeFit } from '@muster/core-ir/internal';
import type { Reading } from './reading.js';
import { Token } from './scanner.js';

/** A constant as it is written. Most take their type from their place, which may not be known yet. */
export type Literal = { readonly position: Position } & (
  | { readonly kind: 'integer'; readonly value: bigint }
  | {
      readonly kind: 'float';
      readonly decimal: string;
      readonly pattern?: bigint;
      readonly type: Type | undefined;
    }
  | { readonly kind: 'null' | 'undefined' }
  | { readonly kind: 'list'; readonly members: readonly Literal[] }
  | { readonly kind: 'name'; readonly name: string }
  | { readonly kind: 'address'; readonly name: string; readonly offset: number }
);

const FLOAT = /^([+-]?\d+\.\d+(?:[eE][+-]?\d+)?|[+-]inf|nan)([fd]?)$/;
const FLOAT_TYPES: Readonly<Record<string, Type>> = { f: Types.f32, d: Types.f64 };

export function readLiteral(reading: Reading, depth: number = 0): Literal {
  const { scanner } = reading;
  const { position, text } = scanner;
  reading.checkNesting(depth);
  if (scanner.at(Token.Global)) return { position, kind: 'name', name: scanner.name(Token.Global, 'a name') };
  if (scanner.accept('NULL')) return { position, kind: 'null' };
  if (scanner.accept('UNDEF')) return { position, kind: 'undefined' };
  if (scanner.accept('{'))
    return { position, kind: 'list', members: scanner.until('}', () => readLiteral(reading, depth + 1)) };
  if (scanner.accept('ADDRESS')) {
    return scanner.parenthesised(() => ({
      position,
      kind: 'address',
      name: scanner.name(Token.Global, 'a symbol'),
      offset: scanner.count(-(2 ** 31)),
    }));
  }
  if (scanner.accept('bitsf') || scanner.accept('bitsd')) {
    const pattern = scanner.parenthesised(() => scanner.integer());
    return { position, kind: 'float', decimal: 'NaN', pattern, type: FLOAT_TYPES[text[4]] };
  }
  const float = FLOAT.exec(text);
  if (float) {
    scanner.advance();
    return {
      position,
      kind: 'float',
      decimal: float[1].replace('inf', 'Infinity'),
      type: FLOAT_TYPES[float[2]],
    };
  }
  if (!scanner.at(Token.Number)) throw scanner.expected('a value');
  return { position, kind: 'integer', value: scanner.integer() };
}

export function findSymbol(reading: Reading, name: string, position: Position): ModuleSymbol | undefined {
  const symbol = reading.module.find(name);
  if (!symbol) reading.error(position, `@${name} is not defined`);
  return symbol;
}

/** Reports a value of the wrong type. `need` opens the message, as in "ADD needs". */
export function checkFit(
  reading: Reading,
  position: Position,
  need: string,
  name: string,
  expected: Type,
  actual: Type,
): void {
  const { types } = reading.module;
  const fit = typeFit(types, expected, actual);
  if (fit === 'exact' || actual === Types.void) return;
  const message = `${need} ${describeType(types, expected)}, but ${name} is ${describeType(types, actual)}`;
  if (fit === 'loose') reading.warning(position, message);
  else reading.error(position, message, { hint: conversionHint(types, expected, actual) });
}

/** Mu's own tests use `int<64>` constants as truth values, so that is only a warning. */
export function asTruthValue(reading: Reading, position: Position, bits: bigint): Constant {
  reading.warning(position, 'this place needs int<1>, but the constant is int<64>');
  return { kind: 'bits', type: Types.i1, bits: bits & 1n };
}

/** The bits of a scalar literal as a value of `type`, if it can be one. */
function scalarBits({ module }: Reading, literal: Literal, type: Type): bigint | undefined {
  const { types } = module;
  const bits = types.bits(type);
  if (literal.kind === 'null') return bits === 0 ? 0n : undefined;
  if (literal.kind === 'float') {
    return types.isFloat(type) && (literal.type ?? type) === type
      ? (literal.pattern ?? floatToBits(floatFromDecimal(literal.decimal, bits), bits))
      : undefined;
  }
  if (literal.kind !== 'integer') return undefined;
  if (types.isFloat(type)) return floatToBits(floatFromDecimal(String(literal.value), bits), bits);
  if (type === Types.tagref64) return BigInt.asUintN(64, literal.value);
  if (types.isInt(type)) return BigInt.asUintN(bits, literal.value);
  return types.kind(type).endsWith('ptr')
    ? BigInt.asUintN(module.layout.pointerBytes * 8, literal.value)
    : undefined;
}

/** The literal as a constant of `type`. After an error it is undefined. */
export function constantFrom(reading: Reading, literal: Literal, type: Type): Constant {
  const { types } = reading.module;
  const { position } = literal;
  const broken: Constant = { kind: 'undefined', type };
  if (literal.kind === 'undefined' || type === Types.void) return broken;
  if (literal.kind === 'name') {
    const constant = reading.module.constantNamed(literal.name);
    if (type === Types.i1 && constant?.type === Types.i64 && constant.kind === 'bits')
      return asTruthValue(reading, position, constant.bits);
    if (constant) checkFit(reading, position, 'this place needs', `@${literal.name}`, type, constant.type);
    else reading.error(position, `@${literal.name} is not defined`);
    return constant ?? broken;
  }
  if (literal.kind === 'address' && (types.isAddress(type) || type === reading.module.layout.word)) {
    const symbol = findSymbol(reading, literal.name, position);
    return symbol ? { kind: 'symbol', type, symbol, offset: literal.offset } : broken;
  }
  if (
    literal.kind === 'list' &&
    types.isAggregate(type) &&
    literal.members.length === types.memberCount(type)
  ) {
    return {
      kind: 'list',
      type,
      members: literal.members.map((member, index) =>
        constantFrom(reading, member, types.member(type, index)),
      ),
    };
  }
  const bits = scalarBits(reading, literal, type);
  if (bits !== undefined) return { kind: 'bits', type, bits };
  reading.error(position, `this is not a value of type ${describeType(types, type)}`);
  return broken;
}
