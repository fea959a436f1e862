/** Turns a script's declarations into a `Program`. */
import {
  type BuildFunction,
  bool,
  type Declared,
  type FunctionBuilder,
  i64,
  Program,
  string,
  type ValueType,
} from '@muster/preset';
import { Block, buildRoutine, type Meaning, type Scope, type Value } from './nodes.js';
import { parse } from './parser.js';
import type { Script } from './syntax.js';
import { errorAt, refuseRepeats } from './tokens.js';

/** The function that holds the statements outside all others. */
export const TOP = '<top>';

/** What earlier scripts have defined. */
export interface Definitions {
  readonly types: ReadonlyMap<string, ValueType>;
  readonly names: ReadonlyMap<string, Meaning>;
}

export const BUILT_IN: Definitions = {
  types: new Map(Object.entries({ int: i64, bool, string })),
  names: new Map(),
};

type Print = (f: FunctionBuilder, values: Value[]) => undefined;

/** Printing is done by JavaScript, through one import for each built-in type. */
function printer(program: Program, write: (text: string) => void): Print {
  const writerOf = (name: string, type: ValueType): Declared =>
    program.import(`write.${name}`, [type], [], (value) => write(`${value}`));
  const writers = new Map([...BUILT_IN.types].map(([name, type]) => [type, writerOf(name, type)]));
  return (f, values) => {
    for (const value of [...values, f.constant(string, '\n')]) {
      const isPlain = value === null || writers.has(value.type);
      const shown = isPlain ? value : f.select(f.eq(value, null), 'null', f.constant(string, 'object'));
      f.call(writers.get(shown?.type ?? string) as Declared, shown);
    }
  };
}

function recordMeaning(type: ValueType): Meaning {
  const fields = Object.keys(type.fields ?? {});
  return {
    call(f, args, callee) {
      if (args.length !== fields.length)
        throw errorAt(callee, `${type.name} needs ${fields.length} value(s)`);
      return f.new(type, Object.fromEntries(fields.map((field, index) => [field, args[index]])));
    },
  };
}

function globalMeaning(global: Declared): Meaning {
  return { read: (f) => f.getGlobal(global), assign: (f, value) => f.setGlobal(global, value) };
}

function functionMeaning(program: Program, scope: Scope, item: Script['functions'][0]): Meaning {
  const { name, results } = item;
  const params = item.params.map(({ type }) => type);
  const options = { exported: true, at: name.at };
  const build: BuildFunction = (f, ...args) => buildRoutine(f, scope, item, args);
  if (item.isGenerator) {
    if (results.length === 0) throw errorAt(name, 'a generator needs the type that it yields');
    const generator = program.coroutine(name.text, params, results[0], build, options);
    return { iterate: (f, args) => f.start(generator, ...args) };
  }
  const declared = program.function(name.text, params, results, build, options);
  return {
    call: (f, args) => f.call(declared, ...args),
    read: (f) => f.closure(params, results, (g, ...args) => g.tailCall(declared, ...args)),
  };
}

/** The program prints the value of each expression that stands alone at the top. */
export function compile(
  source: string,
  file: string,
  write: (text: string) => void,
  earlier: Definitions = BUILT_IN,
): { program: Program; definitions: Definitions } {
  const script = parse(source, file, earlier.types);
  refuseRepeats([...script.records, ...script.globals, ...script.functions]);
  const program = new Program();
  const print = printer(program, write);
  const names = new Map<string, Meaning>([['print', { call: print }], ...earlier.names]);
  for (const { name, type } of script.records) names.set(name.text, recordMeaning(type));
  for (const { name, type } of script.globals)
    names.set(name.text, globalMeaning(program.global(name.text, type, { at: name.at })));
  for (const item of script.functions) names.set(item.name.text, functionMeaning(program, names, item));
  program.function(TOP, [], [], (f) => {
    const block = new Block(f, new Map(names));
    for (const statement of script.statements) {
      const result = block.build(statement);
      if (result !== undefined) print(f, [result]);
    }
  });
  return { program, definitions: { types: script.types, names } };
}
