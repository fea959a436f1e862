/** Calls a method of the TypeScript API with arguments as C or IR gives them, by the method's row. */

import { Misuse } from '../state/misuse.js';
import { type ApiMethod, FLAG_SETS, type FlagSet, instructionNumbers } from '../tables/index.js';

/** How to follow the caller's pointers. */
export interface RawReader {
  elementsAt(address: unknown, type: string, length: number): ArrayLike<unknown>;
  stringAt(address: unknown): string;
  /** The arguments that only C has: handles, and its trap handler. Undefined for any other type. */
  special?(type: string, raw: unknown): unknown;
}

type Decode = (raw: unknown, reader: RawReader) => unknown;

/** No real list is this long, and reading one would exhaust memory. */
const MAX_LENGTH = 2 ** 31;

function named(what: string, names: () => ReadonlyMap<number, string>): Decode {
  let known: ReadonlyMap<number, string> | undefined;
  return (raw) => {
    known ??= names();
    const name = known.get(Number(raw));
    if (name === undefined)
      throw new Misuse('bad-argument', `0x${Number(raw).toString(16)} is not a ${what}`);
    return name;
  };
}

const flagDecoder = ([type, set]: [string, FlagSet]): [string, Decode] => [
  type,
  named(type, () => set.byNumber),
];
const wide: Decode = (raw) => BigInt((raw ?? 0) as bigint);
const string: Decode = (raw, reader) => {
  if (!raw) throw new Misuse('bad-argument', 'the string is null');
  return reader.stringAt(raw);
};

/** All other types are numbers. */
const DECODERS: Readonly<Record<string, Decode>> = {
  ...Object.fromEntries(Object.entries(FLAG_SETS).map(flagDecoder)),
  MuFlag: named('MuFlag', () => FLAG_SETS.MuCallConv.byNumber),
  MuCommInst: named(
    'MuCommInst',
    () => new Map([...instructionNumbers()].map(([code, name]) => [code, `@${name}`])),
  ),
  MuBool: (raw) => Boolean(raw),
  int: (raw) => Number(raw) | 0,
  int64_t: wide,
  uint64_t: wide,
  MuCPtr: wide,
  MuCFP: wide,
  MuName: string,
  MuCString: string,
};

function decode(type: string, raw: unknown, reader: RawReader): unknown {
  return reader.special?.(type, raw) ?? (DECODERS[type] ?? Number)(raw, reader);
}

/** `raw` has a value for each parameter of the row. Lengths and places for results are left out of what this gives. */
export function argumentsFor({ params }: ApiMethod, raw: readonly unknown[], reader: RawReader): unknown[] {
  const args: unknown[] = [];
  for (const [index, { type, mode }] of params.entries()) {
    if (mode === 'plain') args.push(decode(type, raw[index], reader));
    else if (mode === 'optional') args.push(raw[index] ? decode(type, raw[index], reader) : null);
    else if (mode === 'array') {
      const lengthIndex = params.findIndex((param, at) => at > index && param.mode === 'length');
      const length = raw[index] ? Number(raw[lengthIndex]) : 0;
      if (length >= MAX_LENGTH) throw new Misuse('bad-argument', `an array cannot have ${length} elements`);
      const elements = length === 0 ? [] : reader.elementsAt(raw[index], type, length);
      args.push(
        type === 'char' ? elements : Array.from(elements, (element) => decode(type, element, reader)),
      );
    }
  }
  return args;
}

export function callMethod(receiver: object, { camelName }: ApiMethod, args: readonly unknown[]): unknown {
  return Reflect.apply(Reflect.get(receiver, camelName), receiver, args);
}
