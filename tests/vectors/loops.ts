/** Random C loops of the kinds that a vectoriser takes, and of kinds that it must not. No program is undefined. */
import { range, seeded } from './random.js';

const BITS = {
  int8_t: 8,
  uint8_t: 8,
  int16_t: 16,
  uint16_t: 16,
  int32_t: 32,
  uint32_t: 32,
  int64_t: 64,
  float: 32,
  double: 64,
};
const TYPES = Object.keys(BITS);
const ELEMENTS = 448;
/** The lengths that each loop is run with, unless it has its own. */
export const LENGTHS = [0, 1, 7, 32, 45, 64, 83];

const isFloat = (type: string) => type === 'float' || type === 'double';

/** `bits` bounds the magnitude; beyond 30 the arithmetic is unsigned. */
interface Integer {
  readonly text: string;
  readonly bits: number;
}

class LoopWriter {
  readonly arrays: { name: string; type: string }[];
  private readonly isStrided: boolean;

  constructor(private readonly random) {
    const [first, second] = [random.pick([...TYPES, 'uint8_t', 'int16_t']), random.pick(TYPES)];
    this.arrays = ['a', 'b', 'c'].map((name) => ({ name, type: random.pick([first, first, first, second]) }));
    this.isStrided = random.below(4) === 0;
  }

  private place({ name }) {
    const { pick, below } = this.random;
    const strided = [
      `2 * i + ${below(2)}`,
      `3 * i + ${below(3)}`,
      `4 * i + ${below(5)}`,
      '90 - i',
      '90 - i',
      'i * (k & 3)',
      '5',
      'i',
    ];
    return `${name}[${pick(this.isStrided ? strided : ['i', 'i', 'i', 'i', 'i', `i + ${pick([1, 2, 4, 9, 33])}`])}]`;
  }

  private leaf(): Integer {
    const { pick, below } = this.random;
    const array = pick(this.arrays);
    const load = isFloat(array.type)
      ? { text: `(int)${this.place(array)}`, bits: 17 }
      : { text: this.place(array), bits: BITS[array.type] };
    const others = [
      { text: `${pick([1, 2, 3, 40, 127, 128, 255, 256, below(999)])}`, bits: 10 },
      { text: '(uint8_t)k', bits: 8 },
      { text: '(int)i', bits: 8 },
    ];
    return below(4) === 0 ? pick(others) : load;
  }

  private operate(a: Integer, operator: string, b: Integer, bits: number): Integer {
    if (bits <= 30) return { text: `(${a.text} ${operator} ${b.text})`, bits };
    const type = Math.max(a.bits, b.bits) > 32 ? 'uint64_t' : 'uint32_t';
    return {
      text: `(${type.slice(this.random.below(2))})((${type})${a.text} ${operator} (${type})${b.text})`,
      bits: type === 'uint64_t' ? 64 : 32,
    };
  }

