import {
  CompileError,
  type Compiler,
  isDefined,
  isRuntimeSymbol,
  type Machine,
  type Module,
  type ModuleSymbol,
  readSources,
  type Source,
  type Type,
  Types,
} from '@muster/core-ir';
import { Misuse } from '../../../client-api/src/state/misuse.js';
import { anonymousKey, Names } from '../../../client-api/src/state/names.js';
import { refuseUnboundImports } from '../host/bridge.js';
import type { Frame, StackFunction } from '../vm/engine.js';
import type { Vm } from '../vm/vm.js';
import { Bundle, type Surroundings, type Version, type WaitingPlace } from './bundle.js';
import { addCallback, COOKIE_OFFSET } from './callbacks.js';
import { type Deferred, deferFunctions } from './deferred.js';

export interface CodeOptions {
  readonly compiler: Compiler;
  readonly machine: Machine;
  /** Whether JavaScript gives that function itself, and whether it or the default C library does. */
  isImport(name: string): boolean;
  isBound(name: string): boolean;
  /** Whether other C symbols are looked for in the process. */
  readonly linksForeignCode: boolean;
  /** Whether functions are compiled at their first call. */
  readonly isLazy: boolean;
}

interface Exposure {
  readonly name: string;
  readonly signature: Type;
}

/** The bundles of an open program: their names, the versions of their functions, and what they expose to C. */
export class LoadedCode implements Surroundings {
  readonly names: Names = new Names();
  /** The text of each bundle, from which a boot image is made. */
  readonly sources: Source[] = [];
  /** A name for each named type, even if that name has since been defined again. */
  readonly typeKeys = new Map<Type, string>();
  private readonly versionsByName = new Map<string, Version>();
  /** By the address of a version's code, and by that of its function while it is the current one. */
  private readonly versionsByAddress = new Map<number, Version>();
  private readonly foreign = new WeakMap<ModuleSymbol, number>();
  private readonly exposures = new Map<number, Exposure>();
  private readonly spareExposures: Exposure[] = [];
  /** What compiles each function whose current version is a stand-in, by its name. */
  private readonly pending = new Map<string, () => void>();
  private hailCount = 0;

  constructor(
    private readonly vm: Vm,
    readonly options: CodeOptions,
  ) {}

  get isNative(): boolean {
    return this.vm.program.linkForeign !== undefined;
  }

  isImport(name: string): boolean {
    return this.options.isImport(name);
  }

  isVersionName(name: string): boolean {
    return this.versionsByName.has(name);
  }

  foreignAddress(symbol: ModuleSymbol): number | undefined {
    return this.foreign.get(symbol);
  }

  freshKey(): string {
    return anonymousKey(this.names.freshId());
  }

  /** `ids` are those that a builder has given out for the names in the text. */
  loadBundle(text: Uint8Array | string, ids: ReadonlyMap<number, string> = new Map()): void {
    const source = { name: `bundle-${this.sources.length + 1}.uir`, contents: Buffer.from(text) };
    this.install(this.read(source), ids);
    this.sources.push(source);
  }

  loadHail(text: Uint8Array | string): void {
    this.vm.adopt(this.read({ name: `script-${++this.hailCount}.hail`, contents: Buffer.from(text) }));
  }

  /** All that can fail comes before anything that the client could see. */
  install(module: Module, ids: ReadonlyMap<number, string> = new Map()): void {
    const { vm, names } = this;
    if (module.savedIds.size > 0 && !names.isUnused)
      throw new CompileError('a boot image must be the first thing that a VM loads');
    for (const id of module.savedIds.values()) names.reserve(id);
    this.linkImports(module);
    const bundle = new Bundle(module, this);
    const deferred = this.options.isLazy ? deferFunctions(bundle) : [];
    vm.program.add(module);
    module.scope.publish(bundle.definitions);
    for (const [key, id] of module.savedIds) names.add(key, id);
    for (const [id, key] of ids) names.add(key, id);
    names.addAll(bundle.keys);
    for (const [key, type] of module.typeNames) this.typeKeys.set(type, key);
    for (const version of bundle.versions) this.makeCurrent(version);
    for (const each of deferred) this.putOff(each);
    for (const { name, target, cookie } of bundle.exposures)
      this.setExposure(name, this.addressOf(target), cookie);
    vm.adopt(module);
  }

  /** Compiles a function, if that has been put off. */
  complete(symbolId: number): void {
    this.pending.get(this.vm.module.symbols[symbolId].name)?.();
  }

