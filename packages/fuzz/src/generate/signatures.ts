/** Chooses a program's functions: how they are called, and what their attributes promise. */
import type { Random } from './random.js';
import { FLOATS, I32, I64, int, MACHINE_INTS, PTR, SCALARS, signatureText, vector } from './types.js';
import type { Callee, Memory } from './writer.js';

/** A program has each group of statements or not, so that some are small and dense in what they do have. */
export type Group = 'scalar' | 'vector' | 'managed' | 'aggregate' | 'tagged';

/** Smaller than a register, as large as one, of odd lengths, and wider than any. */
const VECTORS: readonly string[] = (
  [
    [int(8), 2, 4, 8, 32],
    [int(16), 2, 4, 16],
    [I32, 2, 4, 8, 16],
    [I64, 1, 2],
    ['float', 2, 3, 4, 8],
    ['double', 1, 2, 8],
  ] as const
).flatMap(([lane, ...lengths]) => lengths.map((length) => vector(lane, length)));

/** Each is true of any function. */
const HINTS: readonly string[] = [
  'COLD',
  'OPTSIZE',
  'FREESTANDING',
  'USED',
  'NO_TAIL_CALLS',
  'NO_JUMP_TABLES',
];
/** What a C function may ask of its frame: at most one of each list. */
const FRAME_REQUESTS: readonly (readonly string[])[] = [
  ['PROBE_STACK'],
  ['CHAIN_CALLS', 'CHAIN_ALWAYS'],
  ['PROTECT_BUFFERS', 'PROTECT_SLOTS', 'PROTECT_ALWAYS'],
];

export function anyHints(random: Random, isC: boolean): string[] {
  const inlining = random.pick([[], ['NOINLINE'], ['NOINLINE'], ['INLINE']]);
  const requests = FRAME_REQUESTS.filter(() => isC && random.oneIn(4)).map((words) => random.pick(words));
  return [...inlining, ...HINTS.filter(() => random.oneIn(8)), ...requests];
}

/** With the pointer that every function takes first. */
export function signatureOf({ params, results, isMemberwise }: Callee): string {
  return `${signatureText([PTR, ...params], results)}${isMemberwise ? ' MEMBERWISE' : ''}`;
}

/** From a pair that fits in registers to what only a hidden pointer can return. */
function anyAggregate(random: Random, groups: readonly Group[], mayNest: boolean): string {
  const member = (): string => {
    if (mayNest && random.oneIn(8)) return anyAggregate(random, groups, false);
    if (groups.includes('vector') && random.oneIn(5)) return random.pick(VECTORS);
    return random.pick(random.oneIn(4) ? SCALARS : [...MACHINE_INTS, ...FLOATS]);
  };
  if (random.oneIn(4)) return `array<${member()} ${1 + random.below(mayNest ? 5 : 2)}>`;
  return `struct<${random.several(1, mayNest ? 6 : 2, member).join(' ')}>`;
}

/** The type of a parameter or a result. */
export function anyPassed(random: Random, groups: readonly Group[], aggregateOdds: number = 6): string {
  if (groups.includes('aggregate') && random.oneIn(aggregateOdds)) return anyAggregate(random, groups, true);
  return random.pick(groups.includes('vector') && random.oneIn(4) ? VECTORS : SCALARS);
}

/** Each may call the two before it. Some have one signature, so that they can end by calling each other. */
export function chooseFunctions(random: Random, groups: readonly Group[]): Callee[] {
  const anyParams = (): string[] => [
    random.pick(SCALARS),
    ...random.several(1, 9, () => anyPassed(random, groups)),
  ];
  const anyResults = (most: number): string[] =>
    random.several(1, most, () => anyPassed(random, groups, 1 + most));
  const shared = { managed: anyResults(5), c: { params: anyParams(), results: anyResults(1) } };
  const others = random.several(0, 3, (index): Callee => {
    const isC = random.oneIn(3) || (groups.includes('aggregate') && random.oneIn(4));
    const memory = random.pick<Memory>(['any', 'any', 'any', 'read', 'none']);
    const own = { params: anyParams(), results: isC ? anyResults(1) : shared.managed };
    return {
      name: `@f${index}`,
      isC,
      ...(isC && random.oneIn(2) ? shared.c : own),
      isMemberwise: isC && random.oneIn(3),
      memory,
      mayThrow: !isC && memory === 'any' && groups.includes('managed'),
    };
  });
  return [
    ...others,
    { name: '@top', isC: false, params: [I64], results: [I64], memory: 'any', mayThrow: false },
  ];
}
