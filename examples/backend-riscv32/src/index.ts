import { compileModule, type Reg } from '@muster/codegen';
import {
  API_VERSION,
  type Machine,
  type Plugin,
  type RuntimeRegister,
  TARGET,
  type Target,
} from '@muster/core-ir';
import type { ElfDescriptor, UnicornDescriptor, UnicornRegister } from '@muster/platform';
import { NOP, RV32IM, STACK_ALIGN } from './instruction-set.js';
import { ROWS, WFI } from './instructions.js';
import { FP, INTEGER, RA, REGISTERS, SP } from './registers.js';
import { ABSOLUTE, RELATIVE } from './relocations.js';

const EM_RISCV = 243;
/** From Unicorn's `unicorn.h` and `riscv.h`. */
const Unicorn = { arch: 8, mode32: 4, sifiveE31: 2, x0: 1, pc: 190 } as const;

const bytesOf = (word: number): number[] => [0, 8, 16, 24].map((shift) => (word >>> shift) & 0xff);

function numbered(reg: Reg): RuntimeRegister & UnicornRegister {
  const { dwarf, encoding } = REGISTERS.get(reg);
  return { dwarf, unicorn: Unicorn.x0 + encoding };
}

const OBJECT: ElfDescriptor = {
  elfMachine: EM_RISCV,
  elfFlags: 0,
  explicitAddends: true,
  codeAddressBias: 0,
  codePadding: bytesOf(NOP),
  pointerRelocation: ABSOLUTE,
  relativeRelocation: RELATIVE,
  attributeSections: [],
  unwindSection: '.debug_frame',
  dwarf: { stackPointer: numbered(SP).dwarf, returnAddress: numbered(RA).dwarf },
  assembly: { header: ['.attribute arch, "rv32im"', '.option norelax'], functionPrefix: [], typeSigil: '@' },
};

const RUNTIME: UnicornDescriptor = {
  unicorn: { arch: Unicorn.arch, mode: Unicorn.mode32, cpuModel: Unicorn.sifiveE31, setup: [] },
  stopInstruction: Uint8Array.from(bytesOf(ROWS.bits(WFI))),
  programCounter: { unicorn: Unicorn.pc },
  stackPointer: numbered(SP),
  framePointer: numbered(FP),
  linkRegister: numbered(RA),
  stackAlignment: STACK_ALIGN,
  vaList: { kind: 'pointer', maxAlign: 8 },
};

const MACHINE: Machine = {
  target: 'riscv32',
  cpu: 'rv32im',
  layout: { pointerBytes: 4, maxScalarAlign: 8, maxVectorAlign: 16 },
  costs: {
    integerRegisters: INTEGER.registers.length,
    indexScales: [],
    indexWithOffset: false,
    postIncrement: false,
    inOrder: true,
  },
  object: OBJECT,
  runtime: RUNTIME,
  compile: (module, context) => compileModule(module, RV32IM, context),
};

const RISCV32: Target = {
  name: MACHINE.target,
  cpus: [MACHINE.cpu],
  triple: /^riscv32-/,
  cpuFor: () => MACHINE.cpu,
  configure: () => MACHINE,
};

export default function backendRiscv32(): Plugin {
  return {
    name: 'backend-riscv32',
    apiVersion: API_VERSION,
    register: (registry) => registry.add(TARGET, RISCV32),
  };
}
