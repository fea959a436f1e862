import type { CallingConvention, Reg, RegisterSequence, ValueRole } from '@muster/codegen';
import { type Module, type Type, Types } from '@muster/core-ir';
import { D, IP, LR, R, S } from './registers.js';

const MAX_FLOAT_MEMBERS = 4;

function sequence(integer: readonly Reg[], hasFloats: boolean): RegisterSequence {
  return { integer, float: hasFloats ? S.slice(0, 16) : [], double: hasFloats ? D.slice(0, 8) : [] };
}

/** The one float type that all of an aggregate's scalars have, if they do. */
function commonFloat({ types }: Module, aggregate: Type): Type | undefined {
  const scalars = new Set<Type>();
  const seen = new Set([aggregate]);
  for (const type of seen) {
    const { fields, element } = types.info(type);
    if (!types.isAggregate(type)) scalars.add(type);
    else for (const member of types.kind(type) === 'struct' ? fields : [element]) seen.add(member);
  }
  const [first] = scalars;
  return scalars.size === 1 && types.isFloat(first) ? first : undefined;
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
  const float = inFloatRegisters ? commonFloat(module, type) : undefined;
  if (float !== undefined && size <= MAX_FLOAT_MEMBERS * layout.size(float)) return type;
  if (isResult && size > 4) return 'memory';
  const unit = layout.align(type) > 4 ? Types.i64 : Types.i32;
  return types.array(unit, Math.ceil(size / layout.size(unit)));
}

/**
 * In both conventions `lr` counts as callee-saved, and a call is an instruction that writes it. So it is
 * saved exactly where it would be lost, and is free for the allocator once it has been.
 */
export function cConvention(isHardFloat: boolean, hasFloatUnit: boolean): CallingConvention {
  const registers = sequence(R.slice(0, 4), isHardFloat);
  return {
    arguments: registers,
    results: registers,
    calleeSaved: [...R.slice(4, 12), LR, ...(hasFloatUnit ? D.slice(8) : [])],
    tailCallRegister: IP,
    calleePops: 'nothing',
    extendsResults: true,
    grouping: 'block',
    maxStackAlign: 8,
    coerce: (module, type, role) => travellingType(module, type, role, isHardFloat && !role.isVariadic),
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
