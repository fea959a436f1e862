/** Rows of several instructions, which the allocator and the scheduler treat as one. */
import type { Reg, Row, Step, WordEffects } from '@muster/codegen';
import { ADDI, AUIPC, BGEU, JALR, LUI, LW, ROWS, SW, UNIMP } from './instructions.js';
import { ARGUMENTS, RA, SCRATCH, SP, T1, ZERO } from './registers.js';
import { CALL_PAIR, HI20, LO12, lowerPart, upperPart } from './relocations.js';

const LEAF: WordEffects = { rematerialisable: true };

export const LOAD_NUMBER = ROWS.sequence('li', '=rd #value', LEAF, (rd, value) => {
  const [upper, lower] = [upperPart(value), lowerPart(value)];
  if (upper === 0) return [[ADDI, rd, ZERO, lower]];
  const rest: Step[] = lower === 0 ? [] : [[ADDI, rd, rd, lower]];
  return [[LUI, rd, upper], ...rest];
});

export const LOAD_ADDRESS = ROWS.sequence('la', '=rd #symbol #addend', LEAF, (rd, symbol, addend) => [
  [LUI, rd, { kind: HI20, symbol, addend, text: (place) => `%hi(${place})` }],
  [ADDI, rd, rd, { kind: LO12, symbol, addend, text: (place) => `%lo(${place})` }],
]);

/** The assembler has no operator for this relocation, so a directive follows the instruction. */
function jumpFar(link: Reg, through: Reg, symbol: number, addend: number): Step[] {
  const text = (place: string): string => `0\n.reloc .-4, ${CALL_PAIR.name}, ${place}`;
  return [
    [AUIPC, through, { kind: CALL_PAIR, symbol, addend, text }],
    [JALR, link, through, 0],
  ];
}

const CALLS: WordEffects = { control: 'call', defines: [RA] };

export const CALL = ROWS.sequence('call', '#symbol #addend', CALLS, (symbol, addend) =>
  jumpFar(RA, RA, symbol, addend),
);
export const TAIL_CALL = ROWS.sequence('tail', '#symbol #addend', { control: 'tailCall' }, (symbol, addend) =>
  jumpFar(ZERO, T1, symbol, addend),
);
export const TAIL_CALL_T1 = ROWS.sequence('tail.t1', '', { control: 'tailCall', uses: [T1] }, () => [
  [JALR, ZERO, T1, 0],
]);

/** Leaves for a symbol, with the caller's return address, if the stack pointer is below a register. */
export const ESCAPE_IF_BELOW: Row = ROWS.sequence(
  'escape',
  'lowest #symbol',
  { barrier: true },
  (lowest, symbol) => [[BGEU, SP, lowest, 12], ...jumpFar(ZERO, SCRATCH, symbol, 0)],
);

/** Unicorn reports the address after an illegal instruction, which the second keeps inside the function. */
export const TRAP = ROWS.sequence('trap', '', { control: 'trap', barrier: true }, () => [[UNIMP], [UNIMP]]);

const [FROM, TO] = ARGUMENTS;

export const SWITCH_STACK = ROWS.sequence('switch.stack', '', { ...CALLS, barrier: true }, () => [
  [AUIPC, SCRATCH, 0],
  [ADDI, SCRATCH, SCRATCH, 7 * 4],
  [SW, SP, FROM, 0],
  [SW, SCRATCH, FROM, 4],
  [LW, SP, TO, 0],
  [LW, SCRATCH, TO, 4],
  [JALR, ZERO, SCRATCH, 0],
]);
