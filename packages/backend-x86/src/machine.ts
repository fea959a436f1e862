import {
  compileModule,
  type InstructionSet,
  type NamedProcessor,
  nativeLoweringOf,
  Processors,
} from '@muster/codegen';
import {
  CompileError,
  type DataLayout,
  type FunctionSymbol,
  featuresOf,
  type Machine,
  type Module,
  type ObjectCode,
  type ObjectDescriptor,
  type PassContext,
  type RuntimeDescriptor,
  type Services,
  type TargetCosts,
} from '@muster/core-ir';
import { linuxSupport } from './abi/linux.js';
import { relocationsOf } from './encoding/relocations.js';
import { type Feature, X86_INTRINSICS } from './extension.js';
import { hostHas } from './host-cpu.js';
import { instructionSetOf } from './instruction-set.js';
import { type Table, tableOf } from './instructions/table.js';
import { type Mode, modeOf } from './mode.js';
import { CLEAR_UPPER_HALVES } from './passes/clear-upper-halves.js';
import { FINISH } from './passes/finish.js';
import { PEEPHOLES } from './passes/peepholes.js';
import { checkProcessor, featuresUpTo, passedVectorBits, passesWider, usableFeatures } from './processors.js';
import { RBP, RSP, registersOf } from './registers.js';
import { isAvailable } from './rules/intrinsics.js';
import { vectorCosts } from './vectors/costs.js';

const EM_386 = 3;
const EM_X86_64 = 62;
/** C aligns a vector to its size, and none is larger. */
const MAX_VECTOR_ALIGN = 2 ** 19;
const INT3 = 0xcc;
const HLT = 0xf4;

/** From `unicorn/x86.h`, and for the signal context from `sys/ucontext.h`. */
const UNICORN = { arch: 4, icelakeServer: 26 };
const UNICORN_64 = { mode: 8, pc: 41, sp: 44, bp: 36 };
const UNICORN_32 = { mode: 4, pc: 26, sp: 30, bp: 20 };
const SIGNAL_CONTEXT = { pc: 168, sp: 160, bp: 120 };

function runtimeDescriptor(mode: Mode, cpu: string): RuntimeDescriptor {
  const { is64, features } = mode;
  const { file } = registersOf(mode);
  const numbers = is64 ? UNICORN_64 : UNICORN_32;
  const native = (name: keyof typeof SIGNAL_CONTEXT): number | undefined =>
    is64 ? SIGNAL_CONTEXT[name] : undefined;
  return {
    hostArch: is64 ? 'x64' : undefined,
    get notNative() {
      const missing = [...features].filter((feature) => !hostHas(feature));
      if (missing.length === 0) return undefined;
      return `this processor cannot run ${cpu} code, since it has no ${missing.join(', ')}; use --cpu native`;
    },
    notEmulated:
      features.has('bmi2') || features.has('pku')
        ? `Unicorn runs some instructions of ${cpu} wrongly; use --cpu x86-64-v2`
        : undefined,
    unicorn: { arch: UNICORN.arch, mode: numbers.mode, cpuModel: UNICORN.icelakeServer, setup: [] },
    stopInstruction: Uint8Array.of(HLT),
    programCounter: { unicorn: numbers.pc, signalContext: native('pc') },
    stackPointer: { dwarf: file.get(RSP).dwarf, unicorn: numbers.sp, signalContext: native('sp') },
    framePointer: { dwarf: file.get(RBP).dwarf, unicorn: numbers.bp, signalContext: native('bp') },
    stackAlignment: 16,
    vaList: is64 ? { kind: 'register-save' } : { kind: 'pointer', maxAlign: 4 },
  };
}

function objectDescriptor(mode: Mode, table: () => Table): ObjectDescriptor {
  const { file, returnAddress } = registersOf(mode);
  return {
    elfMachine: mode.is64 ? EM_X86_64 : EM_386,
    elfFlags: 0,
    explicitAddends: mode.is64,
    codeAddressBias: 0,
    codePadding: [INT3],
    pointerRelocation: relocationsOf(mode).pointer,
    offsetRelocation: relocationsOf(mode).offset,
    relativeRelocation: relocationsOf(mode).relative,
    attributeSections: [],
    unwindSection: '.eh_frame',
    dwarf: { stackPointer: file.get(RSP).dwarf, returnAddress },
    assembly: { header: [], functionPrefix: [], typeSigil: '@' },
    get linux() {
      return linuxSupport(table());
    },
  };
}

/** Tables and rules are made when the first module is compiled. */
export class X86Machine implements Machine {
  readonly layout: DataLayout;
  readonly costs: TargetCosts;
  readonly object: ObjectDescriptor;
  readonly runtime: RuntimeDescriptor;
  readonly passes = [PEEPHOLES, CLEAR_UPPER_HALVES, FINISH];
  private readonly instructionSets = new Map<string, InstructionSet>();
  /** With every row that the machine's objects have needed so far. */
  readonly tables: Table[] = [];

