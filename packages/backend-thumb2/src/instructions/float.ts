import type { Row } from '@muster/codegen';
import { type Effects, form, instruction } from '../encoding/instruction.js';
import { floatImmediate, SAVED_DOUBLES, signAndMagnitude } from '../encoding/operands.js';
import { MOVES_STACK, type Transfer } from './memory.js';

type Bits = 32 | 64;

/**
 * A register's number is split into four bits and one. The one is the lowest of an `s` register and the
 * highest of a `d` register. The operands of these rows are named `fd`, `fn` and `fm` for both kinds.
 */
function split(name: string, bits: Bits): { four: string; one: string } {
  return bits === 32 ? { four: `${name}[4:1]`, one: `${name}[0]` } : { four: `${name}[3:0]`, one: '0' };
}

/** The `sz` field and the three fixed bits above it. */
function precision(bits: Bits): string {
  return bits === 32 ? '1010' : '1011';
}

function binary(name: string, bits: Bits, opcode: string, timing: string, fd = '=fd'): Row {
  const [d, n, m] = ['fd', 'fn', 'fm'].map((operand) => split(operand, bits));
  const [top, middle, low] = opcode.split(' ');
  const pattern = `11101110 ${top} ${d.one} ${middle} ${n.four} ${d.four} ${precision(bits)} ${n.one} ${low} ${m.one} 0 ${m.four}`;
  return instruction(
    `${name}.f${bits}`,
    `${fd} fn fm`,
    { timing: `${timing}${bits}` },
    form(`${name}.f${bits} {fd}, {fn}, {fm}`, pattern),
  );
}

interface Unary {
  /** The `opc2` field and the two bits of `opc3`. */
  readonly opcode: string;
  readonly timing: string;
  /** The width of each register, where it is not that of the `sz` field. */
  readonly to?: Bits;
  readonly from?: Bits;
  /** It cannot be predicated, and its top four bits are all set. */
  readonly isUnconditional?: boolean;
}

function unaryPattern(
  bits: Bits,
  { opcode, to = bits, from = bits, isUnconditional }: Unary,
  source = split('fm', from),
): string {
  const d = split('fd', to);
  const [high, low] = opcode.split(' ');
  return `111${isUnconditional ? 1 : 0} 11101 ${d.one} 11 ${high} ${d.four} ${precision(bits)} ${low} ${source.one} 0 ${source.four}`;
}

/** The rows of `vrintm` and its kin, which have no room for a condition. */
export const UNCONDITIONAL = new Set<Row>();

function unary(name: string, bits: Bits, spec: Unary): Row {
  const row = instruction(
    name,
    '=fd fm',
    { timing: spec.timing },
    form(`${name} {fd}, {fm}`, unaryPattern(bits, spec)),
  );
  if (spec.isUnconditional) UNCONDITIONAL.add(row);
  return row;
}

function floatTransfer(name: 'vldr' | 'vstr', bits: Bits): Transfer {
  const isLoad = name === 'vldr';
  const t = split('rt', bits);
  const pattern = `11101101 imm[10] ${t.one} 0 ${Number(isLoad)} rn:4 ${t.four} ${precision(bits)} imm[9:2]`;
  const effects: Effects = {
    memory: isLoad ? 'reads' : 'writes',
    base: 1,
    timing: `${isLoad ? 'load' : 'store'}Float${bits}`,
  };
  const forms = form(`${name} {rt}, [{rn}, {imm}]`, pattern, { imm: signAndMagnitude(10) });
  return {
    offset: instruction(`${name}.${bits}`, `${isLoad ? '=rt' : 'rt'} rn #imm`, effects, forms),
    range: [-1020, 1020, 4],
  };
}

type Operation =
  | 'add'
  | 'subtract'
  | 'multiply'
  | 'negatedMultiply'
  | 'divide'
  | 'multiplyAdd'
  | 'multiplySubtract'
  | 'fusedMultiplyAdd';
type UnaryOperation =
  'move' | 'moveImmediate' | 'absolute' | 'negate' | 'squareRoot' | 'compare' | 'compareZero';
type Conversion = 'fromSigned' | 'fromUnsigned' | 'toSigned' | 'toUnsigned' | 'toOtherPrecision';
type Rounding = 'round' | 'rint' | 'ceil' | 'floor' | 'trunc';

/** The instructions of one precision. */
export interface FloatRows extends Readonly<Record<Operation | UnaryOperation | Conversion, Row>> {
  readonly bits: Bits;
  readonly load: Transfer;
  readonly store: Transfer;
  /** By the name of the intrinsic. */
  readonly roundings: Readonly<Record<Rounding, Row>>;
}

