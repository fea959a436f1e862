import { compileModule, nativeLoweringOf } from '@muster/codegen';
import {
  CompileError,
  type Machine,
  type ObjectDescriptor,
  type RuntimeDescriptor,
  type Target,
  type TargetOptions,
} from '@muster/core-ir';
import { attributeSection, buildAttributes } from './attributes.js';
import { CPUS, type Cpu } from './cpus.js';
import { instructionSetFor } from './instruction-set.js';
import { FP, LR, numberOf, SP } from './registers.js';
import { ABS32, REL32 } from './relocations.js';

const EM_ARM = 40;
const EABI_VERSION_5 = 0x05000000;
const SHT_ARM_ATTRIBUTES = 0x70000003;
const NOP_BYTES = [0x00, 0xbf];
const WFI_BYTES = [0x30, 0xbf];

/** From Unicorn's `arm.h`. */
const Unicorn = { arch: 1, thumbMode: 16, fpexc: 4, lr: 10, pc: 11, sp: 12, r11: 77, cpacr: 111 } as const;

/** An A-profile processor starts with its floating-point unit both forbidden and switched off. */
const ENABLE_FLOAT_UNIT = [
  { register: Unicorn.cpacr, value: 0xf << 20 },
  { register: Unicorn.fpexc, value: 1 << 30 },
];

function objectDescriptor(cpu: Cpu, isHardFloat: boolean): ObjectDescriptor {
  const attributes = buildAttributes(cpu, isHardFloat).map(
    ([tag, value]) => `.eabi_attribute ${tag}, ${value}`,
  );
  return {
    elfMachine: EM_ARM,
    elfFlags: EABI_VERSION_5,
    explicitAddends: false,
    codeAddressBias: 1,
    codePadding: NOP_BYTES,
    pointerRelocation: ABS32,
    relativeRelocation: REL32,
    mappingSymbols: { code: '$t', data: '$d' },
    attributeSections: [
      { name: '.ARM.attributes', elfType: SHT_ARM_ATTRIBUTES, bytes: attributeSection(cpu, isHardFloat) },
    ],
    unwindSection: '.debug_frame',
    dwarf: { stackPointer: numberOf(SP), returnAddress: numberOf(LR) },
    assembly: {
      header: [
        '.syntax unified',
        `.cpu ${cpu.name}`,
        `.fpu ${cpu.floatUnit?.name ?? 'softvfp'}`,
        ...attributes,
        '.thumb',
      ],
      functionPrefix: ['.thumb_func'],
      typeSigil: '%',
    },
  };
}

function runtimeDescriptor(cpu: Cpu): RuntimeDescriptor {
  return {
    unicorn: {
      arch: Unicorn.arch,
      mode: Unicorn.thumbMode,
      cpuModel: cpu.unicornModel,
      setup: cpu.profile === 'A' ? ENABLE_FLOAT_UNIT : [],
    },
    stopInstruction: Uint8Array.from(WFI_BYTES),
    programCounter: { unicorn: Unicorn.pc },
    stackPointer: { dwarf: numberOf(SP), unicorn: Unicorn.sp },
    framePointer: { dwarf: numberOf(FP), unicorn: Unicorn.r11 },
    linkRegister: { dwarf: numberOf(LR), unicorn: Unicorn.lr },
    stackAlignment: 8,
    vaList: { kind: 'pointer', maxAlign: 8 },
  };
}

function configure(options: TargetOptions): Machine {
  const cpu = CPUS.find(({ name }) => name === options.cpu) ?? CPUS[0];
  const isHardFloat = (options.floatAbi ?? (cpu.floatUnit ? 'hard' : 'soft')) === 'hard';
  if (isHardFloat && !cpu.floatUnit) {
    throw new CompileError(
      `${cpu.name} has no floating-point registers to pass arguments in`,
      'use the soft-float convention',
    );
  }
  const isa = instructionSetFor(cpu, isHardFloat);
  return {
    target: THUMB2.name,
    cpu: cpu.name,
    layout: { pointerBytes: 4, maxScalarAlign: 8, maxVectorAlign: 8 },
    costs: {
      integerRegisters: 14,
      indexScales: [1, 2, 4, 8],
      indexWithOffset: false,
      postIncrement: true,
      inOrder: true,
    },
    object: objectDescriptor(cpu, isHardFloat),
    runtime: runtimeDescriptor(cpu),
    passes: isa.passes,
    nativeLowering: (intrinsic) => nativeLoweringOf(isa, intrinsic),
    compile(module, context) {
      if (context.options.positionIndependent)
        throw new CompileError('position-independent code was asked for, but thumb2 has none');
      const { destination = 'object', positionIndependent = module.positionIndependent } = context.options;
      if (positionIndependent && destination === 'object') {
        context.diagnostics.warning(0, 'thumb2 code is not position-independent: link it at a fixed address');
      }
      return compileModule(module, isa, context);
    },
  };
}

export const THUMB2: Target = {
  name: 'thumb2',
  cpus: CPUS.map(({ name }) => name),
  triple: /^(thumb|arm)v7(a|m|em)?-/,
  cpuFor: () => CPUS[0].name,
  configure,
};