  integer(depth: number): Integer {
    const { pick, below } = this.random;
    if (depth === 0) return this.leaf();
    const [a, b] = [this.integer(depth - 1), this.integer(below(depth))];
    const bits = Math.max(a.bits, b.bits);
    const sum = (operator: string, x = a, y = b) => this.operate(x, operator, y, bits + 1);
    const same = (text: string) => ({ text: `(${text})`, bits: bits + 1 });
    const [low, high] = pick([
      [0, 255],
      [-128, 127],
      [-32768, 32767],
      [0, 65535],
      [3, 200],
      [1, 254],
    ]);
    const { text: x } = pick([sum('+'), sum('-'), a]);
    const test = pick(['<', '<=', '>', '>=']);
    const narrow = pick(TYPES.slice(0, 4));
    return pick([
      sum('+'),
      sum('-'),
      this.operate(a, '*', b, a.bits + b.bits),
      same(`${a.text} ${pick(['&', '|', '^'])} ${b.text}`),
      same(`${a.text} >> ${pick([1, 3, 7, 8, 9, '(k & 7)', `(${b.text} & 7)`])}`),
      same(`${a.text} ${pick(['/', '%'])} ${pick([2, 3, 10, 16, 255])}`),
      same(`${a.text} ${test} ${b.text} ? ${a.text} : ${b.text}`),
      same(`${a.text} ${test} ${b.text} ? ${sum('-').text} : ${pick([sum('-', b, a).text, '0'])}`),
      { text: `(${x} < ${low} ? ${low} : ${x} > ${high} ? ${high} : ${x})`, bits: Math.max(bits + 1, 17) },
      {
        text: `(${x} ${test} ${high} ? ${pick([`${high + below(3) - 1} : ${x}`, `${x} : ${high + below(3) - 1}`])})`,
        bits: Math.max(bits + 1, 17),
      },
      ...(bits < 30
        ? [
            same(`abs(${sum('-').text})`),
            same(`(${a.text} + ${b.text} + 1) >> 1`),
            same(`${x} ${test} 0 ? -${x} : ${x}`),
          ]
        : []),
      { text: `(${narrow})${a.text}`, bits: BITS[narrow] },
      { text: `(${this.condition()})`, bits: 1 },
    ]);
  }

  /** It stays below 2 ** 17, however often it is fed back. */
  float(depth: number): string {
    const { pick } = this.random;
    const floats = this.arrays.filter(({ type }) => isFloat(type));
    if (depth === 0)
      return floats.length > 0 ? this.place(pick(floats)) : `(float)(int16_t)${this.integer(1).text}`;
    const [a, b] = [this.float(depth - 1), this.float(depth - 1)];
    return `(${pick([`(${a} + ${b}) * 0.5f`, `${a} * 0.3f - ${b} / 3`, `${a} < ${b} ? ${a} : ${b}`, `__builtin_fabs(${a})`, `-${a}`, `(float)(uint8_t)${this.leaf().text}`])})`;
  }

  private condition(): string {
    const { pick, below } = this.random;
    const test = () => `${this.leaf().text} ${pick(['<', '>', '<=', '!=', '=='])} ${this.leaf().text}`;
    return below(4) === 0 ? `${test()} ${pick(['&&', '||'])} ${test()}` : test();
  }

  private store(array, place = this.place(array)) {
    const depth = 1 + this.random.below(2);
    return `${place} = ${isFloat(array.type) ? this.float(depth) : this.integer(depth).text};`;
  }

  statement(depth: number): string {
    const { pick, below } = this.random;
    const array = pick(this.arrays);
    const [value, place] = [this.integer(below(3)).text, this.place(array)];
    const fields = 2 + below(3);
    const branches = () => [
      `if (${this.condition()}) { ${this.statement(depth - 1)} }`,
      `if (${this.condition()}) { ${this.statement(depth - 1)} } else { ${this.statement(depth - 1)} }`,
      `if (${this.condition()}) ${this.store(array, place)} else ${this.store(array, place)}`,
    ];
    return pick([
      ...range(5).map(() => this.store(array)),
      `sum += ${value};`,
      `if (${this.condition()}) top = ${pick(['k', '1'])};`,
      `{ S x = ${value}; ${this.place(array)} = (int16_t)(x ^ top); top = x; }`,
      `sum ${pick(['+=', '-=', '^=', '|=', '*=', '&='])} ${value};`,
      `{ S x = ${value}; top = x ${pick(['<', '>'])} top ? x : top; }`,
      pick([`last = ${value};`, `last = sum += ${value};`, `sum = ${value} - sum;`]),
      ...(this.isStrided
        ? [
            range(fields)
              .map((field) => this.store(array, `${array.name}[${fields} * i + ${(field + 1) % fields}]`))
              .join(' '),
          ]
        : []),
      ...(depth > 0 ? branches() : []),
    ]);
  }
}

