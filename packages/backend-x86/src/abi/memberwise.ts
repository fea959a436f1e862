/** Where llc puts first-class aggregates and vectors, which no ABI document says. Tests compare this with llc itself. */
import type { CallingConvention, ValueRole } from '@muster/codegen';
import { type Module, type Type, Types } from '@muster/core-ir';
import type { Mode } from '../hardware/mode.js';
import { RAX, RCX, RDX, ST0, XMM } from '../hardware/registers.js';

const FLOAT_ARGUMENTS = 8;
const LANES: readonly Type[] = [Types.i8, Types.i16, Types.i32, Types.i64, Types.f32, Types.f64];

function takesFloatRegister({ types }: Module, leaf: Type): boolean {
  return types.isFloat(types.lane(leaf)) || (types.isVector(leaf) && types.memberCount(leaf) > 1);
}

/** A short vector fills a register, of which a float of its size names enough. On the stack it takes all 16 bytes. */
function shortVector(module: Module, mode: Mode, leaf: Type, { signature, isResult }: ValueRole): Type {
  const { types, layout } = module;
  const fellows = (isResult ? signature.results : signature.fields).flatMap((type) => types.leaves(type));
  const isCrowded =
    fellows.filter((each) => takesFloatRegister(module, each)).length > (isResult ? 2 : FLOAT_ARGUMENTS);
  const float = { 4: Types.f32, 8: Types.f64 }[layout.accessSize(leaf)];
  return mode.is64 && !isCrowded && float !== undefined ? float : Types.v128;
}

function member(module: Module, mode: Mode, leaf: Type, role: ValueRole): Type {
  const { types, layout } = module;
  if (!types.isVector(leaf)) return leaf;
  if (types.memberCount(leaf) === 1) return types.lane(leaf);
  const size = layout.size(leaf);
  if (size < 16) return shortVector(module, mode, leaf, role);
  const widest = mode.vectorTypes.at(-1) as Type;
  return (
    mode.vectorTypes.find((each) => layout.size(each) === size) ??
    types.array(widest, size / layout.size(widest))
  );
}

function isDisputedVector(
  { types, layout }: Module,
  mode: Mode,
  vector: Type,
  isMemberwise: boolean,
): boolean {
  const lane = types.lane(vector);
  const bits = 8 * layout.size(vector);
  if (!LANES.includes(lane) && !types.isAddress(lane)) return true;
  if (bits > mode.vectorBits && mode.passedVectorBits > mode.vectorBits)
    return isMemberwise || bits <= mode.passedVectorBits;
  // LLVM takes a long vector of an odd length lane by lane. In C, GCC and clang differ on the shortest.
  if (isMemberwise) return bits > mode.vectorBits && layout.accessSize(vector) !== layout.size(vector);
  return mode.is64 ? types.memberCount(vector) === 1 && types.isFloat(lane) : bits < 128;
}

/** llc gives the floats that find no other register the top two places of the x87 stack, of which we use only i386's first. */
function usesX87(module: Module, mode: Mode, result: Type): boolean {
  const { types } = module;
  const leaves = types.leaves(result).filter((leaf) => takesFloatRegister(module, leaf));
  const isScalar = (leaf: Type): boolean => !types.isVector(leaf) || types.memberCount(leaf) === 1;
  if (!mode.is64) return leaves.filter(isScalar).length === 2;
  const registersOf = (leaf: Type): number => Math.ceil((8 * module.layout.size(leaf)) / mode.vectorBits);
  const late = leaves.filter(
    (leaf, index) =>
      isScalar(leaf) && leaves.slice(0, index).reduce((sum, each) => sum + registersOf(each), 0) >= 2,
  );
  return late.length === 1 || late.length === 2;
}

export function llvmRules(mode: Mode): Pick<CallingConvention, 'memberwise' | 'isDisputed'> {
  const floats = mode.is64 ? XMM.slice(0, 2) : [ST0];
  return {
    memberwise: {
      results: { integer: [RAX, RDX, RCX], float: floats, double: floats, vector: XMM.slice(0, 4) },
      member: (module, leaf, role) => member(module, mode, leaf, role),
    },
    isDisputed(module, type, { isResult, signature: { memberwise } }) {
      const { types } = module;
      // C's i386 ABI puts every struct in memory.
      const leaves = memberwise || mode.is64 ? types.leaves(type) : [type];
      if (leaves.some((leaf) => types.isVector(leaf) && isDisputedVector(module, mode, leaf, memberwise)))
        return true;
      return memberwise && isResult && usesX87(module, mode, type);
    },
  };
}
