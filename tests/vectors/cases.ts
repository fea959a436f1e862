/** Every vector operation at every shape, as LLVM IR. A case reads seeded lanes, and returns a digest of its result. */
import { range, seeded } from './random.js';

export const INTEGERS = ['i8', 'i16', 'i32', 'i64'];
export const FLOATS = ['float', 'double'];
const LENGTHS = [2, 4, 8, 16, 32, 64];
const MAX_BITS = 1024;

export const bitsOf = (lane: string) => ({ float: 32, double: 64 })[lane] ?? Number(lane.slice(1));
/** A length that is no power of two, for each kind of lane. */
const ODD_LENGTHS = { i8: 23, i16: 7, i32: 12, i64: 3, float: 3, double: 5 };
const shapesOf = (lanes: string[]) =>
  lanes.flatMap((lane) =>
    [...LENGTHS, ODD_LENGTHS[lane]]
      .filter((n) => n * bitsOf(lane) <= MAX_BITS)
      .map((n) => ({ lane, n, bits: bitsOf(lane) })),
  );

export interface Case {
  readonly name: string;
  /** Lines that leave the result in `%r`. `%a`, `%b` and `%c` are loaded from `pool`. */
  readonly lines: string[];
  readonly lane: string;
  readonly n: number;
  readonly result: string;
  readonly resultLength: number;
  readonly pool: string;
}

export const vector = (n: number, lane: string) => `<${n} x ${lane}>`;
const constants = (lane: string, values: unknown[]) =>
  `<${values.map((value) => `${lane} ${value}`).join(', ')}>`;
const each = (n: number, lane: string, value: unknown) => constants(lane, new Array(n).fill(value));

function caseOf(name: string, { lane, n }, lines: string[], rest: Partial<Case> = {}): Case {
  const spelt = lines.map((line) => line.replaceAll('$T', vector(n, lane)).replaceAll('$M', vector(n, 'i1')));
  return {
    name: `${name} ${vector(n, lane)}`,
    lines: spelt,
    lane,
    n,
    result: lane,
    resultLength: n,
    pool: lane,
    ...rest,
  };
}

const call = (name: string, ...operands: string[]) =>
  `%r = call $T @llvm.${name}(${operands.map((operand) => (operand.includes(' ') && operand[0] !== '<' ? operand : `$T ${operand}`)).join(', ')})`;

const splat = (name: string, n: number, lane: string, scalar: string) => [
  `${name}.0 = insertelement $T poison, ${lane} ${scalar}, i32 0`,
  `${name} = shufflevector $T ${name}.0, $T poison, ${vector(n, 'i32')} zeroinitializer`,
];