function caseText(random, index: number) {
  const { pick, below } = random;
  const writer = new LoopWriter(random);
  const { arrays } = writer;
  const length = pick(['n', 'n', 'n', '64', '37']);
  const heading = pick([
    `i = 0; i < ${length}; i++`,
    `i = 0; i < ${length}; i++`,
    `i = k & 3; i < ${length}; i++`,
    `i = ${length}; i > 0; i--`,
    `i = 0; i < ${length}; i += 2`,
  ]);
  const pointers = arrays.map(
    ({ type }, place) => `${type}s[${pick([place, place, 0])}] + (turn * ${below(7)} + ${below(3)}) % 36`,
  );
  const used = [...new Set(arrays.map(({ type }) => type))];
  return `
static __attribute__((${pick(['noinline', 'always_inline'])})) uint64_t loop${index}(${arrays.map(({ name, type }) => `${type} *${name}`).join(', ')}, int n, int k) {
  typedef ${pick(TYPES.slice(0, 7))} S;
  ${pick(['uint32_t', 'uint32_t', 'uint64_t'])} sum = k, last = 0;
  S top = 9;
  ${pick(['int', 'int', 'unsigned', 'size_t'])} i;
  for (${heading}) { ${range(1 + below(2))
    .map(() => writer.statement(2))
    .join(' ')} }
  return (sum * 31 + (uint64_t)top) * 31 + last + i;
}
uint32_t case${index}(int turn) {
  ${used.map((type) => `memcpy(${type}s, ${type}_start, sizeof ${type}s);`).join(' ')}
  uint64_t result = loop${index}(${pointers.join(', ')}, lengths[turn], turn * 77 + 1);
  ${used.map((type) => `result = digest(result, ${type}s, sizeof ${type}s);`).join(' ')}
  return result >> 32;
}`;
}

function arraysText(random, type: string) {
  const edges = [0, 1, -1, 127, 128, 255, -128, 32767, -32768];
  const integer = () =>
    random.pick([random.pick(edges), random.next() | 0, random.next() >> 20, random.below(256)]);
  const value = () =>
    isFloat(type)
      ? `${random.below(4000) - 2000}.25`
      : type === 'int64_t'
        ? `${integer()} * ${random.pick([1, 1 << 30])}ll`
        : integer();
  return `${type} ${type}s[3][${ELEMENTS}], ${type}_start[3 * ${ELEMENTS}] = {${range(3 * ELEMENTS).map(value)}};`;
}

/** A file in which `case0`, `case1` and so on each take an index into `LENGTHS`. `digest` is in a file of its own. */
export function loopsText(seed: number, count: number) {
  const random = seeded(seed);
  return [
    '#include <stddef.h>\n#include <stdint.h>\n#define abs __builtin_abs\n#define memcpy __builtin_memcpy',
    'uint64_t digest(uint64_t, const void *, int);',
    `int lengths[] = {${LENGTHS}};`,
    ...TYPES.map((type) => arraysText(random, type)),
    ...range(count).map((index) => caseText(random, index)),
  ].join('\n');
}

/** It takes 512 bits at a time, which the interpreter does as quickly as 64. */
export const DIGEST = `
define i64 @digest(i64 %start, ptr %bytes, i32 %size) noinline {
entry:
  %first = zext i64 %start to i512
  br label %loop
loop:
  %at = phi i32 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i512 [ %first, %entry ], [ %mixed, %loop ]
  %place = getelementptr i8, ptr %bytes, i32 %at
  %chunk = load i512, ptr %place, align 1
  %tripled = mul i512 %sum, 3
  %mixed = add i512 %tripled, %chunk
  %next = add i32 %at, 64
  %more = icmp ult i32 %next, %size
  br i1 %more, label %loop, label %done
done:
  %words = bitcast i512 %mixed to <8 x i64>
  %spread = mul <8 x i64> %words, <${range(8)
    .map((lane) => `i64 ${BigInt.asIntN(64, 0x9e3779b97f4a7c15n * BigInt(2 * lane + 1))}`)
    .join(', ')}>
  %digest = call i64 @llvm.vector.reduce.add(<8 x i64> %spread)
  ret i64 %digest
}`;
