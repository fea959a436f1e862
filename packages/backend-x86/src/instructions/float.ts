import type { Form, RowMaker, Sized } from '../encoding/forms.js';

type ScalarName =
  | 'load'
  | 'constant'
  | 'store'
  | 'add'
  | 'sub'
  | 'mul'
  | 'div'
  | 'min'
  | 'max'
  | 'sqrt'
  | 'round'
  | 'compare'
  | 'compareToMask'
  | 'toOther'
  | 'toBits'
  | 'fromBits'
  | 'pushX87'
  | 'popX87';

/** The SSE instructions of one precision. */
export interface ScalarInstructions extends Record<ScalarName, Form> {
  readonly fromInt: Sized;
  readonly toInt: Sized;
}

export interface FloatInstructions {
  readonly single: ScalarInstructions;
  readonly double: ScalarInstructions;
  readonly movaps: Form;
  readonly andps: Form;
  readonly andnps: Form;
  readonly orps: Form;
  readonly xorps: Form;
  readonly unpcklps: Form;
  readonly pshufd: Form;
}

interface Precision {
  readonly suffix: 'ss' | 'sd';
  readonly other: 'ss' | 'sd';
  readonly prefix: string;
  readonly comparePrefix: string;
  readonly round: string;
  readonly x87: readonly [suffix: string, opcode: string];
}

const SINGLE: Precision = {
  suffix: 'ss',
  other: 'sd',
  prefix: 'F3',
  comparePrefix: '',
  round: '0A',
  x87: ['s', 'D9'],
};
const DOUBLE: Precision = {
  suffix: 'sd',
  other: 'ss',
  prefix: 'F2',
  comparePrefix: '66 ',
  round: '0B',
  x87: ['l', 'DD'],
};

function scalarInstructions(
  make: RowMaker,
  { suffix, other, prefix, comparePrefix, round, x87 }: Precision,
): ScalarInstructions {
  const arithmetic = (name: string, opcode: string): Form =>
    make.form(`${name}${suffix}`, `${prefix} 0F ${opcode} /r`, '+x xm', { timing: 'float' });
  const isWide = suffix === 'sd' && make.mode.is64;
  const [move, wide, bits] = isWide ? ['movq', 'W ', 64] : ['movd', '', 32];
  return {
    load: make.form(`mov${suffix}`, `${prefix} 0F 10 /r`, '=x m'),
    constant: make.form(`mov${suffix}`, `${prefix} 0F 10 /r`, '=x m', { rematerialisable: true }),
    store: make.form(`mov${suffix}`, `${prefix} 0F 11 /r`, '=m x'),
    add: arithmetic('add', '58'),
    mul: arithmetic('mul', '59'),
    sub: arithmetic('sub', '5C'),
    min: arithmetic('min', '5D'),
    div: arithmetic('div', '5E'),
    max: arithmetic('max', '5F'),
    // These four keep the rest of their destination, and so wait for whatever wrote it last.
    sqrt: arithmetic('sqrt', '51'),
    round: make.form(`round${suffix}`, `66 0F3A ${round} /r`, '+x xm i8'),
    toOther: make.form(`cvt${suffix}2${other}`, `${prefix} 0F 5A /r`, '+x xm'),
    fromInt: make.sized([32, 64], `cvtsi2${suffix}{s}`, `${prefix} 0F 2A /r`, '+x rmv'),
    toInt: make.sized([32, 64], `cvtt${suffix}2si`, `${prefix} 0F 2C /r`, '=rv xm'),
    compare: make.form(`ucomi${suffix}`, `${comparePrefix}0F 2E /r`, 'x xm', { flags: 'writes' }),
    compareToMask: make.form(`cmp${suffix}`, `${prefix} 0F C2 /r`, '+x xm i8'),
    fromBits: make.form(move, `66 ${wide}0F 6E /r`, `=x rr${bits}`),
    toBits: make.form(move, `66 ${wide}0F 7E /r`, `=rr${bits} x`),
    pushX87: make.form(`fld${x87[0]}`, `${x87[1]} /0`, 'm', { barrier: true }),
    popX87: make.form(`fstp${x87[0]}`, `${x87[1]} /3`, '=m', { barrier: true }),
  };
}

export function floatInstructions(make: RowMaker): FloatInstructions {
  return {
    single: scalarInstructions(make, SINGLE),
    double: scalarInstructions(make, DOUBLE),
    movaps: make.form('movaps', '0F 28 /r', '=x xr'),
    andps: make.form('andps', '0F 54 /r', '+x xm', { isPacked: true }),
    andnps: make.form('andnps', '0F 55 /r', '+x xr'),
    orps: make.form('orps', '0F 56 /r', '+x xr'),
    xorps: make.form('xorps', '0F 57 /r', '+x xm', { isPacked: true }),
    unpcklps: make.form('unpcklps', '0F 14 /r', '+x xr'),
    pshufd: make.form('pshufd', '66 0F 70 /r', '=x xr i8'),
  };
}
