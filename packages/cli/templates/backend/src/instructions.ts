/** An invented machine with 16 registers. Replace its registers and rows with those of your own. */
import {
  absoluteWord,
  type Reg,
  RegisterFile,
  type Row,
  type Step,
  type WordEffects,
  WordRows,
} from '@muster/codegen';
import { CompileError, type RelocationKind } from '@muster/core-ir';

export const REGISTERS: RegisterFile = new RegisterFile();
export const R: readonly Reg[] = Array.from({ length: 16 }, (_, n) =>
  REGISTERS.add({ name: `r${n}`, bank: 0, units: 1 << n, encoding: n, dwarf: n }),
);
export const [TAIL, FP, SCRATCH, SP, LR]: readonly Reg[] = R.slice(11);

const ROWS = new WordRows(REGISTERS);
let opcodes = 0;

/** Opcodes count up in the top byte. A real machine's rows spell theirs out. */
function row(syntax: string, operands: string, bits: string, effects?: WordEffects): Row {
  return ROWS.instruction(syntax, operands, `${(opcodes++).toString(2).padStart(8, '0')} ${bits}`, effects);
}

const NO_OPERANDS = '0'.repeat(24);
const ONE_REGISTER = `ra:4 ${'0'.repeat(20)}`;
const WITH_OFFSET = 'rd:4 ra:4 simm:16';

export const NOP = row('nop', '', NO_OPERANDS);
export const TRAP = row('trap', '', NO_OPERANDS, { control: 'trap', barrier: true });
export const HALT_BYTES: Uint8Array = new Uint8Array(
  Uint32Array.of(ROWS.bits(row('halt', '', NO_OPERANDS))).buffer,
);

/** One instruction for each of these operations. A comparison gives 1 or 0. */
export const BINARY = (
  [
    'ADD',
    'SUB',
    'MUL',
    'AND',
    'OR',
    'XOR',
    'SHL',
    'LSHR',
    'ASHR',
    'EQ',
    'NE',
    'SLT',
    'SLE',
    'SGT',
    'SGE',
    'ULT',
    'ULE',
    'UGT',
    'UGE',
  ] as const
).map((op) => ({
  op,
  row: row(`${op.toLowerCase()} {rd}, {ra}, {rb}`, '=rd ra rb', 'rd:4 ra:4 rb:4 000000000000'),
}));

export const ADDI = row('addi {rd}, {ra}, {simm}', '=rd ra #simm', WITH_OFFSET, { base: 1 });
export const LOAD = row('load {rd}, [{ra}, {simm}]', '=rd ra #simm', WITH_OFFSET, {
  memory: 'reads',
  base: 1,
});
export const STORE = row('store {rd}, [{ra}, {simm}]', 'rd ra #simm', WITH_OFFSET, {
  memory: 'writes',
  base: 1,
});

const FAR: WordEffects = {
  widen(code) {
    throw new CompileError(`@${code.body.owner.name} is too large for its branches`);
  },
};

export const JUMP = row('jump {to}', '@to', 'to:24*4', { ...FAR, control: 'jump' });
export const IF_ZERO = row('jz {ra}, {to}', 'ra @to', 'ra:4 to:20*4', { ...FAR, control: 'branch' });
export const IF_NOT_ZERO = row('jnz {ra}, {to}', 'ra @to', 'ra:4 to:20*4', { ...FAR, control: 'branch' });
export const JUMP_REGISTER = row('jr {ra}', 'ra', ONE_REGISTER, { control: 'tailCall' });
export const CALL = row('call {ra}', 'ra', ONE_REGISTER, { control: 'call', defines: [LR] });
export const RETURN = row('ret', '', NO_OPERANDS, { control: 'return' });
/** Saves `{sp, pc}` at `r0`, and loads them from `r1`. A real machine needs a sequence for it. */
export const SWITCH_STACK = row('switch', '', NO_OPERANDS, { control: 'call', defines: [LR], barrier: true });

/** Loads the word that follows it. */
const LITERAL = row('literal {ra}', '=ra', ONE_REGISTER);
const WORD = ROWS.instruction('.word {simm}', '#simm', 'simm:32');
export const ABSOLUTE: RelocationKind = absoluteWord('R_ABS32', 1);

function address(to: Reg, symbol: number, addend: number): Step[] {
  return [
    [LITERAL, to],
    [WORD, { kind: ABSOLUTE, symbol, addend, text: (place) => place }],
  ];
}

const LEAF: WordEffects = { rematerialisable: true };

export const NUMBER = ROWS.sequence('number', '=rd #value', LEAF, (rd, value) => [
  [LITERAL, rd],
  [WORD, value],
]);
export const ADDRESS = ROWS.sequence('address', '=rd #symbol #addend', LEAF, address);

/** Leaves for a symbol unless a register is zero. */
export const ESCAPE = ROWS.sequence('escape', 'ra #symbol', { barrier: true }, (ra, symbol) => [
  [IF_ZERO, ra, 16],
  ...address(SCRATCH, symbol, 0),
  [JUMP_REGISTER, SCRATCH],
]);