function integerCases(random) {
  return shapesOf(INTEGERS).flatMap((shape) => {
    const { lane, n, bits } = shape;
    const all = (value: unknown) => each(n, lane, value);
    const make = (name: string, ...lines: string[]) => caseOf(name, shape, lines);
    const count = [`%k = and $T %b, ${all(bits - 1)}`];
    const oneCount = ['%s = extractelement $T %k, i32 1', ...splat('%u', n, lane, '%s')];
    const halves = (shift: string, extra: number) =>
      ['a', 'b'].map((x) => `%${x}h = ${shift} $T %${x}, ${all(bits / 2 + extra)}`);
    return [
      ...['add', 'sub', 'mul', 'and', 'or', 'xor'].flatMap((op) => [
        make(op, `%r = ${op} $T %a, %b`),
        make(
          `${op} constant`,
          `%r = ${op} $T %a, ${constants(
            lane,
            range(n).map(() => random.below(200) - 100),
          )}`,
        ),
      ]),
      make('and not', `%x = xor $T %a, ${all(-1)}`, '%r = and $T %b, %x'),
      ...['lshr', 'ashr'].flatMap((shift) =>
        [0, 1].map((extra) => make(`mul ${shift} ${extra}`, ...halves(shift, extra), '%r = mul $T %ah, %bh')),
      ),
      make('mul one narrow', ...halves('lshr', 0), '%r = mul $T %ah, %b'),
      ...['shl', 'lshr', 'ashr'].flatMap((op) => [
        make(op, ...count, `%r = ${op} $T %a, %k`),
        make(`${op} uniform`, ...count, ...oneCount, `%r = ${op} $T %a, %u`),
        make(`${op} constant`, `%r = ${op} $T %a, ${all(random.below(bits))}`),
        make(
          `${op} constants`,
          `%r = ${op} $T %a, ${constants(
            lane,
            range(n).map(() => random.below(bits)),
          )}`,
        ),
      ]),
      ...['sdiv', 'srem', 'udiv', 'urem'].flatMap((op) => [
        ...(n > 4 ? [] : [make(op, ...count, `%d = or $T %k, ${all(8)}`, `%r = ${op} $T %a, %d`)]),
        ...[7, random.pick([2, 16, -8, -128]), random.pick([3, 10, 14, 100, -5])].map((by) =>
          make(`${op} ${by}`, `%r = ${op} $T %a, ${all(by)}`),
        ),
      ]),
      ...['smin', 'smax', 'umin', 'umax', 'sadd.sat', 'uadd.sat', 'ssub.sat', 'usub.sat'].map((name) =>
        make(name, call(name, '%a', '%b')),
      ),
      ...['abs', 'ctlz', 'cttz'].map((name) => make(name, call(name, '%a', 'i1 false'))),
      ...['ctpop', 'bitreverse', ...(bits > 8 ? ['bswap'] : [])].map((name) => make(name, call(name, '%a'))),
      ...['fshl', 'fshr'].flatMap((name) => [
        make(name, call(name, '%a', '%b', '%c')),
        make(`${name} rotate`, call(name, '%a', '%a', '%c')),
        make(`${name} constant`, call(name, '%a', random.pick(['%a', '%b']), all(random.below(bits + 2)))),
      ]),
      ...['add', 'mul', 'and', 'or', 'xor', 'smin', 'smax', 'umin', 'umax'].map((name) =>
        make(
          `reduce ${name}`,
          `%s = call ${lane} @llvm.vector.reduce.${name}($T %a)`,
          ...splat('%r', n, lane, '%s'),
        ),
      ),
    ];
  });
}

function floatCases() {
  return shapesOf(FLOATS).flatMap((shape) => {
    const make = (name: string, ...lines: string[]) => caseOf(name, shape, lines);
    return [
      ...['fadd', 'fsub', 'fmul', 'fdiv'].map((op) => make(op, `%r = ${op} $T %a, %b`)),
      make('fneg', '%r = fneg $T %a'),
      ...['sqrt', 'fabs', 'floor', 'ceil', 'trunc', 'rint', 'round'].map((name) =>
        make(name, call(name, '%a')),
      ),
      ...['minnum', 'maxnum', 'copysign'].map((name) => make(name, call(name, '%a', '%b'))),
      make('fma', call('fma', '%a', '%b', '%c')),
      make('fma constant', call('fma', '%a', '%b', each(shape.n, shape.lane, '1.5'))),
      ...['olt', 'ogt'].flatMap((test) =>
        ['%a, $T %b', '%b, $T %a'].map((ways) =>
          make(`extremum ${test} ${ways[1]}`, `%m = fcmp ${test} $T %a, %b`, `%r = select $M %m, $T ${ways}`),
        ),
      ),
      make(
        'reduce fadd',
        `%s = call ${shape.lane} @llvm.vector.reduce.fadd(${shape.lane} 1.0, $T %a)`,
        ...splat('%r', shape.n, shape.lane, '%s'),
      ),
    ];
  });
}

const INTEGER_TESTS = 'eq ne slt sle sgt sge ult ule ugt uge'.split(' ').map((test) => `icmp ${test}`);
const FLOAT_TESTS = 'oeq one olt ole ogt oge ord uno ueq une ult ule ugt uge'
  .split(' ')
  .map((test) => `fcmp ${test}`);

