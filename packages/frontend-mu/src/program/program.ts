import { type Diagnostics, type FunctionSymbol, isDefined, type Module, type Type } from '@muster/core-ir';
import { Mistake, reporting } from '../syntax/mistake.js';
import { type Definition, type FunctionDefinition, MAX_DEPTH, type Word } from '../syntax/tree.js';
import { isPrivate } from '../syntax/words.js';
import { MuLayout } from '../types/layout.js';
import { type Bindings, INT, irType, type MuType, partsOf, substitute, typeText } from '../types/mu-type.js';
import { TypeScope } from '../types/type-scope.js';
import { checkHead, type Signature, signatureOf } from './signature.js';
import { PREFIX, Symbols } from './symbols.js';

/** The program's names hide the library's, but only from the program. */
export interface Namespace {
  readonly isLibrary: boolean;
  readonly types: TypeScope;
  readonly functions: Map<string, Signature>;
}

/** A function with its type parameters bound, which is translated once. */
export interface Instance {
  readonly signature: Signature;
  readonly bindings: Bindings;
  readonly inouts: readonly MuType[];
  readonly outputs: readonly MuType[];
  readonly symbol: FunctionSymbol;
}

const MAX_INSTANCES = 1000;
/** What compiled code and start-up code may call. A function of such a name gets another symbol. */
const C_NAMES = /^(read|write|_?exit|abort|calloc|strlen|mem(cpy|move|set)|sqrtf?|(__)?muster[._].*)$/;

/** All the definitions, and the instances that are needed of them. */
export class Program {
  readonly layout: MuLayout;
  readonly symbols: Symbols;
  readonly library: Namespace;
  readonly own: Namespace;
  readonly tests: readonly Signature[];
  /** It grows as calls are translated. */
  readonly instances: Instance[] = [];
  private readonly instancesByTypes = new Map<Signature, Map<string, Instance>>();
  private readonly typeNumbers = new Map<MuType, number>();

  constructor(
    readonly module: Module,
    readonly diagnostics: Diagnostics,
    library: readonly Definition[],
    own: readonly Definition[],
    /** Whether no function may have that name. */
    private readonly isReserved: (name: string) => boolean,
  ) {
    this.layout = new MuLayout(module.layout.pointerBytes);
    this.symbols = new Symbols(module);
    this.library = this.namespaceOf(library, undefined);
    this.own = this.namespaceOf(own, this.library);
    this.tests = [...this.own.functions.values()].filter(
      ({ definition, inouts, outputs }) =>
        definition.name.text.startsWith('test-') && inouts.length + outputs.length === 0,
    );
  }

  find(name: Word, from: Namespace): Signature {
    const found =
      from.functions.get(name.text) ??
      (isPrivate(name.text) ? undefined : this.library.functions.get(name.text));
    if (!found) throw new Mistake(name, `there is no function or primitive ${name.text}`);
    return found;
  }

  libraryFunction(name: string): FunctionSymbol {
    const signature = this.library.functions.get(name) as Signature;
    return this.instance(signature, new Map(), signature.definition.name).symbol;
  }

  /** `(file, line, message)`, which ends the program. */
  failure(): FunctionSymbol {
    const symbol = this.libraryFunction('%fail');
    symbol.attributes = { noReturn: true, cold: true, inline: 'never' };
    return symbol;
  }

  instance(signature: Signature, given: Bindings, use: Word): Instance {
    // Only a null literal can leave a parameter unbound.
    const bindings: Bindings = new Map(signature.parameters.map((name) => [name, given.get(name) ?? INT]));
    const known = this.instancesByTypes.get(signature) ?? new Map<string, Instance>();
    this.instancesByTypes.set(signature, known);
    const key = [...bindings.values()].map((type) => this.keyOf(type)).join();
    const found = known.get(key);
    if (found) return found;
    if (
      known.size === MAX_INSTANCES ||
      [...bindings.values()].some((type) => partsOf(type).length > MAX_DEPTH)
    )
      throw new Mistake(use, `${use.text} is called with ever more types`);
    const [inouts, outputs] = [signature.inouts, signature.outputs].map((list) =>
      list.map((type) => substitute(type, bindings)),
    );
    checkHead(signature.definition, inouts, outputs);
    const type = this.module.types.signature(inouts.map(irType), outputs.map(irType));
    const instance = {
      signature,
      bindings,
      inouts,
      outputs,
      symbol: this.symbolFor(signature, bindings, type),
    };
    known.set(key, instance);
    this.instances.push(instance);
    return instance;
  }

  /** Takes over another file's declaration of the function, if there is one. */
  export(name: string, type: Type, at: Word): FunctionSymbol {
    const { position } = at;
    const symbol = this.module.findLinked(name) ?? this.module.addFunction(name, type, 'c');
    if (symbol.kind !== 'function' || isDefined(symbol) || !this.module.owns(name))
      throw new Mistake(at, `another file already defines ${name}`);
    if (symbol.convention !== 'c' || symbol.signature !== type)
      throw new Mistake(at, `another file declares ${name} with another type`);
    return Object.assign(symbol, { position, local: true });
  }

  private symbolFor(
    { definition, namespace, inouts, outputs }: Signature,
    bindings: Bindings,
    type: Type,
  ): FunctionSymbol {
    const { text, position } = definition.name;
    const needsStartUp = text === 'main' && (inouts.length > 0 || outputs.length === 0);
    const isRenamed = namespace.isLibrary || needsStartUp || C_NAMES.test(text) || text.startsWith(PREFIX);
    if (!isRenamed && bindings.size === 0) return this.export(text, type, definition.name);
    const types = bindings.size > 0 ? `<${[...bindings.values()].map(typeText).join(', ')}>` : '';
    const name = this.module.unusedName(`${isRenamed ? PREFIX : ''}${text.replace(/^%/, '')}${types}`);
    return this.module.addFunction(name, type, 'c', { linkage: 'internal', local: true, position });
  }

  /** The program and the library may each have a compound of one name. */
  keyOf(type: MuType): string {
    const last = partsOf(type).at(-1) as MuType;
    if (last.kind === 'compound' && !this.typeNumbers.has(last))
      this.typeNumbers.set(last, this.typeNumbers.size);
    return `${typeText(type)} ${this.typeNumbers.get(last)}`;
  }

  private namespaceOf(definitions: readonly Definition[], outer: Namespace | undefined): Namespace {
    const types = new TypeScope(this.layout, this.diagnostics, outer?.types);
    types.define(definitions.filter((definition) => definition.kind === 'type'));
    const namespace = { isLibrary: !outer, types, functions: new Map<string, Signature>() };
    for (const definition of definitions)
      if (definition.kind === 'fn') reporting(this.diagnostics, () => this.declare(definition, namespace));
    return namespace;
  }

  private declare(definition: FunctionDefinition, namespace: Namespace): void {
    const { name } = definition;
    if (this.isReserved(name.text))
      throw new Mistake(name, `${name.text} is reserved, and cannot name a function`);
    if (namespace.functions.has(name.text))
      throw new Mistake(name, `there is already a function ${name.text}`);
    namespace.functions.set(name.text, signatureOf(definition, namespace));
  }
}
