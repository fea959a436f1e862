import {
  type CallingConvention,
  type ControlHooks,
  captures,
  type InstructionSet,
  type LoadStoreMachine,
  loadStoreFrames,
  loadStoreMoves,
  P,
  type Reg,
  type RegisterClass,
  type Row,
  RuleSet,
  rule,
} from '@muster/codegen';
import { Op, Types } from '@muster/core-ir';
import * as I from './instructions.js';

const { R, LR, SCRATCH, TAIL } = I;
const { x, y } = captures;
const { i32 } = Types;

const WORDS: RegisterClass = { name: 'word', registers: R.slice(0, 13), bytes: 4 };
const binaryRow = (name: string): Row => I.BINARY.find(({ op }) => op === name)?.row as Row;

/** Enough for the `selection` tier. Compiling something that has no rule says which rule to add. */
const RULES = new RuleSet([
  ...I.BINARY.map(({ op, row }) =>
    rule(i32, P[op](x, y), (s, m) => s.emit(row, m.out, s.use(m.x), s.use(m.y))),
  ),
  rule(i32, P.CONST(), (s, m) => s.emit(I.NUMBER, m.out, s.number(m.root))),
  rule(i32, P.SYMBOL(), (s, m) =>
    s.emit(I.ADDRESS, m.out, s.body.symbol(m.root).id, s.body.symbolOffset(m.root)),
  ),
  rule(Types.void, P.BRANCH2(x), (s, m) => s.emit(I.IF_NOT_ZERO, s.use(m.x), s.label(0))),
]);

function convention(
  calleeSaved: readonly Reg[],
  calleePops: CallingConvention['calleePops'],
): CallingConvention {
  const registers = { integer: R.slice(0, 6), float: [], double: [] };
  return {
    arguments: registers,
    results: registers,
    calleeSaved,
    tailCallRegister: TAIL,
    calleePops,
    grouping: 'apart',
    maxStackAlign: 8,
  };
}

const MACHINE: LoadStoreMachine = {
  registers: I.REGISTERS,
  wordBytes: 4,
  stackAlign: 8,
  stackPointer: I.SP,
  framePointer: I.FP,
  tailCallScratch: R[6],
  load: I.LOAD,
  store: I.STORE,
  addImmediate: I.ADDI,
  reach(emit, base, offset) {
    if (Math.abs(offset) < 2 ** 15) return [base, offset];
    emit.emit(I.NUMBER, SCRATCH, offset);
    emit.emit(binaryRow('ADD'), SCRATCH, SCRATCH, base);
    return [SCRATCH, 0];
  },
  checkStack(emit, bytes, limit, overflow) {
    emit.emit(I.ADDRESS, TAIL, limit, 0);
    emit.emit(I.LOAD, TAIL, TAIL, 0);
    emit.emit(I.ADDI, TAIL, ...this.reach(emit, TAIL, bytes));
    emit.emit(binaryRow('ULT'), TAIL, I.SP, TAIL);
    emit.emit(I.ESCAPE, TAIL, overflow);
  },
};

const CONTROL: ControlHooks = {
  jump: I.JUMP,
  return: I.RETURN,
  switchStack: I.SWITCH_STACK,
  trap: I.TRAP,
  call(s, callee, extra, tailRegister) {
    if (!tailRegister) return s.emit(I.CALL, s.use(callee), ...extra);
    if (s.body.op(callee) === Op.SYMBOL) s.copyValue(tailRegister, callee);
    return s.emit(I.JUMP_REGISTER, tailRegister, ...extra);
  },
  invert: (code, branch) => code.setRow(branch, code.row(branch) === I.IF_ZERO ? I.IF_NOT_ZERO : I.IF_ZERO),
};

export const INSTRUCTION_SET: InstructionSet = {
  registers: I.REGISTERS,
  classes: [WORDS],
  legalTypes: new Map([[i32, WORDS]]),
  conventions: {
    c: convention([LR, ...R.slice(7, 11), I.FP], 'nothing'),
    managed: convention([LR], 'everything'),
  },
  rules: RULES,
  passes: [],
  moves: loadStoreMoves(MACHINE),
  frames: loadStoreFrames(MACHINE),
  control: CONTROL,
  assembly: {
    functionAlign: 4,
    loopAlign: 1,
    pad(out, bytes) {
      // `nop` is all zeros.
      for (let padded = 0; padded < bytes; padded++) out.u8(0);
    },
  },
};
