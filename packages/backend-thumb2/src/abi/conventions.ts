import type { CallingConvention, Reg, RegisterSequence, ValueRole } from '@muster/codegen';
import { type Module, type Type, Types } from '@muster/core-ir';
import { D, IP, LR, R, S } from '../hardware/registers.js';
import type { Variant } from '../hardware/variants.js';

const MAX_FLOAT_MEMBERS = 4;

function sequence(integer: readonly Reg[], hasFloats: boolean): RegisterSequence {
  return { integer, float: hasFloats ? S.slice(0, 16) : [], double: hasFloats ? D.slice(0, 8) : [] };
}

/** The type that stands for a float or a vector in floating-point registers: two doubles must start at an even one. */
function floatUnitOf({ types, layout }: Module, leaf: Type): Type | undefined {
  if (!types.isVector(leaf)) return types.isFloat(leaf) ? leaf : undefined;
  if (layout.size(leaf) === 8) return types.vector(Types.f64, 1);
  return layout.size(leaf) === 16 ? types.vector(Types.f64, 2) : undefined;
}

/** A homogeneous aggregate has up to four floats of one type, or vectors of one size. Gives it as an array. */
function asHomogeneous(module: Module, aggregate: Type): Type | undefined {
  const { types, layout } = module;
  if (layout.size(aggregate) > MAX_FLOAT_MEMBERS * 16) return undefined;
  const units = types.leaves(aggregate).map((leaf) => floatUnitOf(module, leaf));
  const [first] = units;
  if (first === undefined || units.length > MAX_FLOAT_MEMBERS || units.some((unit) => unit !== first))
    return undefined;
  return types.isVector(first) ? types.array(first, units.length) : aggregate;
}

/** AAPCS, section 6: what does not go in floating-point registers travels as its words in memory would. */
function travellingType(
  module: Module,
  type: Type,
  { isResult }: ValueRole,
  inFloatRegisters: boolean,
): Type | 'memory' {
  const { types, layout } = module;
  if (types.isFloat(type)) return inFloatRegisters ? type : types.int(types.bits(type));
  if (!types.isAggregate(type)) return type;
  const size = layout.size(type);
  const homogeneous = inFloatRegisters ? asHomogeneous(module, type) : undefined;
  if (homogeneous !== undefined) return homogeneous;
  if (isResult && size > (types.isVector(type) ? 16 : 4)) return 'memory';
  const unit = layout.align(type) > 4 ? Types.i64 : Types.i32;
  return types.array(unit, Math.ceil(size / layout.size(unit)));
}

/** Clang writes C's structs as these, so for them LLVM follows the AAPCS. */
function keepsWhole(module: Module, type: Type, { isResult }: ValueRole, inFloatRegisters: boolean): boolean {
  const { types } = module;
  if (types.isVector(type) || (inFloatRegisters && asHomogeneous(module, type) !== undefined)) return true;
  const { kind, element } = types.info(type);
  return !isResult && kind === 'array' && [Types.i32, Types.i64, Types.ptr].includes(element);
}

function isDisputed(module: Module, type: Type, role: ValueRole, variant: Variant): boolean {
  const { types, layout } = module;
  const inFloatRegisters = variant.isHardFloat && !role.isVariadic;
  const leaves = types.leaves(type);
  const vectors = leaves.filter((leaf) => types.isVector(leaf));
  if (!role.signature.memberwise) return types.isVector(type) && layout.size(type) > 16;
  // In core registers, LLVM aligns a double among the results only if it could have computed it in hardware.
  if (vectors.length === 0)
    return role.isResult && !inFloatRegisters && leaves.length > 1 && leaves.includes(Types.f64);
  const isPlain = (vector: Type): boolean =>
    [8, 16].includes(layout.accessSize(vector)) &&
    layout.accessSize(types.lane(vector)) * 8 === (types.bits(types.lane(vector)) || 32);
  return !variant.hasNeon || !vectors.every(isPlain) || !keepsWhole(module, type, role, inFloatRegisters);
}

/**
 * In both conventions `lr` counts as callee-saved, and a call is an instruction that writes it. So it is
 * saved exactly where it would be lost, and is free for the allocator once it has been.
 */
export function cConvention(variant: Variant): CallingConvention {
  const { isHardFloat } = variant;
  const inFloatRegisters = (role: ValueRole): boolean => isHardFloat && !role.isVariadic;
  const registers = sequence(R.slice(0, 4), isHardFloat);
  return {
    arguments: registers,
    results: registers,
    calleeSaved: [...R.slice(4, 12), LR, ...(variant.cpu.floatUnit ? D.slice(8) : [])],
    tailCallRegister: IP,
    calleePops: 'nothing',
    extendsResults: true,
    grouping: 'block',
    maxStackAlign: 8,
    coerce: (module, type, role) => travellingType(module, type, role, inFloatRegisters(role)),
    memberwise: {
      results: registers,
      member: (module, leaf, role) =>
        module.types.isFloat(leaf) && !inFloatRegisters(role)
          ? module.types.int(module.types.bits(leaf))
          : leaf,
      keepsWhole: (module, type, role) => keepsWhole(module, type, role, inFloatRegisters(role)),
    },
    isDisputed: (module, type, role) => isDisputed(module, type, role, variant),
  };
}

/** `r8` to `r11` carry nothing, so a tail call can use them while it moves its stack arguments. */
export function managedConvention(hasFloatUnit: boolean): CallingConvention {
  const registers = sequence(R.slice(0, 8), hasFloatUnit);
  return {
    arguments: registers,
    results: registers,
    calleeSaved: [LR],
    tailCallRegister: IP,
    calleePops: 'everything',
    grouping: 'apart',
    maxStackAlign: 8,
  };
}
