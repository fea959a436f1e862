/** Serves the client API to C. Each function of the three tables is made from its row, and calls the TypeScript method. */
import { CompileError } from '@muster/core-ir';
import { GuestFault } from '@muster/runtime';
import { type Koffi, koffiProblem, loadKoffi } from '@muster/runtime/internal';
import { MuIRBuilder } from '../builder/ir-builder.js';
import { Endpoint } from '../calls/endpoint.js';
import { type MuRefValue, type MuStackRefValue, MuValue } from '../calls/mu-value.js';
import { argumentsFor, callMethod, type RawReader } from '../calls/raw-calls.js';
import type { Client } from '../state/client.js';
import { Misuse, MuError } from '../state/misuse.js';
import { type ApiMethod, type ApiOwner, apiMethods, FLAG_SETS } from '../tables/index.js';
import { MuCtx, type MuTrapHandler, type MuTrapResult } from '../typescript/context.js';
import type { MuVM } from '../typescript/mu-vm.js';
import { type Callback, gatesFor } from './gates.js';
import { OWNERS, TYPEDEFS } from './header.js';
import { Tables } from './tables.js';

/** Every pointer crosses as a number, so that koffi neither copies nor frees anything. */
const POINTER = 'uintptr_t';
const WORD = 8;

/** The words that a C trap handler fills in, in the order of its parameters. */
const Answer = {
  RESULT: 0,
  STACK: 1,
  VALUES: 2,
  COUNT: 3,
  FREER: 4,
  FREER_DATA: 5,
  EXCEPTION: 6,
  SIZE: 7,
} as const;

/** The methods after which their receiver is gone, even if they fail. */
const CLOSING: Readonly<Record<ApiOwner, readonly string[]>> = {
  MuVM: [],
  MuCtx: ['close_context'],
  MuIRBuilder: ['load', 'abort'],
};

function machineType(type: string): string {
  const meaning = Object.entries(TYPEDEFS).find(([, names]) => names.includes(type))?.[0] ?? type;
  return meaning.endsWith('*') || meaning.startsWith('Mu') ? POINTER : meaning;
}

class Binding implements RawReader {
  private readonly koffi: Koffi = loadKoffi();
  private readonly tables: Readonly<Record<ApiOwner, Tables<object>>>;
  private readonly handles = new Map<number, MuValue>();
  private readonly handlesOfContext = new Map<number, Set<number>>();
  private readonly strings = new Map<string, bigint>();
  private readonly errorFlag: bigint = this.allocate(WORD);
  /** A trap handler may call `execute`, so each depth has its own. */
  private readonly spareAnswers: bigint[] = [];
  private readonly handlerType = this.koffi.proto('void', [
    POINTER,
    POINTER,
    POINTER,
    'uint32_t',
    ...new Array(Answer.SIZE + 1).fill(POINTER),
  ]);
  private readonly freerType = this.koffi.proto('void', [POINTER, POINTER]);
  private lastHandle = 0;

  constructor(
    client: Client,
    private readonly report: (message: string) => void,
  ) {
    const tablesOf = (owner: ApiOwner): Tables<object> =>
      new Tables(
        owner,
        gatesFor(
          client,
          apiMethods(owner).map((method) => this.register(method)),
        ),
      );
    this.tables = Object.fromEntries(OWNERS.map((owner) => [owner, tablesOf(owner)])) as Binding['tables'];
  }

  expose(vm: MuVM): number {
    return this.tables.MuVM.open(vm);
  }

  elementsAt(address: unknown, type: string, length: number): ArrayLike<unknown> {
    const { koffi } = this;
    if (type === 'char') return new Uint8Array(koffi.view(BigInt(address as number), length));
    return Array.from(koffi.decode(BigInt(address as number), machineType(type), length));
  }

  stringAt(address: unknown): string {
    return this.koffi.decode(BigInt(address as number), 'char', -1);
  }

  special(type: string, raw: unknown): unknown {
    return type.endsWith('Value') ? this.handleOf(raw) : undefined;
  }

  private register(method: ApiMethod): Callback {
    const { koffi } = this;
    const own = method.params.map(({ type, mode }) =>
      mode === 'array' || mode === 'out' ? POINTER : machineType(type),
    );
    const [params, result] = [[POINTER, ...own], machineType(method.result)];
    const serve = (self: number, ...raw: unknown[]): unknown => this.serve(method, self, raw);
    return { address: koffi.register(serve, koffi.pointer(koffi.proto(result, params))), params, result };
  }

  /** An error cannot cross C frames. It is reported, the flag is set, and the method gives zero. */
  private serve(method: ApiMethod, self: number, raw: readonly unknown[]): unknown {
    try {
      return this.perform(method, self, raw);
    } catch (error) {
      this.koffi.encode(this.errorFlag, 'int', 1);
      this.report(`${method.owner}.${method.name}:${describe(method, error)}`);
      return 0;
    } finally {
      if (CLOSING[method.owner].includes(method.name)) this.close(method.owner, self);
    }
  }

