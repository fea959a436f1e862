/** Statements that compute. Each that takes a type works on scalars and on vectors alike. */
import {
  bitsOf,
  FLOATS,
  I1,
  I32,
  I64,
  INTS,
  int,
  isFloat,
  lanesOf,
  MACHINE_INTS,
  shapedLike,
  vector,
} from './types.js';
import type { Writer } from './writer.js';

const words = (text: string): string[] => text.split(' ');

const INT_OPS = words('ADD ADD ADD SUB SUB MUL MUL AND AND OR XOR XOR SHL LSHR ASHR');
const DIVISIONS = words('SDIV UDIV SREM UREM');
const FLOAT_OPS = words('FADD FADD FSUB FSUB FMUL FMUL FDIV');
const INT_TESTS = words('EQ NE SLT SLE SGT SGE ULT ULE UGT UGE');
const FLOAT_TESTS = words(
  'FOEQ FONE FOLT FOLE FOGT FOGE FUEQ FUNE FULT FULE FUGT FUGE FORD FUNO FTRUE FFALSE',
);

/** The intrinsics whose every result is defined, by how many operands they take. */
const INT_INTRINSICS = [
  words('ctlz cttz ctpop abs bitreverse'),
  words('smax smin umax umin rotl rotr sadd.sat uadd.sat ssub.sat usub.sat'),
  words('fshl fshr'),
];
const FLOAT_INTRINSICS = [words('fabs floor ceil trunc sqrt roundeven')];
const REDUCTIONS = words('add mul and or xor smin smax umin umax');

export function anyVector({ random }: Writer): string {
  const lane = random.pick([...MACHINE_INTS, I32, ...FLOATS]);
  const isOdd = random.oneIn(5);
  return vector(lane, isOdd ? random.pick([2, 3, 5]) : random.pick([128, 128, 256]) / bitsOf(lane));
}

function splat(type: string, number: number): string {
  const { lane, length } = lanesOf(type);
  return lane === type ? `${number}` : `{${new Array(length).fill(number).join(' ')}}`;
}

export function comparison(f: Writer, type: string): string {
  const test = f.random.pick(isFloat(lanesOf(type).lane) ? FLOAT_TESTS : INT_TESTS);
  return f.emit(shapedLike(type, I1), `${test} <${type}> ${f.value(type)} ${f.operand(type)}`);
}

export function condition(f: Writer): string {
  const test = comparison(f, f.anyScalar());
  return f.random.oneIn(4)
    ? f.emit(I1, `${f.random.pick(['AND', 'OR', 'XOR'])} <${I1}> ${test} ${condition(f)}`)
    : test;
}

export function binary(f: Writer, type: string): string {
  const op = f.random.pick(isFloat(lanesOf(type).lane) ? FLOAT_OPS : INT_OPS);
  return f.emit(type, `${op} <${type}> ${f.value(type)} ${f.operand(type)}`);
}

export function division(f: Writer, type: string): void {
  if (isFloat(lanesOf(type).lane)) {
    f.emit(type, `FREM <${type}> ${f.value(type)} ${f.operand(type)}`);
    return;
  }
  const given = f.operand(type);
  const divisor = /^-?[1-9]/.test(given) ? given : f.emit(type, `OR <${type}> ${given} ${splat(type, 1)}`);
  f.emit(type, `${f.random.pick(DIVISIONS)} <${type}> ${f.value(type)} ${divisor}`);
}

export function unary(f: Writer, type: string): void {
  f.emit(type, `${isFloat(lanesOf(type).lane) ? 'FNEG' : 'FREEZE'} <${type}> ${f.value(type)}`);
}

export function select(f: Writer, type: string): string {
  const isLanewise = lanesOf(type).lane !== type && !f.random.oneIn(4);
  const test = isLanewise
    ? comparison(f, shapedLike(type, f.random.pick([lanesOf(type).lane, I32])))
    : condition(f);
  return f.emit(
    type,
    `SELECT <${isLanewise ? shapedLike(type, I1) : I1} ${type}> ${test} ${f.operand(type)} ${f.operand(type)}`,
  );
}

export function intrinsic(f: Writer, type: string): string {
  const { lane } = lanesOf(type);
  if (bitsOf(lane) < 8) return binary(f, type);
  const byCount = isFloat(lane) ? FLOAT_INTRINSICS : INT_INTRINSICS;
  const count = 1 + f.random.below(byCount.length);
  const operands = Array.from({ length: count }, (_, index) => (index > 0 ? f.operand(type) : f.value(type)));
  return f.emit(
    type,
    `COMMINST @muster.${f.random.pick(byCount[count - 1])} <${type}> (${operands.join(' ')})`,
  );
}

