import type { ModuleSymbol } from '@muster/core-ir';
import { skipWrapWords } from '../syntax/literals.js';
import { Char } from '../syntax/scanner.js';
import { type LlvmType, memberOffset, memberType } from './types.js';
import type { Unit } from './unit.js';

/** All that a linker can work out: `plus - minus + offset`. */
export interface LinkTimeValue {
  readonly plus?: ModuleSymbol | undefined;
  readonly minus?: ModuleSymbol | undefined;
  readonly offset: bigint;
}

type ExpressionReader = (unit: Unit, depth: number) => LinkTimeValue;

const MAX_NESTING = 200;

function literal(offset: bigint): ExpressionReader {
  return () => ({ offset });
}

const EXPRESSIONS = new Map<string, ExpressionReader>([
  ['null', literal(0n)],
  ['undef', literal(0n)],
  ['poison', literal(0n)],
  ['zeroinitializer', literal(0n)],
  ['false', literal(0n)],
  ['true', literal(1n)],
  ['blockaddress', (unit) => ({ offset: BigInt(unit.readBlockAddress()) })],
  ['dso_local_equivalent', readLinkTimeValue],
  ['getelementptr', readElementAddress],
  ['ptrtoint', readCast],
  ['inttoptr', readCast],
  ['bitcast', readCast],
  ['trunc', readCast],
  ['add', (unit, depth) => readSum(unit, depth, false)],
  ['sub', (unit, depth) => readSum(unit, depth, true)],
]);

/** Reads an integer or pointer constant of an initialiser. */
export function readLinkTimeValue(unit: Unit, depth = 0): LinkTimeValue {
  const { scanner } = unit;
  const start = scanner.position;
  if (scanner.peek() === Char.at) return { plus: unit.readSymbol(), offset: 0n };
  if (!scanner.atWord()) return { offset: BigInt(scanner.integer()) };
  const word = scanner.word();
  if (depth > MAX_NESTING) scanner.fail(`constants nest at most ${MAX_NESTING} deep`, start);
  const read = EXPRESSIONS.get(word) ?? scanner.fail(`${word} is not supported in an initialiser`, start);
  return read(unit, depth + 1);
}

function readOperand(unit: Unit, depth: number): LinkTimeValue {
  const { bits } = unit.types.read();
  const value = readLinkTimeValue(unit, depth);
  return { ...value, offset: BigInt.asIntN(bits, value.offset) };
}

function readCast(unit: Unit, depth: number): LinkTimeValue {
  const { scanner } = unit;
  scanner.expect(Char.openParen);
  const { bits } = unit.types.read();
  const value = readLinkTimeValue(unit, depth);
  scanner.expectWord('to');
  unit.types.read();
  scanner.expect(Char.closeParen);
  return value.plus ? value : { ...value, offset: BigInt.asUintN(bits, value.offset) };
}

function readSum(unit: Unit, depth: number, subtracts: boolean): LinkTimeValue {
  const { scanner } = unit;
  skipWrapWords(scanner);
  const start = scanner.position;
  scanner.expect(Char.openParen);
  const left = readOperand(unit, depth);
  scanner.expect(Char.comma);
  const operand = readOperand(unit, depth);
  scanner.expect(Char.closeParen);
  const right = subtracts ? { plus: operand.minus, minus: operand.plus, offset: -operand.offset } : operand;
  if ((left.plus && right.plus) || (left.minus && right.minus)) {
    scanner.fail('a linker cannot add two addresses', start);
  }
  const [plus, minus] = [left.plus ?? right.plus, left.minus ?? right.minus];
  const offset = left.offset + right.offset;
  return plus === minus ? { offset } : { plus, minus, offset };
}

function readElementAddress(unit: Unit, depth: number): LinkTimeValue {
  const { scanner } = unit;
  skipWrapWords(scanner);
  if (scanner.acceptWord('inrange')) scanner.skipGroup(Char.closeParen);
  scanner.expect(Char.openParen);
  const source = unit.types.read();
  scanner.expect(Char.comma);
  const base = readOperand(unit, depth);
  let { offset } = base;
  let type: LlvmType | undefined;
  while (scanner.accept(Char.comma)) {
    const start = scanner.position;
    const index = readOperand(unit, depth);
    if (index.plus || index.minus) scanner.fail('an index cannot be an address here', start);
    const member = Number(index.offset);
    const next = type === undefined ? source : memberType(type, member);
    if (next === undefined) scanner.fail('this index selects no member', start);
    offset += type?.kind === 'struct' ? BigInt(memberOffset(type, member)) : index.offset * BigInt(next.size);
    type = next;
  }
  scanner.expect(Char.closeParen);
  return { ...base, offset };
}
