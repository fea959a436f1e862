import { ATOMIC_OPERATORS, MEMORY_ORDERS } from '@muster/core-ir';
export function numbered(...runs) {
  return new Map(runs.flatMap(([first, names]) => names.map((name, index) => [first + index, name])));
}
function flags(prefix, ...runs) {
  return { prefix, byNumber: numbered(...runs) };
}
/** By the name of the C type. */
export const FLAG_SETS = {
  MuTrapHandlerResult: flags('MU_', [0, ['THREAD_EXIT', 'REBIND_PASS_VALUES', 'REBIND_THROW_EXC']]),
  MuBinOptr: flags(
    'MU_BINOP_',
    [0x01, ['ADD', 'SUB', 'MUL', 'SDIV', 'SREM', 'UDIV', 'UREM', 'SHL', 'LSHR', 'ASHR', 'AND', 'OR', 'XOR']],
    [0xb0, ['FADD', 'FSUB', 'FMUL', 'FDIV', 'FREM']],
  ),
  MuCmpOptr: flags(
    'MU_CMP_',
    [0x20, ['EQ', 'NE', 'SGE', 'SGT', 'SLE', 'SLT', 'UGE', 'UGT', 'ULE', 'ULT']],
    [0xc0, ['FFALSE', 'FTRUE', 'FUNO', 'FUEQ', 'FUNE', 'FUGT', 'FUGE', 'FULT', 'FULE']],
    [0xc9, ['FORD', 'FOEQ', 'FONE', 'FOGT', 'FOGE', 'FOLT', 'FOLE']],
  ),
  MuConvOptr: flags(
    'MU_CONV_',
    [0x30, ['TRUNC', 'ZEXT', 'SEXT', 'FPTRUNC', 'FPEXT', 'FPTOUI', 'FPTOSI', 'UITOFP', 'SITOFP']],
    [0x39, ['BITCAST', 'REFCAST', 'PTRCAST']],
  ),
  MuMemOrd: flags('MU_ORD_', [0, MEMORY_ORDERS]),
  MuAtomicRMWOptr: flags('MU_ARMW_', [0, ATOMIC_OPERATORS]),
  MuCallConv: flags('MU_CC_', [0, ['DEFAULT']]),
};
//# sourceMappingURL=flags.js.map
