import { type CallingConvention, type Reg, type RegisterClass, RegisterFile } from '@muster/codegen';
import { type Module, type Type, Types } from '@muster/core-ir';

const NAMES = `zero ra sp gp tp t0 t1 t2 s0 s1 a0 a1 a2 a3 a4 a5 a6 a7
  s2 s3 s4 s5 s6 s7 s8 s9 s10 s11 t3 t4 t5 t6`.split(/\s+/);

export const REGISTERS: RegisterFile = new RegisterFile();

/** `zero` holds nothing that could be lost, so it covers no unit. */
const X: readonly Reg[] = NAMES.map((name, n) =>
  REGISTERS.add({ name, bank: 0, units: name === 'zero' ? 0 : 1 << n, encoding: n, dwarf: n }),
);

export const [ZERO, RA, SP, , , T0, T1, T2, FP]: readonly Reg[] = X;
export const ARGUMENTS: readonly Reg[] = X.slice(10, 18);
/** Never allocated, so frames and sequences can always use it. */
export const SCRATCH: Reg = X[31];
const SAVED: readonly Reg[] = [...X.slice(8, 10), ...X.slice(18, 28)];

export const INTEGER: RegisterClass = {
  name: 'integer',
  registers: [...ARGUMENTS, T0, T1, T2, ...X.slice(28, 31), ...SAVED],
  bytes: 4,
};

const inRegisters = (integer: readonly Reg[]): CallingConvention['arguments'] => ({
  integer,
  float: [],
  double: [],
});

/** Floats travel as their bits. Only a variadic call starts a 64-bit value at an even register. */
function travellingType({ types, layout }: Module, type: Type, isVariadic: boolean): Type {
  if (layout.size(type) === 8 && !isVariadic) return types.array(Types.i32, 2);
  return types.isFloat(type) ? types.int(types.bits(type)) : type;
}

/** ILP32. `ra` counts as callee-saved and a call writes it, so it is saved exactly where it would be lost. */
export const C_CONVENTION: CallingConvention = {
  arguments: inRegisters(ARGUMENTS),
  results: inRegisters(ARGUMENTS.slice(0, 2)),
  calleeSaved: [RA, ...SAVED],
  tailCallRegister: T1,
  calleePops: 'nothing',
  extendsResults: true,
  grouping: 'block',
  maxStackAlign: 16,
  coerce: (module, type, { isVariadic }) => travellingType(module, type, isVariadic),
};

export const MANAGED_CONVENTION: CallingConvention = {
  arguments: inRegisters(ARGUMENTS),
  results: inRegisters(ARGUMENTS),
  calleeSaved: [RA],
  tailCallRegister: T1,
  calleePops: 'everything',
  grouping: 'apart',
  maxStackAlign: 16,
};
