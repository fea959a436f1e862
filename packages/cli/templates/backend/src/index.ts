import { compileModule, relativeWord } from '@muster/codegen';
import { API_VERSION, type Machine, type Plugin, TARGET, type Target } from '@muster/core-ir';
import type { ElfDescriptor, UnicornDescriptor } from '@muster/platform';
import { INSTRUCTION_SET } from './instruction-set.js';
import { ABSOLUTE, HALT_BYTES } from './instructions.js';

const MACHINE: Machine = {
  target: 'placeholder',
  cpu: 'generic',
  layout: { pointerBytes: 4, maxScalarAlign: 8, maxVectorAlign: 8 },
  costs: {
    integerRegisters: 13,
    indexScales: [],
    indexWithOffset: false,
    postIncrement: false,
    inOrder: true,
  },
  object: {
    elfMachine: 0,
    elfFlags: 0,
    explicitAddends: true,
    codeAddressBias: 0,
    codePadding: [0],
    pointerRelocation: ABSOLUTE,
    relativeRelocation: relativeWord('R_REL32', 2),
    attributeSections: [],
    unwindSection: '.debug_frame',
    dwarf: { stackPointer: 14, returnAddress: 15 },
    assembly: { header: [], functionPrefix: [], typeSigil: '@' },
  } satisfies ElfDescriptor,
  // To run code, take the architecture, mode, CPU and register numbers from Unicorn's headers, and drop `notEmulated`.
  runtime: {
    notEmulated: 'Unicorn does not know this machine',
    unicorn: { arch: 0, mode: 0, cpuModel: 0, setup: [] },
    stopInstruction: HALT_BYTES,
    programCounter: { unicorn: 0 },
    stackPointer: { dwarf: 14, unicorn: 0 },
    framePointer: { dwarf: 12, unicorn: 0 },
    linkRegister: { dwarf: 15, unicorn: 0 },
    stackAlignment: 8,
    vaList: { kind: 'pointer', maxAlign: 8 },
  } satisfies UnicornDescriptor,
  compile: (module, context) => compileModule(module, INSTRUCTION_SET, context),
};

const THE_TARGET: Target = {
  name: MACHINE.target,
  cpus: [MACHINE.cpu],
  triple: /^placeholder-/,
  cpuFor: () => MACHINE.cpu,
  configure: () => MACHINE,
};

export default function plugin(): Plugin {
  return {
    name: 'placeholder',
    apiVersion: API_VERSION,
    register: (registry) => registry.add(TARGET, THE_TARGET),
  };
}