function conditionCases(random) {
  return shapesOf([...INTEGERS, ...FLOATS]).flatMap((shape) => {
    const { lane, n } = shape;
    const tests = FLOATS.includes(lane) ? FLOAT_TESTS : INTEGER_TESTS;
    const make = (name: string, lines: string[], rest = {}) =>
      caseOf(name, shape, [`%m = ${random.pick(tests)} $T %a, %b`, ...lines], rest);
    const choose = (mask: string) => `%r = select $M ${mask}, $T %c, $T %a`;
    const other = random.pick(INTEGERS);
    const second = [
      `%o = load ${vector(n, other)}, ptr @${other}, align 1`,
      `%p = icmp slt ${vector(n, other)} %o, zeroinitializer`,
    ];
    const asBits = (name: string, line: string) =>
      make(
        name,
        [line, `%w = zext i${name === 'bits' ? n : 1} %i to i128`, '%r = bitcast i128 %w to <2 x i64>'],
        { result: 'i64', resultLength: 2 },
      );
    const picks = constants(
      'i32',
      range(n).map(() => random.below(2 * n)),
    );
    return [
      ...tests.map((test) => caseOf(test, shape, [`%m = ${test} $T %a, %b`, choose('%m')])),
      ...INTEGERS.map((to) =>
        make(`extend to ${to}`, [`%r = ${random.pick(['sext', 'zext'])} $M %m to ${vector(n, to)}`], {
          result: to,
        }),
      ),
      ...['and', 'or', 'xor'].map((op) =>
        make(`${op} conditions of ${other}`, [...second, `%q = ${op} $M %m, %p`, choose('%q')]),
      ),
      make('and own conditions', [
        `%p = ${random.pick(tests)} $T %a, %c`,
        `%q = ${random.pick(['and', 'or', 'xor'])} $M %m, %p`,
        choose('%q'),
      ]),
      make('select zero', [
        '%x = select $M %m, $T %c, $T zeroinitializer',
        '%y = select $M %m, $T zeroinitializer, $T %b',
        `%r = ${FLOATS.includes(lane) ? 'fsub' : 'sub'} $T %x, %y`,
      ]),
      make('select whole', ['%s = extractelement $M %m, i32 1', '%r = select i1 %s, $T %c, $T %a']),
      make('shuffle conditions', [
        ...second,
        `%q = shufflevector $M %m, $M %p, ${vector(n, 'i32')} ${picks}`,
        choose('%q'),
      ]),
      make('insert condition', [
        '%s = extractelement $M %m, i32 0',
        `%q = insertelement $M %m, i1 %s, i32 ${n - 1}`,
        choose('%q'),
      ]),
      make('conditions from bits', [
        `%i = load i${n}, ptr %pb, align 1`,
        `%q = bitcast i${n} %i to $M`,
        choose('%q'),
      ]),
      make('conditions in a loop', [
        'br label %loop',
        'loop:',
        '%q = phi $M [ %m, %entry ], [ %flipped, %loop ]',
        '%left = phi i32 [ %turn, %entry ], [ %less, %loop ]',
        `%flipped = xor $M %q, ${each(n, 'i1', 'true')}`,
        '%less = sub i32 %left, 1',
        '%again = icmp sgt i32 %left, 0',
        'br i1 %again, label %loop, label %done',
        'done:',
        choose('%q'),
      ]),
      asBits('bits', `%i = bitcast $M %m to i${n}`),
      ...['or', 'and'].map((op) => asBits(op, `%i = call i1 @llvm.vector.reduce.${op}($M %m)`)),
      make('masked load', ['%r = call $T @llvm.masked.load(ptr %pc, i32 1, $M %m, $T %a)']),
      make('masked store', [
        'store $T %a, ptr @spare',
        'call void @llvm.masked.store($T %c, ptr @spare, i32 1, $M %m)',
        '%r = load $T, ptr @spare',
      ]),
      ...(n > 8
        ? []
        : [
            make('gather', [
              `%g = getelementptr ${lane}, ptr %pa, ${vector(n, 'i32')} ${picks}`,
              `%r = call $T @llvm.masked.gather(${vector(n, 'ptr')} %g, i32 1, $M %m, $T %c)`,
            ]),
          ]),
    ];
  });
}