function floatRows(bits: Bits): FloatRows {
  const f = `f${bits}`;
  const other = bits === 32 ? 64 : 32;
  const d = split('fd', bits);
  const [moves, timing] = [`floatMove${bits}`, `float${bits}`];
  const rounding = (letter: string, opcode: string): Row =>
    unary(`vrint${letter}.${f}`, bits, { opcode, timing, isUnconditional: letter !== 'z' });
  const compares: Effects = { flags: 'writes', timing: 'floatCompare' };
  return {
    bits,
    load: floatTransfer('vldr', bits),
    store: floatTransfer('vstr', bits),
    add: binary('vadd', bits, '0 11 0', 'float'),
    subtract: binary('vsub', bits, '0 11 1', 'float'),
    multiply: binary('vmul', bits, '0 10 0', 'floatMultiply'),
    negatedMultiply: binary('vnmul', bits, '0 10 1', 'floatMultiply'),
    divide: binary('vdiv', bits, '1 00 0', 'floatDivide'),
    multiplyAdd: binary('vmla', bits, '0 00 0', 'floatMultiplyAdd', '+fd'),
    multiplySubtract: binary('vmls', bits, '0 00 1', 'floatMultiplyAdd', '+fd'),
    fusedMultiplyAdd: binary('vfma', bits, '1 10 0', 'floatMultiplyAdd', '+fd'),
    move: unary(`vmov.${f}`, bits, { opcode: '0000 01', timing: moves }),
    absolute: unary(`vabs.${f}`, bits, { opcode: '0000 11', timing: moves }),
    negate: unary(`vneg.${f}`, bits, { opcode: '0001 01', timing: moves }),
    squareRoot: unary(`vsqrt.${f}`, bits, { opcode: '0001 11', timing: `floatDivide${bits}` }),
    fromSigned: unary(`vcvt.${f}.s32`, bits, { opcode: '1000 11', timing, from: 32 }),
    fromUnsigned: unary(`vcvt.${f}.u32`, bits, { opcode: '1000 01', timing, from: 32 }),
    toSigned: unary(`vcvt.s32.${f}`, bits, { opcode: '1101 11', timing, to: 32 }),
    toUnsigned: unary(`vcvt.u32.${f}`, bits, { opcode: '1100 11', timing, to: 32 }),
    toOtherPrecision: unary(`vcvt.f${other}.${f}`, bits, { opcode: '0111 11', timing, to: other }),
    roundings: {
      round: rounding('a', '1000 01'),
      rint: rounding('n', '1001 01'),
      ceil: rounding('p', '1010 01'),
      floor: rounding('m', '1011 01'),
      trunc: rounding('z', '0110 11'),
    },
    moveImmediate: instruction(
      `vmov.${f}.imm`,
      '=fd #imm',
      { timing: moves, rematerialisable: true },
      form(
        `vmov.${f} {fd}, {imm}`,
        `111011101 ${d.one} 11 imm[7:4] ${d.four} ${precision(bits)} 0000 imm[3:0]`,
        { imm: floatImmediate(bits) },
      ),
    ),
    compare: instruction(
      `vcmp.${f}`,
      'fd fm',
      compares,
      form(`vcmp.${f} {fd}, {fm}`, unaryPattern(bits, { opcode: '0100 01', timing })),
    ),
    compareZero: instruction(
      `vcmp.${f}.zero`,
      'fd',
      compares,
      form(
        `vcmp.${f} {fd}, #0`,
        unaryPattern(bits, { opcode: '0101 01', timing }, { four: '0000', one: '0' }),
      ),
    ),
  };
}

export const F32: FloatRows = floatRows(32);
export const F64: FloatRows = floatRows(64);

/** The floating-point unit's flags count as the ordinary ones, so this reads and writes them. */
export const VMRS = instruction(
  'vmrs',
  '',
  { flags: 'both', timing: 'floatFlags' },
  form('vmrs APSR_nzcv, fpscr', '11101110111100011111101000010000'),
);

const CROSSES: Effects = { timing: 'floatTransfer' };

export const VMOV_TO_SINGLE = instruction(
  'vmov.to.single',
  '=fn rt',
  CROSSES,
  form('vmov {fn}, {rt}', '111011100000 fn[4:1] rt:4 1010 fn[0] 0010000'),
);
export const VMOV_FROM_SINGLE = instruction(
  'vmov.from.single',
  '=rt fn',
  CROSSES,
  form('vmov {rt}, {fn}', '111011100001 fn[4:1] rt:4 1010 fn[0] 0010000'),
);
export const VMOV_TO_DOUBLE = instruction(
  'vmov.to.double',
  '=fm rt rt2',
  CROSSES,
  form('vmov {fm}, {rt}, {rt2}', '111011000100 rt2:4 rt:4 10110001 fm:4'),
);
export const VMOV_FROM_DOUBLE = instruction(
  'vmov.from.double',
  '=rt =rt2 fm',
  CROSSES,
  form('vmov {rt}, {rt2}, {fm}', '111011000101 rt2:4 rt:4 10110001 fm:4'),
);

export const VPUSH = instruction(
  'vpush',
  '#count',
  MOVES_STACK,
  form('vpush {count}', '1110110100101101 1000 1011 count:8', { count: SAVED_DOUBLES }),
);
export const VPOP = instruction(
  'vpop',
  '#count',
  MOVES_STACK,
  form('vpop {count}', '1110110010111101 1000 1011 count:8', { count: SAVED_DOUBLES }),
);
