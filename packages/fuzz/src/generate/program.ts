import { Random } from '../random.js';
import * as arithmetic from './arithmetic.js';
import * as control from './control.js';
import * as managed from './managed.js';
import * as memory from './memory.js';
import { FLOATS, I32, I64, int, PTR, SCALARS, signatureText, vector } from './types.js';
import { type Callee, type Statement, type Surroundings, Writer } from './writer.js';

/** A program has each group or not, so that some are small and dense in what they do have. */
type Group = 'scalar' | 'vector' | 'managed';
type Row = readonly [Group, weight: number, Statement];

const { binary, conversion, division, intrinsic, select, unary } = arithmetic;
const onScalars =
  (write: (f: Writer, type: string) => unknown): Statement =>
  (f) =>
    write(f, f.anyScalar());
const onVectors =
  (write: (f: Writer, type: string) => unknown): Statement =>
  (f) =>
    write(f, arithmetic.anyVector(f));

/** Only a C function may grow its frame, and then it may make no managed call. So this is one of its own. */
const growingFunction = (word: string): string => `.funcdef @growing <(${I32}) -> (${I32})> #C INTERNAL {
  %entry(<${I32}> %count):
    %wide = ${word === I32 ? `FREEZE <${I32}>` : `ZEXT <${I32} ${word}>`} %count
    %size = COMMINST @muster.umax <${word}> (%wide 4)
    %before = STACKSAVE
    %bytes = STACKALLOC ALIGN(4) %size
    STORE PTR VOLATILE <${I32}> %bytes %count
    %again = LOAD PTR VOLATILE <${I32}> %bytes
    STACKRESTORE %before
    %isSame = EQ <${I32}> %again %count
    BRANCH2 %isSame %done() %never()
  %never():
    UNREACHABLE
  %done():
    RET %again
}`;

/** Mixes the first words of `@observed` into one that `@main` reads. */
const ABSORB = `.funcdef @absorb <(${I32}) -> ()> INTERNAL NOINLINE {
  %entry(<${I32}> %count):
    BRANCH %next(0)
  %next(<${I32}> %i):
    %at = SHIFTIREF PTR <${I64} ${I32}> @observed %i
    %word = LOAD PTR <${I64}> %at
    %old = LOAD PTR <${I64}> @absorbed
    %scaled = MUL <${I64}> %old 1000003
    %mixed = XOR <${I64}> %scaled %word
    STORE PTR <${I64}> @absorbed %mixed
    %j = ADD <${I32}> %i 1
    %goes = ULT <${I32}> %j %count
    BRANCH2 %goes %next(%j) %done()
  %done():
    RET ()
}`;

const growing: Statement = (f) => {
  const count = f.emit(I32, `AND <${I32}> ${f.value(I32)} 255`);
  f.emit(I32, `CCALL #DEFAULT <ufuncptr<(${I32}) -> (${I32})> (${I32}) -> (${I32})> @growing (${count})`);
};

const SIMPLE: readonly Row[] = [
  ['scalar', 14, onScalars(binary)],
  ['scalar', 3, onScalars(division)],
  ['scalar', 4, onScalars(select)],
  ['scalar', 3, onScalars(intrinsic)],
  ['scalar', 1, onScalars(unary)],
  ['scalar', 2, arithmetic.promised],
  ['scalar', 1, arithmetic.overflow],
  ['scalar', 1, arithmetic.aggregate],
  ['scalar', 8, memory.access],
  ['scalar', 3, memory.burst],
  ['scalar', 2, memory.race],
  ['scalar', 3, memory.overwrite],
  ['scalar', 5, memory.slot],
  ['scalar', 2, memory.union],
  ['scalar', 1, memory.atomic],
  ['scalar', 1, memory.block],
  ['scalar', 1, memory.pointers],
  ['scalar', 4, managed.call],
  ['scalar', 1, growing],
  ['vector', 8, onVectors(binary)],
  ['vector', 1, onVectors(division)],
  ['vector', 3, onVectors(select)],
  ['vector', 3, onVectors(intrinsic)],
  ['vector', 3, onVectors(conversion)],
  ['vector', 1, onVectors(unary)],
  ['vector', 2, arithmetic.bitCast],
  ['vector', 2, arithmetic.lanes],
  ['vector', 3, arithmetic.shuffle],
  ['vector', 5, memory.vectorAccess],
  ['managed', 3, managed.survivor],
  ['managed', 2, managed.handedOn],
  ['managed', 5, managed.links],
  ['managed', 4, managed.interior],
  ['managed', 2, managed.sequence],
  ['managed', 1, managed.weak],
  ['managed', 2, managed.tagged],
  ['managed', 1, managed.pinned],
  ['managed', 3, managed.failure],
  ['managed', 3, managed.mayThrow],
  ['managed', 2, managed.trap],
  ['managed', 2, managed.coroutine],
  ['managed', 1, managed.thread],
];