  private perform(method: ApiMethod, self: number, raw: readonly unknown[]): unknown {
    const receiver = this.tables[method.owner].find(self);
    const args =
      method.name === 'set_trap_handler' ? [this.trapHandler(raw)] : argumentsFor(method, raw, this);
    const result = callMethod(receiver, method, args);
    if (method.name === 'delete_value') this.forget(self, Number(raw[0]));
    if (method.params.at(-1)?.mode !== 'out') return this.encode(self, result);
    const place = BigInt(raw.at(-1) as number);
    if (Array.isArray(result)) {
      for (const [index, value] of result.entries())
        this.koffi.encode(place, index * WORD, POINTER, this.encode(self, value));
      return 0;
    }
    const { value, succeeded } = result as ReturnType<MuCtx['cmpxchg']>;
    if (place !== 0n) this.koffi.encode(place, 'int', Number(succeeded));
    return this.encode(self, value);
  }

  private encode(context: number, result: unknown): unknown {
    if (result instanceof MuValue) return this.hold(context, result);
    if (result instanceof MuCtx) return this.tables.MuCtx.open(result);
    if (result instanceof MuIRBuilder) return this.tables.MuIRBuilder.open(result);
    if (result instanceof Int32Array) return this.errorFlag;
    if (typeof result === 'string') return this.string(result);
    return typeof result === 'bigint' ? result : Number(result ?? 0);
  }

  private hold(context: number, value: MuValue): number {
    this.handles.set(++this.lastHandle, value);
    this.handlesOfContext.set(
      context,
      (this.handlesOfContext.get(context) ?? new Set<number>()).add(this.lastHandle),
    );
    return this.lastHandle;
  }

  private handleOf<Handle extends MuValue>(raw: unknown): Handle {
    const handle = this.handles.get(Number(raw));
    if (handle) return handle as Handle;
    throw new Misuse('bad-handle', `the handle is ${raw ? 'deleted, or its context is closed' : 'null'}`);
  }

  private forget(context: number, handle: number): void {
    this.handles.delete(handle);
    this.handlesOfContext.get(context)?.delete(handle);
  }

  private close(owner: ApiOwner, self: number): void {
    for (const handle of this.handlesOfContext.get(self) ?? []) this.handles.delete(handle);
    this.handlesOfContext.delete(self);
    this.tables[owner].close(self);
  }

  private allocate(bytes: number): bigint {
    return this.koffi.address(this.koffi.alloc('uint8_t', bytes));
  }

  /** A name stays where it is for as long as the process runs. */
  private string(text: string): bigint {
    const known = this.strings.get(text);
    if (known) return known;
    const bytes = Buffer.from(`${text}\0`);
    const address = this.allocate(bytes.length);
    new Uint8Array(this.koffi.view(address, bytes.length)).set(bytes);
    this.strings.set(text, address);
    return address;
  }

  private trapHandler([address, userdata]: readonly unknown[]): MuTrapHandler | null {
    if (!address) return null;
    const { koffi, spareAnswers } = this;
    const handler = koffi.decode(BigInt(address as number), this.handlerType);
    return (context, thread, stack, watchpoint) => {
      const self = this.tables.MuCtx.open(context);
      const place = spareAnswers.pop() ?? this.allocate(Answer.SIZE * WORD);
      const answer = new BigUint64Array(koffi.view(place, Answer.SIZE * WORD)).fill(0n);
      const places = Array.from(answer, (_, index) => place + BigInt(index * WORD));
      try {
        handler(self, this.hold(self, thread), this.hold(self, stack), watchpoint, ...places, userdata);
        return this.trapResult(answer);
      } finally {
        spareAnswers.push(place);
        this.close('MuCtx', self);
      }
    };
  }

  private trapResult(answer: BigUint64Array): MuTrapResult {
    const result = FLAG_SETS.MuTrapHandlerResult.byNumber.get(Number(answer[Answer.RESULT]));
    if (result === undefined)
      throw new Misuse('bad-argument', 'the trap handler gave no MuTrapHandlerResult');
    if (result === 'THREAD_EXIT') return 'exit';
    const stack: MuStackRefValue = this.handleOf(answer[Answer.STACK]);
    if (result === 'REBIND_THROW_EXC')
      return { stack, exception: this.handleOf<MuRefValue>(answer[Answer.EXCEPTION]) };
    const [list, count, freer] = [Answer.VALUES, Answer.COUNT, Answer.FREER].map((index) => answer[index]);
    const raw = list && count ? this.elementsAt(list, 'MuValue', Number(count)) : [];
    if (freer) this.koffi.decode(freer, this.freerType)(list, answer[Answer.FREER_DATA]);
    return { stack, values: Array.from(raw, (handle) => this.handleOf(handle)) };
  }
}

function describe({ owner, camelName }: ApiMethod, error: unknown): string {
  if (error instanceof GuestFault) return ` ${error.report()}`;
  const own = `${owner}.${camelName}`;
  if (error instanceof MuError && error.method === own) return error.message.slice(own.length + 1);
  return ` ${(error as Error).message}`;
}

/** Calls `int mu_main(MuVM *)` in a shared library, and gives its result. `report` is told of each error. */
export function hostClient(vm: MuVM, path: string, report: (message: string) => void): number {
  const problem = koffiProblem();
  if (problem !== undefined) throw new CompileError(problem);
  let main: (vm: number) => number;
  try {
    // Its symbols are made global, so that extern constants can name them.
    main = loadKoffi().load(path, { global: true }).func('mu_main', 'int', [POINTER]);
  } catch (error) {
    throw new CompileError(`cannot host ${path}: ${(error as Error).message}`);
  }
  return main(new Binding(Endpoint.clientOf(vm), report).expose(vm));
}