export function overflow(f: Writer): void {
  const type = f.random.pick(MACHINE_INTS);
  const name = `${f.random.pick(['s', 'u'])}${f.random.pick(['add', 'sub', 'mul'])}.with.overflow`;
  const operands = `${f.value(type)} ${f.operand(type)}`;
  f.do(
    `(${f.offer(f.name(), type)} ${f.offer(f.name(), I1)}) = COMMINST @muster.${name} <${type}> (${operands})`,
  );
}

/** Operations with C's promises, on operands that keep them. */
export function promised(f: Writer): void {
  const { random } = f;
  const type = random.pick([I32, I32, I64]);
  const small = (): string => f.emit(type, `AND <${type}> ${f.value(type)} ${random.pick([7, 31])}`);
  const signed = (): string => f.emit(type, `SEXT <${int(8)} ${type}> ${f.value(int(8))}`);
  const texts = [
    (): string => `${random.pick(['ADD', 'MUL'])} NSW NUW <${type}> ${small()} ${small()}`,
    (): string => `${random.pick(['ADD', 'SUB', 'MUL'])} NSW <${type}> ${signed()} ${signed()}`,
    (): string => `${random.pick(['SHL', 'LSHR', 'ASHR'])} UNCHECKED <${type}> ${f.value(type)} ${small()}`,
    (): string =>
      `${random.pick(DIVISIONS)} UNCHECKED <${type}> ${signed()} ${f.emit(type, `OR <${type}> ${small()} 1`)}`,
    (): string =>
      `SDIV EXACT <${type}> ${f.emit(type, `MUL NSW <${type}> ${signed()} 12`)} ${random.pick([4, 6, -3])}`,
    (): string =>
      `FPTOSI UNCHECKED <double ${type}> ${f.emit('double', `SITOFP <${type} double> ${signed()}`)}`,
  ];
  f.emit(type, random.pick(texts)());
}

export function bitCast(f: Writer): void {
  const to = f.random.oneIn(2) ? f.random.pick(FLOATS) : anyVector(f);
  const { lane, length } = lanesOf(to);
  const bits = bitsOf(lane) * length;
  const from = bits % 64 === 0 && f.random.oneIn(2) ? vector(int(16), bits / 16) : int(bits);
  if (from !== to) f.emit(to, `BITCAST <${from} ${to}> ${f.value(from)}`);
}

export function conversion(f: Writer, type: string): string {
  return f.convert(
    { name: f.value(type), type },
    shapedLike(type, f.random.pick([...MACHINE_INTS, ...FLOATS])),
  );
}

export function lanes(f: Writer): void {
  const { random } = f;
  const type = anyVector(f);
  const { lane, length } = lanesOf(type);
  const index = (): string =>
    random.oneIn(2) ? `${random.below(length)}` : f.emit(I32, `UREM <${I32}> ${f.value(I32)} ${length}`);
  const changed = f.emit(
    type,
    `INSERTELEMENT <${type} ${I32}> ${f.value(type)} ${index()} ${f.operand(lane)}`,
  );
  f.emit(lane, `EXTRACTELEMENT <${type} ${I32}> ${random.pick([changed, f.value(type)])} ${index()}`);
  if (!isFloat(lane))
    f.emit(lane, `COMMINST @muster.vector.reduce.${random.pick(REDUCTIONS)} <${type}> (${changed})`);
}

/** Masks with the patterns that machines have instructions for, and others. */
export function shuffle(f: Writer): void {
  const { random } = f;
  const type = anyVector(f);
  const { lane, length } = lanesOf(type);
  const [count, start] = [random.pick([length, length, length, 2, 2 * length]), random.below(length)];
  const patterns = [
    (): number => random.below(2 * length),
    (): number => random.below(length),
    (): number => start,
    (at: number): number => at + start,
    (at: number): number => (at >> 1) + (at & 1) * length,
    (at: number): number => at + random.below(2) * length,
    (at: number): number => 2 * at + (start & 1),
  ];
  const pattern = random.pick(patterns);
  const mask = Array.from({ length: count }, (_, at) => pattern(at) % (2 * length)).join(' ');
  f.emit(
    vector(lane, count),
    `SHUFFLEVECTOR <${type} ${vector(I32, count)}> ${f.value(type)} ${f.operand(type)} {${mask}}`,
  );
}

export function aggregate(f: Writer): void {
  const { random } = f;
  const isArray = random.oneIn(3);
  const first = random.pick(INTS);
  const members = random.several(2, 4, () => (isArray ? first : f.anyScalar()));
  const type = isArray ? `array<${first} ${members.length}>` : `struct<${members.join(' ')}>`;
  const constant = (): string => `{${members.map((member) => f.literal(member)).join(' ')}}`;
  const [changed, read] = [random.below(members.length), random.below(members.length)];
  const whole = f.temporary(`INSERTVALUE <${type} ${changed}> ${constant()} ${f.value(members[changed])}`);
  const chosen = f.temporary(`SELECT <${I1} ${type}> ${condition(f)} ${whole} ${constant()}`);
  f.emit(members[read], `EXTRACTVALUE <${type} ${read}> ${chosen}`);
}