const NESTING: readonly Row[] = [
  ['scalar', 4, control.branch],
  ['scalar', 5, control.loop],
  ['scalar', 1, control.carousel],
  ['scalar', 3, control.elementwise],
  ['scalar', 2, control.choice],
  ['scalar', 1, control.irreducible],
  ['scalar', 1, control.pressure],
  ['managed', 1, control.watchedBranch],
  ['managed', 1, managed.stackCell],
];

/** Most accesses fall among these. */
const FILLED_BYTES = 768;
/** The floats that loops reach: the largest scale is 24 bytes. */
const FLOAT_COUNT = 512;

/** Gives a hash of the top function's result and of all the arrays. */
const MAIN = `.funcdef @main <(${I64}) -> (${I64})> {
  %entry(<${I64}> %seed):
    BRANCH %fill(0)
  %fill(<${I32}> %i):
    %centred = SUB <${I32}> %i 20
${FLOATS.map(
  (type) => `    %${type} = SITOFP <${I32} ${type}> %centred
    %to.${type} = SHIFTIREF PTR <${type} ${I32}> @${type}s %i
    STORE PTR <${type}> %to.${type} %${type}`,
).join('\n')}
    %j = ADD <${I32}> %i 1
    %fills = ULT <${I32}> %j 64
    BRANCH2 %fills %fill(%j) %run()
  %run():
    %result = CALL <(${PTR} ${I64}) -> (${I64})> @top (@first %seed)
    %absorbed = LOAD PTR <${I64}> @absorbed
    %first.total = ADD <${I64}> %result %absorbed
    BRANCH %sum(0 %first.total)
  %sum(<${I32}> %at <${I64}> %total):
${['first', 'second'].map((name) => `    %at.${name} = SHIFTIREF PTR <${I64} ${I32}> @${name} %at\n    %${name} = LOAD PTR <${I64}> %at.${name}`).join('\n')}
${FLOATS.map(
  (type) => `    %at.${type} = SHIFTIREF PTR <${type} ${I32}> @${type}s %at
    %a.${type} = LOAD PTR <${type}> %at.${type}
    %b.${type} = FMUL <${type}> %a.${type} 64.0
    %c.${type} = FPTOSI <${type} ${I64}> %b.${type}`,
).join('\n')}
    %bytes = SUB <${I64}> %first %second
    %numbers = SUB <${I64}> %c.float %c.double
    %both = XOR <${I64}> %bytes %numbers
    %scaled = MUL <${I64}> %total 31
    %more = ADD <${I64}> %scaled %both
    %next = ADD <${I32}> %at 1
    %goes = ULT <${I32}> %next ${FLOAT_COUNT}
    BRANCH2 %goes %sum(%next %more) %done()
  %done():
    RET %more
}`;

function declareSlots(f: Writer): void {
  f.slots.push(...f.random.several(1, 6, (index) => ({ name: `%s${index}`, type: f.anyScalar() })));
  for (const { name, type } of [
    ...f.slots,
    { name: '%hash', type: I64 },
    { name: '%union', type: int(128) },
  ]) {
    f.do(`${name} = SLOT ALIGN(8) 32`);
    f.do(`STORE PTR ALIGN(8) <${type}> ${name} ${f.literal(type)}`);
  }
}