function clampCases(shape, to: string) {
  const { lane, n } = shape;
  const half = 2 ** (bitsOf(to) - 1);
  return [
    [-half, half - 1],
    [0, 2 * half - 1],
    [1, half],
  ].map(([least, most]) =>
    caseOf(
      `clamp ${least} ${most} to ${to}`,
      shape,
      [
        `%x = call $T @llvm.smax($T %a, $T ${each(n, lane, least)})`,
        `%y = call $T @llvm.smin($T %x, $T ${each(n, lane, most)})`,
        `%r = trunc $T %y to ${vector(n, to)}`,
      ],
      { result: to },
    ),
  );
}

function conversionCases() {
  const lanes = [...INTEGERS, ...FLOATS];
  return shapesOf(lanes).flatMap((shape) =>
    lanes.flatMap((to) => {
      const { lane, n, bits } = shape;
      const [fromFloat, toFloat, narrows] = [FLOATS.includes(lane), FLOATS.includes(to), bitsOf(to) < bits];
      const make = (op: string, rest = {}, operand = '%a', ...before: string[]) =>
        caseOf(
          `${op} ${before} to ${to}`,
          shape,
          [...before, `%r = ${op} $T ${operand} to ${vector(n, to)}`],
          { result: to, ...rest },
        );
      const length = (n * bits) / bitsOf(to);
      const casts =
        Number.isInteger(length) && !fromFloat && !toFloat && to !== lane
          ? [
              caseOf(
                `bitcast to ${to}`,
                shape,
                ['%x = add $T %a, %b', `%r = bitcast $T %x to ${vector(length, to)}`],
                { result: to, resultLength: length },
              ),
            ]
          : [];
      if (to === lane || n * bitsOf(to) > 2 * MAX_BITS) return [];
      if (fromFloat && toFloat) return [make(narrows ? 'fptrunc' : 'fpext')];
      if (fromFloat) return ['s', 'u'].map((sign) => make(`fpto${sign}i`, { pool: `${lane}.${sign}${to}` }));
      const computed = (op: string) => make(op, {}, '%x', '%x = add $T %a, %b');
      if (toFloat) return [make('sitofp'), computed('uitofp')];
      if (!narrows) return [...['zext', 'sext'].flatMap((op) => [make(op), computed(op)]), ...casts];
      const fitting = ['lshr', 'ashr'].map((op) =>
        make('trunc', {}, '%x', `%x = ${op} $T %a, ${each(n, lane, bits - bitsOf(to))}`),
      );
      return [make('trunc'), ...fitting, ...clampCases(shape, to), ...casts];
    }),
  );
}

/** The patterns that have instructions of their own, for `n` lanes of which `block` make 128 bits. */
function shufflePatterns(random, n: number, block: number): Record<string, (place: number) => unknown> {
  const within = range(block).map(() => random.below(block));
  const distance = 1 + random.below(n - 1);
  const start = (place: number) => place - (place % block);
  const blocks = range(n).map(() => random.below((2 * n) / block));
  return {
    random: () => random.below(2 * n),
    'random of one': () => random.below(n),
    sparse: () => random.pick(['poison', 'poison', random.below(2 * n)]),
    broadcast: () => 0,
    reverse: (place) => n - 1 - place,
    blend: (place) => place + n * random.below(2),
    'blend alike': (place) => place + n * (within[place % block] & 1),
    slide: (place) => place + distance,
    rotate: (place) => (place + distance) % n,
    'shift down': (place) => ((place % block) + distance < block ? place + distance : 'poison'),
    interleave: (place) => (place >> 1) + (place & 1) * n,
    'unpack high': (place) => start(place) + (block >> 1) + ((place % block) >> 1) + (~place & 1) * n,
    even: (place) => 2 * place,
    'within blocks': (place) => start(place) + within[place % block],
    'halves of blocks': (place) =>
      start(place) + within[place % block] + (2 * (place % block) >= block ? n : 0),
    blocks: (place) => blocks[start(place)] * block + (place % block),
  };
}

