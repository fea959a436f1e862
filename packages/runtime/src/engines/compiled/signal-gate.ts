/**
 * The way into native guest code, and the way out of it after a fault. Both are C functions written in IR.
 * `enter` switches stacks. The signal handler looks at the interrupted stack pointer: if that is in guest
 * memory, it notes the registers and makes the signal return to the host's stack; any other signal goes to
 * the handler that was there before, such as Node's own for WebAssembly.
 */
import {
  type Body,
  type Compiler,
  Emitter,
  ENTRY,
  type Machine,
  type Module,
  type ModuleSymbol,
  Op,
  StackField,
  Types,
  type Value,
} from '@muster/core-ir';
import { type Backing, GuestMemory } from '../../memory/guest-memory.js';
import { loadKoffi } from './koffi.js';
import { libc } from './libc.js';
import { Loader } from './loader.js';
import { mappedBacking } from './mapped-backing.js';
import type { Crash } from './processor.js';

/** Linux's numbers. */
export const TIMER_SIGNAL = 26;
const CAUSES: ReadonlyMap<number, Crash['cause']> = new Map([
  [4, 'instruction'],
  [5, 'instruction'],
  [7, 'access'],
  [8, 'division'],
  [11, 'access'],
  [TIMER_SIGNAL, 'timeout'],
]);
const SIGNAL_COUNT = 32;
const SA_SIGINFO_ONSTACK_RESTART = 0x1800_0004n;
const SIG_IGN = 1;

/** glibc's `struct sigaction` in words, and the offset of `si_addr`. */
const Action = { HANDLER: 0, FLAGS: 17, COUNT: 19 } as const;
const FAULT_ADDRESS_OFFSET = 16;

const WORD = 8;
const GATE_MEMORY_BYTES = 2 ** 20;
const SIGNAL_STACK_BYTES = 2 ** 18;

/** The words that the gate shares with JavaScript. The earlier handler of each signal comes last. */
const Shared = {
  START: 0,
  SIZE: 1,
  HOST: 2,
  RESET: 3,
  SIGNAL: 4,
  ADDRESS: 5,
  PC: 6,
  SP: 7,
  FP: 8,
  EARLIER: 9,
} as const;

function defineEnter(module: Module): void {
  const signature = module.types.signature([Types.ptr, Types.ptr], []);
  const body = module.define(module.addFunction('enter', signature, 'c'));
  const emit = new Emitter(body);
  emit.variadic(Op.SWITCHSTACK, [], body.params(ENTRY));
  emit.ret();
}

/** With no earlier handler, a fault gets its default action back, and so kills the process when it recurs. */
function emitPassingOn(emit: Emitter, shared: Value): void {
  const { body } = emit;
  const [signal] = body.params(ENTRY);
  const [chain, unhandled, reset, done] = Array.from({ length: 4 }, () => body.addBlock());
  const slot = emit.withConstant(Op.MUL, emit.resize(signal, Types.i64), WORD);
  const earlier = emit.load(Types.ptr, emit.ptrAdd(emit.offset(shared, Shared.EARLIER * WORD), slot));
  emit.branch(emit.compare(Op.UGT, earlier, emit.like(earlier, SIG_IGN)), chain, unhandled);
  emit.atEnd(chain).callValue(Op.CCALL, body.owner.signature, earlier, body.params(ENTRY));
  emit.jump(done);
  emit.atEnd(unhandled).branch(emit.compare(Op.EQ, signal, emit.like(signal, TIMER_SIGNAL)), done, reset);
  const setAction = emit.atEnd(reset).load(Types.ptr, emit.offset(shared, Shared.RESET * WORD));
  emit.callValue(Op.CCALL, body.types.signature([Types.i32, Types.ptr], []), setAction, [signal, earlier]);
  emit.jump(done);
  emit.atEnd(done).ret();
}