/** What a function has observed also goes to memory, since its results may be narrow. */
function leave(f: Writer): void {
  const { own, surroundings } = f;
  for (const { name, type } of f.slots)
    f.observe({ name: f.temporary(`LOAD PTR ALIGN(8) <${type}> ${name}`), type });
  const hash = f.emit(I64, `LOAD PTR <${I64}> %hash`);
  f.do(`STORE PTR <${I64}> %given ${hash}`);
  const isAlike = (callee: Callee): boolean =>
    !own.isC && !callee.isC && `${callee.results}` === `${own.results}` && callee.mayThrow === own.mayThrow;
  const next = surroundings.callees.find(isAlike);
  if (next && f.random.oneIn(2)) f.do(managed.callText(f, next, 'TAILCALL'));
  else f.do(`RET (${own.results.map((type) => (type === I64 ? hash : f.value(type))).join(' ')})`);
}

function functionText(own: Callee, surroundings: Surroundings): string {
  const f = new Writer(own, surroundings);
  const params = own.params.map((type) => `<${type}> ${f.offer(f.name('p'), type)}`);
  declareSlots(f);
  f.scoped(() => f.statements(own.name === '@top' ? 12 : 5));
  leave(f);
  const attributes = `${own.isC ? '#C ' : ''}INTERNAL ${f.random.pick(['', 'NOINLINE '])}`;
  const head = `.funcdef ${own.name} <${signatureText([PTR, ...own.params], own.results)}> ${attributes}{`;
  return [head, `  %entry(<${PTR}> %given ${params.join(' ')}):`, ...f.lines, '}'].join('\n');
}

function chooseFunctions(random: Random, groups: readonly Group[]): Callee[] {
  const vectors = groups.includes('vector')
    ? [vector(I32, 4), vector('double', 2), vector(int(16), 16), vector('float', 3)]
    : [];
  const types = (most: number): string[] =>
    random.several(1, most, () => random.pick([...SCALARS, ...vectors]));
  const sharedResults = types(6);
  const others = random.several(0, 3, (index) => {
    const isC = random.oneIn(3);
    const params = [random.pick(SCALARS), ...types(11)];
    return {
      name: `@f${index}`,
      isC,
      params,
      results: isC ? types(1) : sharedResults,
      mayThrow: !isC && groups.includes('managed'),
    };
  });
  return [...others, { name: '@top', isC: false, params: [I64], results: [I64], mayThrow: false }];
}

function dataText(random: Random): string[] {
  const byte = (): string => `\\${random.below(256).toString(16).padStart(2, '0')}`;
  const bytes = (): string => Array.from({ length: FILLED_BYTES }, byte).join('');
  const array = (name: string, contents: string): string =>
    `.data @${name} ${memory.ARRAY_BYTES} INTERNAL ALIGN(32) = "${contents}"`;
  return [
    array('first', bytes()),
    array('second', bytes()),
    ...['floats', 'doubles', 'callee', 'observed', 'absorbed'].map((name) => array(name, '')),
  ];
}

/**
 * A random program, whose `@main(int<64>) -> int<64>` is defined for all arguments and gives the same on every
 * target. Its traps need a handler that gives one `int<64>`.
 */
export function generateProgram(seed: number, pointerBytes: number): string {
  const random = new Random(seed);
  const groups = (['scalar', 'vector', 'managed'] as const).filter(
    (group) => group === 'scalar' || random.oneIn(2),
  );
  const weighted = (rows: readonly Row[]): Statement[] =>
    rows.flatMap(([group, weight, statement]) =>
      new Array<Statement>(groups.includes(group) ? weight : 0).fill(statement),
    );
  const word = int(8 * pointerBytes);
  const shared = { random, word, simple: weighted(SIMPLE), nesting: weighted(NESTING) };
  const functions = chooseFunctions(random, groups);
  const bodies = functions.map((each, index) =>
    functionText(each, { ...shared, callees: functions.slice(Math.max(0, index - 2), index) }),
  );
  const isCalled = (name: string): boolean => bodies.some((body) => body.includes(name));
  const definitions = [
    groups.includes('managed') ? managed.MANAGED_DEFINITIONS : '',
    isCalled('@absorb') ? ABSORB : '',
    isCalled('@growing') ? growingFunction(word) : '',
  ].filter(Boolean);
  return `${[...dataText(random), ...definitions, ...bodies, MAIN].join('\n')}\n`;
}
