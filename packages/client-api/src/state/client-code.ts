import {
  CompileError,
  type Module,
  type ModuleSymbol,
  readSources,
  type Source,
  type Type,
} from '@muster/core-ir';
import {
  addCallback,
  anonymousKey,
  type Frame,
  LoadedCode,
  type StackFunction,
  type WaitingPlace,
} from '@muster/runtime/internal';
import { Misuse } from './misuse.js';
import { Names } from './names.js';

interface Exposure {
  readonly name: string;
  readonly signature: Type;
}

/** Loaded code as a client sees it: with IDs, the text that it came from, and functions exposed at run time. */
export class ClientCode extends LoadedCode {
  readonly names: Names = new Names();
  /** The text of each bundle, from which a boot image is made. */
  readonly sources: Source[] = [];
  /** A name for each named type, even if that name has since been defined again. */
  readonly typeKeys = new Map<Type, string>();
  private readonly exposures = new Map<number, Exposure>();
  private readonly spareExposures: Exposure[] = [];
  private hailCount = 0;

  override freshKey(): string {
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

  override install(module: Module, ids: ReadonlyMap<number, string> = new Map()): void {
    const { names } = this;
    if (module.savedIds.size > 0 && !names.isUnused)
      throw new CompileError('a boot image must be the first thing that a VM loads');
    for (const id of module.savedIds.values()) names.reserve(id);
    const { keys } = this.link(module);
    for (const [key, id] of module.savedIds) names.add(key, id);
    for (const [id, key] of ids) names.add(key, id);
    names.addAll(keys);
    for (const [key, type] of module.typeNames) this.typeKeys.set(type, key);
    this.vm.adopt(module);
  }

  /** What a fresh frame for a `funcref` holds. */
  stackFunction(funcref: number): StackFunction {
    const symbol = this.versionAt(funcref)?.symbol;
    if (!symbol) throw new Misuse('bad-argument', `the function is ${funcref === 0 ? 'null' : 'an import'}`);
    return { entry: this.addressOf(symbol), signature: symbol.signature, convention: symbol.convention };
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

  private addExposure(signature: Type): Exposure {
    const { compiler, machine } = this.options;
    const { scope } = this.vm.module;
    const module = compiler.createModule(machine, scope);
    const symbol = addCallback(module, `exposed${this.freshKey()}`, signature);
    this.vm.program.add(module);
    scope.symbols.set(symbol.name, symbol);
    return { name: symbol.name, signature };
  }
}