  /** The name of the function whose code has this one. */
  functionName(codeName: string): string {
    return this.versionsByName.get(codeName)?.of.name ?? codeName;
  }

  addressOf(symbol: ModuleSymbol): number {
    return this.vm.program.addressOf(symbol) ?? 0;
  }

  /** The version that a call to an address would run now. */
  versionAt(address: number): Version | undefined {
    return this.versionsByAddress.get(address);
  }

  /** What a fresh frame for a `funcref` holds. */
  stackFunction(funcref: number): StackFunction {
    const symbol = this.versionAt(funcref)?.symbol;
    if (!symbol) throw new Misuse('bad-argument', `the function is ${funcref === 0 ? 'null' : 'an import'}`);
    return { entry: this.addressOf(symbol), signature: symbol.signature, convention: symbol.convention };
  }

  /** Undefined for a frame that stands for foreign code. */
  versionOf({ entry, functionName }: Frame): Version | undefined {
    return entry === undefined ? this.versionsByName.get(functionName as string) : this.versionAt(entry);
  }

  placeOf(frame: Frame): WaitingPlace | undefined {
    return this.versionOf(frame)?.places.get(frame.instructionName ?? '');
  }

  /** Gives the address of a C function. Those that have been given back are used again, since code is never freed. */
  expose(funcref: number, cookie: bigint): number {
    const { signature } = this.stackFunction(funcref);
    const spare = this.spareExposures.findIndex((each) => each.signature === signature);
    const exposure = spare < 0 ? this.addExposure(signature) : this.spareExposures.splice(spare, 1)[0];
    const address = this.addressOf(this.vm.module.scope.symbols.get(exposure.name) as ModuleSymbol);
    this.setExposure(exposure.name, funcref, cookie);
    this.exposures.set(address, exposure);
    return address;
  }

  unexpose(address: number): void {
    const exposure = this.exposures.get(address);
    if (!exposure)
      throw new Misuse('bad-argument', 'the value did not come from expose, or is unexposed already');
    this.exposures.delete(address);
    this.setExposure(exposure.name, 0, 0n);
    this.spareExposures.push(exposure);
  }

  private read(source: Source): Module {
    const { compiler, machine } = this.options;
    return readSources(compiler, machine, [source], { scope: this.vm.module.scope }).module;
  }

  private linkImports(module: Module): void {
    const { isBound, isImport, linksForeignCode } = this.options;
    const found = new Set<string>();
    for (const symbol of linksForeignCode ? module.liveSymbols() : []) {
      const isC = symbol.kind === 'data' || (symbol.kind === 'function' && symbol.convention === 'c');
      if (!isC || isDefined(symbol) || isImport(symbol.name) || isRuntimeSymbol(symbol)) continue;
      const address = this.vm.program.linkForeign?.(symbol.name);
      if (address === undefined) continue;
      this.foreign.set(symbol, address);
      found.add(symbol.name);
    }
    refuseUnboundImports(module, isBound, found);
  }

  private putOff({ standIn, version, restore }: Deferred): void {
    const { name } = version.of;
    this.makeCurrent(standIn);
    this.pending.set(name, () => {
      try {
        this.vm.program.add(restore());
      } catch (error) {
        // The attempt has used up the body.
        this.pending.set(name, () => {
          throw error;
        });
        throw error;
      }
      this.makeCurrent(version);
    });
  }

  private makeCurrent(version: Version): void {
    const { program } = this.vm;
    const { of, symbol } = version;
    this.pending.delete(of.name);
    this.versionsByName.set(symbol.name, version);
    for (const each of [of, symbol])
      if (this.addressOf(each) !== 0) this.versionsByAddress.set(this.addressOf(each), version);
    if (of !== symbol)
      program.memory.setWord(program.stateAddress(`version.${of.name}`) as number, this.addressOf(symbol));
  }

  private addExposure(signature: Type): Exposure {
    const { compiler, machine } = this.options;
    const { scope } = this.vm.module;
    const module = compiler.createModule(machine, scope);
    const symbol = addCallback(module, `exposed${this.freshKey()}`, signature);
    this.vm.program.add(module);
    scope.symbols.set(symbol.name, symbol);
    return { name: symbol.name, signature };
  }

  private setExposure(name: string, funcref: number, cookie: bigint): void {
    const { program, values } = this.vm;
    const state = program.stateAddress(`exposure.${name}`) as number;
    program.memory.setWord(state, funcref);
    values.write(Types.i64, state + COOKIE_OFFSET, cookie);
  }
}