function laneCases(random) {
  return shapesOf([...INTEGERS, 'float']).flatMap((shape) => {
    const { lane, n, bits } = shape;
    const shuffle = (name: string, picks: unknown[]) => {
      const result = vector(picks.length, lane);
      const defined = constants(
        'i1',
        picks.map((pick) => pick !== 'poison'),
      );
      return caseOf(
        `shuffle ${name} ${picks}`,
        shape,
        [
          `%x = ${lane === 'float' ? 'fadd' : 'add'} $T %a, %c`,
          `%y = shufflevector $T ${random.pick(['%a', '%x', '%x'])}, $T %b, ${vector(picks.length, 'i32')} ${constants('i32', picks)}`,
          `%r = select ${vector(picks.length, 'i1')} ${defined}, ${result} %y, ${result} zeroinitializer`,
        ],
        { resultLength: picks.length },
      );
    };
    const patterns = Object.entries(shufflePatterns(random, n, n & (n - 1) ? n : Math.min(128 / bits, n)));
    return [
      ...patterns.map(([name, pick]) => shuffle(name, range(n).map(pick))),
      ...[2, 4, 16, 2 * n].map((length) =>
        shuffle(
          'resized',
          range(length).map(() => random.below(2 * n)),
        ),
      ),
      shuffle(
        'upper half',
        range(Math.ceil(n / 2)).map((place) => (n >> 1) + place),
      ),
      shuffle('joined', range(2 * n)),
    ];
  });
}

function elementCases(random) {
  return shapesOf([...INTEGERS, ...FLOATS]).flatMap((shape) => {
    const { lane, n } = shape;
    const make = (name: string, ...lines: string[]) => caseOf(name, shape, lines);
    const move = (from: unknown, to: unknown) => [
      `%s = extractelement $T %b, i32 ${from}`,
      `%r = insertelement $T %a, ${lane} %s, i32 ${to}`,
    ];
    const inserts = range(n).flatMap((place) => [
      `%p${place} = getelementptr ${lane}, ptr %pa, i32 ${random.below(n)}`,
      `%s${place} = load ${lane}, ptr %p${place}`,
      `${place === n - 1 ? '%r' : `%v${place}`} = insertelement $T ${place === 0 ? 'poison' : `%v${place - 1}`}, ${lane} %s${place}, i32 ${place}`,
    ]);
    return [
      ...[0, n - 1, random.below(n)].map((to) => make(`move lane to ${to}`, ...move(random.below(n), to))),
      make('move lane by index', `%i = urem i32 %turn, ${n}`, ...move('%i', '%i')),
      make('build', ...inserts),
      make('splat', `%s = load ${lane}, ptr %pa`, ...splat('%r', n, lane, '%s')),
      make(
        'in a struct',
        '%s = insertvalue { i8, $T } poison, $T %a, 1',
        'store volatile { i8, $T } %s, ptr @spare',
        '%t = load volatile { i8, $T }, ptr @spare',
        '%r = extractvalue { i8, $T } %t, 1',
      ),
      make(
        'through a call',
        `%x = call $T @"last ${vector(n, lane)}"(${'$T %b, '.repeat(9)}i32 7, $T %a)`,
        `%r = ${FLOATS.includes(lane) ? 'fsub' : 'sub'} $T %x, %c`,
      ),
    ];
  });
}

/** The intrinsics that only the optimiser writes. The interpreter runs their portable lowerings. */
function partialSumCases() {
  const sums = [
    ['dot', 'i16', 'i32'],
    ['distance', 'i8', 'i64'],
  ].flatMap(([name, lane, result]) =>
    shapesOf([lane]).flatMap((shape) => {
      const resultLength = (shape.n * shape.bits) / bitsOf(result);
      const line = `%r = call ${vector(resultLength, result)} @llvm.vector.${name}($T %a, $T %b)`;
      return Number.isInteger(resultLength) && resultLength > 1
        ? [caseOf(name, shape, [line], { result, resultLength })]
        : [];
    }),
  );
  return [...sums, ...shapesOf(INTEGERS).map((shape) => caseOf('uavg', shape, [call('uavg', '%a', '%b')]))];
}

export function allCases(seed: number): Case[] {
  const random = seeded(seed);
  return [
    integerCases,
    floatCases,
    conditionCases,
    conversionCases,
    laneCases,
    elementCases,
    partialSumCases,
  ].flatMap((family) => family(random));
}
