import { floatToBits } from '@muster/core-ir';
import { bitsOf, type Case, FLOATS, INTEGERS, vector } from './cases.js';
import { range, seeded } from './random.js';

const POOL_LANES = 512;
/** How many different inputs a case is given. */
export const TURNS = 4;

function integerLane(random, bits: number) {
  const any = (BigInt(random.next()) << 32n) | BigInt(random.next());
  const edge = (1n << BigInt(random.pick([0, 7, 8, 15, 16, 31, 32, bits - 1]))) - BigInt(random.below(2));
  return BigInt.asIntN(bits, random.pick([any, any, any >> BigInt(random.below(64)), edge, -edge, 5n]));
}

function floatLane(random, pool: string) {
  const [, sign, width] = /\.([su])i(\d+)/.exec(pool) ?? [];
  const fraction = random.next() / 2 ** 32;
  if (sign)
    return (
      0.99 *
      (sign === 's' ? 2 * fraction - 1 : fraction) *
      2 ** (Number(width) - Number(sign === 's') - random.pick([0, 0, 5]))
    );
  const special = random.pick([0, -0, 1, -1, 0.5, 2.5, -3.5, Number.NaN, 1 / 0, -1 / 0, 1e-40, 1e30]);
  return random.pick([special, (fraction - 0.5) * 2 ** random.below(40), (fraction - 0.5) * 10]);
}

function poolText(pool: string) {
  const [lane] = pool.split('.');
  const [random, bits] = [seeded(pool.length + bitsOf(lane)), bitsOf(lane)];
  const pattern = () =>
    FLOATS.includes(lane)
      ? BigInt.asIntN(bits, floatToBits(floatLane(random, pool), bits))
      : integerLane(random, bits);
  return `@${pool} = global [${POOL_LANES} x i${bits}] [${range(POOL_LANES)
    .map(() => `i${bits} ${pattern()}`)
    .join(', ')}], align 64`;
}

/** Hashes lanes one by one. All NaNs are alike to it. */
function digestText(lane: string) {
  const bits = bitsOf(lane);
  const pattern = FLOATS.includes(lane)
    ? `%nan = fcmp uno ${lane} %x, %x\n%raw = bitcast ${lane} %x to i${bits}\n%bits = select i1 %nan, i${bits} 1, i${bits} %raw`
    : `%bits = add ${lane} %x, 0`;
  return `define internal i32 @digest.${lane}(i32 %count) noinline {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i64 [ 1, %entry ], [ %mixed, %loop ]
  %p = getelementptr ${lane}, ptr @result, i32 %i
  %x = load volatile ${lane}, ptr %p
  ${pattern}
  %wide = ${bits === 64 ? 'add i64 %bits, 0' : `zext i${bits} %bits to i64`}
  %added = xor i64 %sum, %wide
  %mixed = mul i64 %added, -7046029254386353131
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %count
  br i1 %more, label %loop, label %done
done:
  %high = lshr i64 %mixed, 32
  %digest = trunc i64 %high to i32
  ret i32 %digest
}`;
}

function caseText({ lines, lane, n, result, resultLength, pool }: Case, index: number) {
  const type = vector(n, lane);
  // The first operand is aligned, so that an SSE instruction may read it from memory; the others are not.
  const loads = ['a', 'b', 'c'].flatMap((name, place) => [
    `%${name}.at = mul i32 %step, ${[64, 37, 53][place]}`,
    `%p${name} = getelementptr ${lane}, ptr @${pool}, i32 %${name}.at`,
    `%${name} = load ${type}, ptr %p${name}, align ${place === 0 ? 64 : 1}`,
  ]);
  const ending = [
    `store ${vector(resultLength, result)} %r, ptr @result`,
    `%digest = call i32 @digest.${result}(i32 ${resultLength})`,
    'ret i32 %digest',
  ];
  return [
    `define i32 @case${index}(i32 %turn) {`,
    'entry:',
    '%step = add i32 %turn, 1',
    ...loads,
    ...lines,
    ...ending,
    '}',
  ].join('\n');
}

function lastArgumentText(type: string) {
  return `define internal ${type} @"last ${type}"(${range(9)
    .map((index) => `${type} %${index}`)
    .join(', ')}, i32 %n, ${type} %last) noinline {\nentry:\nret ${type} %last\n}`;
}

/** A module in which `@case0`, `@case1` and so on each take a turn below `TURNS`. */
export function moduleText(cases: Case[]) {
  const passed = cases.filter(({ name }) => name.startsWith('through')).map(({ n, lane }) => vector(n, lane));
  return [
    '@result = global [512 x i8] zeroinitializer, align 64',
    '@spare = global [512 x i8] zeroinitializer, align 64',
    ...[...new Set([...INTEGERS, ...cases.map(({ pool }) => pool)])].map(poolText),
    ...[...INTEGERS, ...FLOATS].map(digestText),
    ...passed.map(lastArgumentText),
    ...cases.map(caseText),
  ].join('\n');
}
