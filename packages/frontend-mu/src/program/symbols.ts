import {
  type DataSymbol,
  type Emitter,
  type FunctionSymbol,
  type Module,
  Op,
  type Type,
  Types,
  type Value,
} from '@muster/core-ir';

/** Before the name of all that the program does not itself define. */
export const PREFIX = 'mu.';
const LENGTH_BYTES = 4;

/** No statement can write an array's length, so a store of a value never changes one. */
export type AccessKind = 'length' | 'value';

function remembered<Key, Made>(known: Map<Key, Made>, key: Key, make: () => Made): Made {
  const made = known.get(key) ?? make();
  known.set(key, made);
  return made;
}

/** What the translation adds to the module besides the program's functions, each when it is first needed. */
export class Symbols {
  private readonly messages = new Map<string, DataSymbol>();
  private readonly variables = new Map<string, DataSymbol>();
  private readonly helpers = new Map<string, FunctionSymbol>();
  private readonly tags = new Map<AccessKind, number>();
  /** Another language's tags would keep its accesses apart from ours, though both may reach one place. */
  private readonly mayTag: boolean;

  constructor(readonly module: Module) {
    this.mayTag = module.aliasTags.length === 1;
  }

  /** Each literal is an array of its own, since the program may write to it. */
  string(text: Uint8Array): DataSymbol {
    const bytes = Buffer.concat([Buffer.alloc(LENGTH_BYTES), text]);
    bytes.writeInt32LE(text.length);
    const options = { linkage: 'private', local: true, align: LENGTH_BYTES } as const;
    return this.module.addData(this.unusedName('string'), bytes.length, { bytes, addresses: [] }, options);
  }

  message(text: string): DataSymbol {
    return remembered(this.messages, text, () =>
      Object.assign(this.string(Buffer.from(text)), { readOnly: true }),
    );
  }

  variable(name: string, size: number): DataSymbol {
    const zero = { bytes: new Uint8Array(0), addresses: [] };
    return remembered(this.variables, name, () =>
      this.module.addData(this.unusedName(name), size, zero, { linkage: 'internal', local: true, align: 8 }),
    );
  }

  helper(name: string, params: readonly Type[], results: readonly Type[]): FunctionSymbol {
    const { module } = this;
    const options = { linkage: 'internal', local: true } as const;
    return remembered(this.helpers, name, () =>
      module.addFunction(this.unusedName(name), module.types.signature(params, results), 'c', options),
    );
  }

  aliasTag(kind: AccessKind): number {
    if (!this.mayTag) return 0;
    return remembered(
      this.tags,
      kind,
      () => this.module.aliasTags.push({ name: PREFIX + kind, parent: 0 }) - 1,
    );
  }

  /** Calls the C library. Another file may have declared the function, with types of its own. */
  callC(emit: Emitter, name: string, args: readonly Value[], results: readonly Type[]): Value {
    const { module } = this;
    const signature = module.types.signature(
      args.map((arg) => emit.body.type(arg)),
      results,
    );
    const callee = module.findLinked(name) ?? module.addFunction(name, signature, 'c');
    const isSame = callee.kind === 'function' && callee.signature === signature;
    return emit.callValue(
      Op.CCALL,
      signature,
      emit.body.address(callee, 0, isSame ? undefined : Types.ptr),
      args,
    );
  }

  private unusedName(name: string): string {
    return this.module.unusedName(PREFIX + name);
  }
}
