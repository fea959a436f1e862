import { type FunctionSymbol, type Type, Types } from '@muster/core-ir';
import { FunctionReader } from '../function/function-reader.js';
import type { Entity, Name } from '../syntax/outline.js';
import { Char } from '../syntax/scanner.js';
import {
  type AttributeWords,
  checkedAlignment,
  functionAttributesOf,
  passingOf,
  readAlignment,
  readValueAttributes,
  type ValueAttributes,
} from './attributes.js';
import { linkSymbol, readPrefix } from './linking.js';
import type { Unit } from './unit.js';
import type { Deferred } from './variables.js';

export interface Parameter {
  readonly type: Type;
  readonly name: Name | undefined;
  readonly attributes: ValueAttributes;
}

const REFUSED_ATTRIBUTES = new Map([
  ['personality', 'C++ exceptions are'],
  ['naked', 'naked functions are'],
  ['prefix', 'prefix data is'],
  ['prologue', 'prologue data is'],
  ['gc', 'a gc strategy is'],
]);

/** Reads a `declare` or the head of a `define`. */
export function declareFunction(unit: Unit, entity: Entity): Deferred | undefined {
  const { scanner, module } = unit;
  scanner.word();
  while (skipAttachment(unit));
  const prefix = readPrefix(unit, true);
  prefix.isImport ||= entity.kind === 'declare';
  const resultExtend = readValueAttributes(scanner, unit.types).extend;
  const resultStart = scanner.position;
  const result = unit.types.read();
  const start = scanner.position;
  const name = scanner.name(Char.at);
  // Calls give an intrinsic's types themselves.
  if (`${name}`.startsWith('llvm.')) return undefined;
  if (result.unsupported) scanner.fail(result.unsupported, resultStart, start - 1);

  const { parameters, isVariadic } = readParameters(unit);
  const signature = module.types.signature(
    parameters.map(({ type }) => type),
    result.ir === Types.void ? [] : [result.ir],
    {
      fixedCount: isVariadic ? parameters.length : -1,
      passing: parameters.map(({ attributes }) => passingOf(attributes)),
      resultExtend,
    },
  );
  const properties = readProperties(unit, entity);
  const create = (spelling: string): FunctionSymbol => module.addFunction(spelling, signature, 'c');
  const symbol = linkSymbol(unit, { name, kind: 'function', prefix, start }, create);
  unit.definitions.set(name, entity);
  if (symbol === undefined) return undefined;
  Object.assign(symbol, { signature, ...properties });
  if (prefix.isImport) return undefined;
  scanner.expect(Char.openBrace);
  const bodyStart = scanner.position;
  return () => new FunctionReader(unit, module.define(symbol)).read(parameters, bodyStart, entity.labels);
}

function readParameters(unit: Unit): { parameters: Parameter[]; isVariadic: boolean } {
  const { scanner } = unit;
  const parameters: Parameter[] = [];
  let isVariadic = false;
  scanner.expect(Char.openParen);
  while (!isVariadic && scanner.peek() !== Char.closeParen) {
    if (parameters.length > 0) scanner.expect(Char.comma);
    isVariadic = scanner.acceptWord('...');
    if (isVariadic) break;
    const type = unit.types.readValueType().ir;
    const attributes = readValueAttributes(scanner, unit.types);
    const name = scanner.peek() === Char.percent ? scanner.name(Char.percent) : undefined;
    parameters.push({ type, name, attributes });
  }
  scanner.expect(Char.closeParen);
  return { parameters, isVariadic };
}

type Properties = Pick<FunctionSymbol, 'attributes' | 'align' | 'sectionName'>;

function readProperties(unit: Unit, entity: Entity): Properties {
  const { scanner } = unit;
  const words: AttributeWords = new Map();
  let align = 0;
  let sectionName: string | undefined;
  while (entity.kind === 'define' || scanner.onSameLine()) {
    const start = scanner.position;
    if (scanner.acceptWord('align')) align = checkedAlignment(scanner, readAlignment(scanner), start);
    else if (scanner.acceptWord('section')) sectionName = scanner.string();
    else if (!skipAttachment(unit) && !unit.attributes.readOne(words)) break;
    for (const [word, what] of REFUSED_ATTRIBUTES)
      if (words.has(word)) scanner.fail(`${what} not supported`, start);
  }
  return { attributes: functionAttributesOf(words), align, sectionName };
}

/** Passes `!kind !N`. */
function skipAttachment({ scanner }: Unit): boolean {
  if (scanner.peek() !== Char.bang) return false;
  scanner.name(Char.bang);
  scanner.name(Char.bang);
  return true;
}