function defineHandler(body: Body, sharedSymbol: ModuleSymbol, { runtime }: Machine): void {
  const emit = new Emitter(body);
  const [signal, info, context] = body.params(ENTRY);
  const shared = body.address(sharedSymbol);
  const field = (index: number): Value => emit.offset(shared, index * WORD);
  const register = ({ signalContext = 0 }: { signalContext?: number }): Value =>
    emit.offset(context, signalContext);
  const load = (address: Value): Value => emit.load(Types.i64, address);
  const [ours, foreign] = [body.addBlock(), body.addBlock()];
  const sp = load(register(runtime.stackPointer));
  emit.branch(
    emit.compare(Op.ULT, emit.sub(sp, load(field(Shared.START))), load(field(Shared.SIZE))),
    ours,
    foreign,
  );

  emit.atEnd(ours).store(field(Shared.SIGNAL), emit.resize(signal, Types.i64));
  emit.store(field(Shared.ADDRESS), load(emit.offset(info, FAULT_ADDRESS_OFFSET)));
  emit.store(field(Shared.PC), load(register(runtime.programCounter)));
  emit.store(field(Shared.FP), load(register(runtime.framePointer)));
  emit.store(field(Shared.SP), sp);
  const host = emit.load(Types.ptr, field(Shared.HOST));
  emit.store(register(runtime.stackPointer), load(emit.offset(host, StackField.SP * WORD)));
  emit.store(register(runtime.programCounter), load(emit.offset(host, StackField.PC * WORD)));
  emit.ret();
  emitPassingOn(emit.atEnd(foreign), shared);
}

export class SignalGate {
  private readonly memory: GuestMemory;
  private readonly shared: number;
  private readonly signal: Int32Array;
  /** The shared words describe the program that has this host cell. */
  private host = 0;
  private readonly enter: (host: number, target: number) => void;

  constructor(compiler: Compiler, machine: Machine) {
    const koffi = loadKoffi();
    const module = compiler.createModule(machine);
    const shared = module.addData(
      'shared',
      (Shared.EARLIER + SIGNAL_COUNT) * WORD,
      { bytes: new Uint8Array(), addresses: [] },
      { align: WORD },
    );
    const handler = module.addFunction(
      'handler',
      module.types.signature([Types.i32, Types.ptr, Types.ptr], []),
      'c',
    );
    defineEnter(module);
    defineHandler(module.define(handler), shared, machine);
    this.memory = new GuestMemory(mappedBacking(GATE_MEMORY_BYTES), WORD);
    // The gate serves every compiler of the process, so it gets no plugin's optional passes.
    const code = compiler.compile(module, machine, { level: '0', passes: [], destination: 'memory' });
    const { symbols } = new Loader(machine, this.memory, false).load(code);
    this.shared = symbols.get('shared') as number;
    this.signal = this.memory.integers(this.shared + Shared.SIGNAL * WORD, 1);
    this.enter = koffi.decode(
      BigInt(symbols.get('enter') as number),
      koffi.proto('void', ['intptr_t', 'intptr_t']),
    );
    this.set(Shared.RESET, Number(koffi.address(koffi.load(null).symbol('signal'))));
    this.install(symbols.get('handler') as number);
  }

  run(backing: Backing, host: number, target: number): Crash | undefined {
    if (this.host !== host) this.turnTo(backing, host);
    this.enter(host, target);
    return this.signal[0] === 0 ? undefined : this.takeCrash();
  }

  private turnTo({ base, size }: Backing, host: number): void {
    this.set(Shared.START, base);
    this.set(Shared.SIZE, size);
    this.set(Shared.HOST, host);
    this.host = host;
  }

  private takeCrash(): Crash {
    const signal = this.get(Shared.SIGNAL);
    this.set(Shared.SIGNAL, 0);
    const registers = {
      pc: this.get(Shared.PC),
      sp: this.get(Shared.SP),
      fp: this.get(Shared.FP),
      link: undefined,
    };
    return { cause: CAUSES.get(signal) as Crash['cause'], address: this.get(Shared.ADDRESS), registers };
  }

  private install(handler: number): void {
    const { sigaction, sigaltstack } = libc();
    const signalStack = this.memory.reserve(SIGNAL_STACK_BYTES) as number;
    sigaltstack(BigUint64Array.from([signalStack, 0, SIGNAL_STACK_BYTES], BigInt), null);
    for (const signal of CAUSES.keys()) {
      const action = new BigUint64Array(Action.COUNT);
      sigaction(signal, null, action);
      this.set(Shared.EARLIER + signal, Number(action[Action.HANDLER]));
      action.fill(0n);
      action[Action.HANDLER] = BigInt(handler);
      action[Action.FLAGS] = SA_SIGINFO_ONSTACK_RESTART;
      sigaction(signal, action, null);
    }
  }

  private get(field: number): number {
    return this.memory.word(this.shared + field * WORD);
  }

  private set(field: number, value: number): void {
    this.memory.setWord(this.shared + field * WORD, value);
  }
}
