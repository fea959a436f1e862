type Run<Name> = readonly [first: number, names: readonly Name[]];
/** The constants of one of the C API's flag types. TypeScript spells them by name. */
export interface FlagSet<Name extends string = string> {
  /** What stands before each name in C. */
  readonly prefix: string;
  readonly byNumber: ReadonlyMap<number, Name>;
}
export declare function numbered<Name>(...runs: Run<Name>[]): Map<number, Name>;
/** By the name of the C type. */
export declare const FLAG_SETS: {
  readonly MuTrapHandlerResult: FlagSet<'REBIND_PASS_VALUES' | 'REBIND_THROW_EXC' | 'THREAD_EXIT'>;
  readonly MuBinOptr: FlagSet<
    | 'ADD'
    | 'AND'
    | 'ASHR'
    | 'FADD'
    | 'FDIV'
    | 'FMUL'
    | 'FREM'
    | 'FSUB'
    | 'LSHR'
    | 'MUL'
    | 'OR'
    | 'SDIV'
    | 'SHL'
    | 'SREM'
    | 'SUB'
    | 'UDIV'
    | 'UREM'
    | 'XOR'
  >;
  readonly MuCmpOptr: FlagSet<
    | 'EQ'
    | 'FFALSE'
    | 'FOEQ'
    | 'FOGE'
    | 'FOGT'
    | 'FOLE'
    | 'FOLT'
    | 'FONE'
    | 'FORD'
    | 'FTRUE'
    | 'FUEQ'
    | 'FUGE'
    | 'FUGT'
    | 'FULE'
    | 'FULT'
    | 'FUNE'
    | 'FUNO'
    | 'NE'
    | 'SGE'
    | 'SGT'
    | 'SLE'
    | 'SLT'
    | 'UGE'
    | 'UGT'
    | 'ULE'
    | 'ULT'
  >;
  readonly MuConvOptr: FlagSet<
    | 'BITCAST'
    | 'FPEXT'
    | 'FPTOSI'
    | 'FPTOUI'
    | 'FPTRUNC'
    | 'PTRCAST'
    | 'REFCAST'
    | 'SEXT'
    | 'SITOFP'
    | 'TRUNC'
    | 'UITOFP'
    | 'ZEXT'
  >;
  readonly MuMemOrd: FlagSet<
    'ACQUIRE' | 'ACQ_REL' | 'CONSUME' | 'NOT_ATOMIC' | 'RELAXED' | 'RELEASE' | 'SEQ_CST'
  >;
  readonly MuAtomicRMWOptr: FlagSet<
    'ADD' | 'AND' | 'MAX' | 'MIN' | 'NAND' | 'OR' | 'SUB' | 'UMAX' | 'UMIN' | 'XCHG' | 'XOR'
  >;
  readonly MuCallConv: FlagSet<'DEFAULT'>;
};
export type FlagName<Set extends keyof typeof FLAG_SETS> =
  (typeof FLAG_SETS)[Set] extends FlagSet<infer Name> ? Name : never;
