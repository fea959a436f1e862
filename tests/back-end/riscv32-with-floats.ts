/** The example back end with a second bank: the registers of the F and D extensions, and the least rules for them. */
import {
  captures,
  compileModule,
  loadStoreFrames,
  loadStoreMoves,
  P,
  RuleSet,
  rule,
  typed,
} from '@muster/codegen';
import { API_VERSION, TARGET, Types } from '@muster/core-ir';
import { createCompiler } from '@muster/preset';
import backendRiscv32 from '../../examples/backend-riscv32/dist/index.js';
import { MACHINE, RV32IM } from '../../examples/backend-riscv32/dist/instruction-set.js';
import { ROWS, SW } from '../../examples/backend-riscv32/dist/instructions.js';
import { INTEGER, REGISTERS } from '../../examples/backend-riscv32/dist/registers.js';
import { LOAD_NUMBER } from '../../examples/backend-riscv32/dist/sequences.js';

const { x, y } = captures;
const { i32, f32, f64 } = Types;

const F = Array.from({ length: 32 }, (_, n) =>
  REGISTERS.add({ name: `f${n}`, bank: 1, units: 1 << n, encoding: n, dwarf: 32 + n }),
);
const SAVED = F.slice(18, 24);
/** Only every other saved register holds doubles, so that four-byte and eight-byte saves alternate. */
const DOUBLE = { name: 'double', registers: [...F.slice(0, 4), F[19], F[21], F[23]], bytes: 8 };
const SINGLE = { name: 'single', registers: [...F.slice(0, 4), ...SAVED], bytes: 4 };

const operation = (syntax, operands, bits) => ROWS.instruction(syntax, operands, `${bits} rd:5 1010011`);
const FROM_BITS = operation('fmv.w.x {rd}, {rs1}', '=rd rs1', '1111000 00000 rs1:5 000');
const TO_BITS = operation('fmv.x.w {rd}, {rs1}', '=rd rs1', '1110000 00000 rs1:5 000');

function rowsOf(registerClass, size, width, suffix, format) {
  const move = operation(`fmv.${suffix} {rd}, {rs1}`, '=rd rs1', `00100${format} rs1:5 rs1:5 000`);
  return {
    registerClass,
    load: ROWS.instruction(
      `fl${size} {rd}, {simm}({rs1})`,
      '=rd rs1 #simm',
      `simm:12 rs1:5 ${width} rd:5 0000111`,
      { memory: 'reads', base: 1 },
    ),
    store: ROWS.instruction(
      `fs${size} {rs2}, {simm}({rs1})`,
      'rs2 rs1 #simm',
      `simm[11:5] rs2:5 rs1:5 ${width} simm[4:0] 0100111`,
      { memory: 'writes', base: 1 },
    ),
    add: operation(`fadd.${suffix} {rd}, {rs1}, {rs2}`, '=rd rs1 rs2', `00000${format} rs2:5 rs1:5 111`),
    copy: (emit, to, from) => emit.emit(move, to, from),
  };
}

const SINGLES = rowsOf(SINGLE, 'w', '010', 's', '00');
const DOUBLES = rowsOf(DOUBLE, 'd', '011', 'd', '01');

const floatRules = (type, { load, store, add }) => [
  rule(type, P.LOAD(x), (s, m) => s.access(m.root, load, m.out, s.use(m.x), 0)),
  rule(type, P.STORE(x, y), (s, m) => s.access(m.root, store, s.use(m.y), s.use(m.x), 0)),
  rule(type, P.FADD(x, y), (s, m) => s.emit(add, m.out, s.use(m.x), s.use(m.y))),
];

function inRegister(s, bits) {
  const word = s.temporary(i32);
  s.emit(LOAD_NUMBER, word, bits);
  return word;
}

const RULES = [
  ...floatRules(f32, SINGLES),
  ...floatRules(f64, DOUBLES),
  rule(f32, P.BITCAST(typed(i32, x)), (s, m) => s.emit(FROM_BITS, m.out, s.use(m.x))),
  rule(i32, P.BITCAST(typed(f32, x)), (s, m) => s.emit(TO_BITS, m.out, s.use(m.x))),
  rule(f32, P.CONST(), (s, m) => s.emit(FROM_BITS, m.out, inRegister(s, s.body.lowHalf(m.root)))),
  rule(f64, P.CONST(), (s, m) => {
    const slot = s.code.frame.addSlot('local', 8, 8);
    s.emit(SW, inRegister(s, s.body.lowHalf(m.root)), slot, 0);
    s.emit(SW, inRegister(s, s.body.highHalf(m.root)), slot, 4);
    s.emit(DOUBLES.load, m.out, slot, 0);
  }),
];

export const TWO_BANKS = { ...MACHINE, otherClasses: [SINGLES, DOUBLES] };

const { c, managed } = RV32IM.conventions;
const withFloats = (sequence) => ({ ...sequence, float: F.slice(0, 2), double: F.slice(0, 2) });
const UNICORN = { anyCpu: 0, mstatus: 116, floatUnitOn: 0x6000 };
const riscv32 = (await createCompiler({ plugins: [backendRiscv32] })).target('riscv32');

export function riscv32WithFloats(loadStore = TWO_BANKS) {
  const isa = {
    ...RV32IM,
    classes: [INTEGER, SINGLE, DOUBLE],
    legalTypes: new Map([
      [i32, INTEGER],
      [f32, SINGLE],
      [f64, DOUBLE],
    ]),
    conventions: {
      c: { ...c, calleeSaved: [...c.calleeSaved, ...SAVED] },
      managed: { ...managed, arguments: withFloats(managed.arguments), results: withFloats(managed.results) },
    },
    rules: new RuleSet([...RV32IM.rules.rules, ...RULES]),
    moves: loadStoreMoves(loadStore),
    frames: loadStoreFrames(loadStore),
  };
  const plain = riscv32.configure({});
  const setup = [{ register: UNICORN.mstatus, value: UNICORN.floatUnitOn }];
  const machine = {
    ...plain,
    runtime: { ...plain.runtime, unicorn: { ...plain.runtime.unicorn, cpuModel: UNICORN.anyCpu, setup } },
    compile: (module, context) => compileModule(module, isa, context),
  };
  return {
    name: 'riscv32-with-floats',
    apiVersion: API_VERSION,
    register: (registry) => registry.add(TARGET, { ...riscv32, configure: () => machine }),
  };
}