  constructor(
    readonly target: string,
    private readonly mode: Mode,
    readonly cpu: string,
    /** By the user, so that it takes the place of what the source names. */
    private readonly isChosen: boolean,
  ) {
    this.layout = {
      pointerBytes: mode.wordBytes,
      maxScalarAlign: mode.is64 ? 16 : 4,
      maxVectorAlign: MAX_VECTOR_ALIGN,
    };
    const integerRegisters = registersOf(mode).integer.registers.length;
    this.costs = {
      integerRegisters,
      indexScales: [1, 2, 4, 8],
      indexWithOffset: true,
      postIncrement: false,
      inOrder: false,
      vectors: vectorCosts(mode),
    };
    this.object = objectDescriptor(mode, () => tableOf(mode));
    this.runtime = runtimeDescriptor(mode, cpu);
  }

  compile(module: Module, context: PassContext): ObjectCode {
    if (!this.mode.is64 && context.options.positionIndependent)
      throw new CompileError('position-independent code was asked for, but i386 has none');
    const { destination = 'object', positionIndependent = module.positionIndependent } = context.options;
    if (!this.mode.is64 && positionIndependent && destination === 'object') {
      context.diagnostics.warning(0, 'i386 code is not position-independent', {
        hint: 'link it with -no-pie',
      });
    }
    const { services } = context;
    const processors = new Processors<Mode>(module, context);
    for (const processor of processors.named)
      checkProcessor(processor, this.mode.is64, this.isChosen || destination === 'memory');
    context.diagnostics.throwIfErrors();
    if (destination === 'memory')
      return compileModule(module, this.instructionSet(this.engineMode(), services), context);
    // The chosen CPU stands for what all the functions have in common.
    const lists = processors.named.map(usableFeatures);
    const isReplaced = (feature: Feature): boolean =>
      this.isChosen && lists.every((list) => list.includes(feature));
    const modeUpTo =
      (bits: number) =>
      (processor: NamedProcessor): Mode => {
        const own = usableFeatures(processor).every(isReplaced) ? [] : featuresUpTo(processor, bits);
        return this.outputMode(own, passedVectorBits(processor));
      };
    processors.resolve(modeUpTo(Number.POSITIVE_INFINITY));
    const modes = processors.resolve(modeUpTo(this.sharedVectorBits(module, processors)));
    const usual = this.outputMode([], 0);
    const sets = new Map([usual, ...modes].map((mode) => [mode, this.instructionSet(mode, services)]));
    return compileModule(
      module,
      (owner) => sets.get(processors.of(owner) ?? usual) as InstructionSet,
      context,
    );
  }

  /**
   * A function may cut a vector into pieces where its source expects one register: it has AVX but not AVX2, or it names
   * no processor. Then all must cut as it does, since they may call each other.
   */
  private sharedVectorBits(module: Module, processors: Processors<Mode>): number {
    let bits = Number.POSITIVE_INFINITY;
    for (const body of processors.named.length > 0 ? module.bodies() : []) {
      const own = processors.of(body.owner);
      const { vectorBits } = own ?? this.mode;
      if (own?.passedVectorBits !== vectorBits && passesWider(body, vectorBits))
        bits = Math.min(bits, vectorBits);
    }
    return bits;
  }

  costsOf({ attributes }: FunctionSymbol): TargetCosts {
    if (this.isChosen || this.mode.features.size > 0 || (attributes.cpu ?? attributes.features) === undefined)
      return this.costs;
    const features = usableFeatures({ cpu: attributes.cpu, features: featuresOf(attributes) });
    return { ...this.costs, vectors: vectorCosts(modeOf(this.mode.wordBits, features)) };
  }

  nativeLowering(intrinsic: string, services: Services): string | undefined {
    const row = services
      .all(X86_INTRINSICS)
      .flat()
      .find(({ name }) => name === intrinsic);
    if (row) return isAvailable(this.mode, row) ? `as ${row.mnemonic}` : undefined;
    return nativeLoweringOf(this.instructionSet(this.mode, services), intrinsic);
  }

  /** An engine's processor runs every function. Unicorn 2.0 refuses `popcnt`, and the code may be run there. */
  private engineMode(): Mode {
    const mayBeEmulated = this.runtime.notEmulated === undefined;
    return modeOf(
      this.mode.wordBits,
      [...this.mode.features].filter((feature) => feature !== 'popcnt' || !mayBeEmulated),
    );
  }

  /** Nothing can stand in for protection keys, so a program that is shipped has their instructions on any CPU. */
  private outputMode(more: readonly Feature[], passedBits: number): Mode {
    return modeOf(this.mode.wordBits, [...this.mode.features, ...more, 'pku'], passedBits);
  }

  private instructionSet(mode: Mode, services: Services): InstructionSet {
    const key = `${[...mode.features].sort()} ${mode.passedVectorBits}`;
    const known = this.instructionSets.get(key);
    if (known) return known;
    const table = tableOf(mode);
    const isa = instructionSetOf(table, services.all(X86_INTRINSICS).flat());
    this.tables.push(table);
    this.instructionSets.set(key, isa);
    return isa;
  }
}
