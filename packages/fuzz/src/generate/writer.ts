import type { Random } from './random.js';
import {
  bitsOf,
  I1,
  I32,
  I64,
  int,
  isFloat,
  isScalar,
  lanesOf,
  membersOf,
  SCALARS,
  shapedLike,
} from './types.js';

export interface Variable {
  readonly name: string;
  readonly type: string;
}

/** What a function or a statement may do to memory that is not the function's own. */
export type Memory = 'none' | 'read' | 'any';

export function allows(outer: Memory, inner: Memory): boolean {
  return outer === 'any' || inner === 'none' || outer === inner;
}

export interface Callee {
  readonly name: string;
  /** After the pointer that every function takes first. */
  readonly params: readonly string[];
  readonly results: readonly string[];
  readonly isC: boolean;
  /** A C function that passes aggregates as LLVM does. */
  readonly isMemberwise?: boolean;
  readonly memory: Memory;
  readonly mayThrow: boolean;
}

/** Writes one statement. */
export type Statement = (f: Writer) => void;

export interface Surroundings {
  readonly random: Random;
  /** The integer type as wide as a pointer. No draw may depend on it. */
  readonly word: string;
  readonly callees: readonly Callee[];
  /** Each as often as it should be chosen; those that hold others apart. */
  readonly simple: readonly Statement[];
  readonly nesting: readonly Statement[];
}

const MAX_DEPTH = 3;
const MOST_EXTRACTED_LANES = 2;
const FLOAT_LITERALS = [
  '0.0',
  '-0.0',
  '1.0',
  '-2.5',
  '0.125',
  '3.0e9',
  '-1.0e19',
  '7.0',
  '0.1',
  '16777217.0',
];

/** The text of one function as it grows, and what is in scope at its end. */
export class Writer {
  readonly random: Random;
  readonly lines: string[] = [];
  /** The values that dominate the current place, and that statements may use as they like. */
  readonly values: Variable[] = [];
  /** The counters of the enclosing loops: `int<32>`s from 0 to 63. */
  readonly counters: string[] = [];
  /** Slots, with the type of what each holds. */
  readonly slots: Variable[] = [];
  private readonly mentions = new Map<string, number>();
  private depth = 0;
  private nameCount = 0;

  constructor(
    readonly own: Callee,
    readonly surroundings: Surroundings,
  ) {
    this.random = surroundings.random;
  }

  name(stem: string = 'v'): string {
    return `%${stem}${this.nameCount++}`;
  }

  do(text: string): void {
    this.lines.push(`    ${text}`);
    for (const [name] of text.matchAll(/%v\d+/g)) this.mentions.set(name, (this.mentions.get(name) ?? 0) + 1);
  }

  /** A result that only its maker will use. */
  temporary(text: string): string {
    const name = this.name();
    this.do(`${name} = ${text}`);
    return name;
  }

  emit(type: string, text: string): string {
    return this.offer(this.temporary(text), type);
  }

  offer(name: string, type: string): string {
    this.values.push({ name, type });
    return name;
  }

  /** Starts a block, and gives its parameters, which are not yet offered. */
  block(label: string, types: readonly string[] = [], exception?: string): string[] {
    const params = types.map(() => this.name());
    const list = params.map((param, index) => `<${types[index]}> ${param}`).join(' ');
    this.lines.push(`  ${label}(${list})${exception ? ` [${exception}]` : ''}:`);
    return params;
  }

  literal(type: string): string {
    const { random } = this;
    const members = membersOf(type);
    if (members.length > 0) return `{${members.map((member) => this.literal(member)).join(' ')}}`;
    const { lane, length } = lanesOf(type);
    if (lane !== type) {
      const splat = random.oneIn(2) ? this.literal(lane) : undefined;
      return `{${Array.from({ length }, () => splat ?? this.literal(lane)).join(' ')}}`;
    }
    if (isFloat(type)) return random.pick(FLOAT_LITERALS) + type[0];
    const power = 1n << BigInt(random.below(bitsOf(type)));
    const [small, large] = [BigInt(random.below(40)), BigInt(random.below(2 ** 30)) ** 3n];
    const nearEncodingLimit = BigInt(random.pick([127, 255, 1020, 4095, 65535]) + random.below(3) - 1);
    const repeatedByte = BigInt(random.below(256) * random.pick([0x00010001, 0x01000100, 0x01010101]));
    const number = random.pick([
      0n,
      1n,
      -1n,
      small,
      small,
      power,
      power - 1n,
      -power,
      large,
      nearEncodingLimit,
      repeatedByte,
    ]);
    return String(BigInt.asIntN(bitsOf(type), number));
  }

  /** Between scalars, or between vectors of one length. */
  convert({ name, type: from }: Variable, to: string): string {
    const { random } = this;
    const [source, target] = [lanesOf(from).lane, lanesOf(to).lane];
    if (from === to) return name;
    const narrows = bitsOf(source) > bitsOf(target);
    const fromInt = isFloat(target) ? ['SITOFP', 'UITOFP'] : narrows ? ['TRUNC'] : ['ZEXT', 'SEXT'];
    const fromFloat = isFloat(target) ? [narrows ? 'FPTRUNC' : 'FPEXT'] : ['FPTOSI', 'FPTOUI'];
    return this.emit(to, `${random.pick(isFloat(source) ? fromFloat : fromInt)} <${from} ${to}> ${name}`);
  }

  /** A value of exactly this type that is in scope, most likely a recent one. */
  find(type: string): string | undefined {
    const alike = this.values.filter((value) => value.type === type);
    return alike.length === 0
      ? undefined
      : this.random.pick(this.random.oneIn(2) ? alike.slice(-3) : alike).name;
  }

  /** A value that is no literal. */
  value(type: string): string {
    const known = this.random.oneIn(6) ? undefined : this.find(type);
    if (known) return known;
    if (isScalar(type))
      return this.convert(this.random.pick(this.values.filter((each) => isScalar(each.type))), type);
    const whole = this.find(type) ?? this.literal(type);
    const members = membersOf(type);
    if (members.length > 0) {
      const index = this.random.below(members.length);
      return this.emit(type, `INSERTVALUE <${type} ${index}> ${whole} ${this.value(members[index])}`);
    }
    const { lane, length } = lanesOf(type);
    return this.emit(
      type,
      `INSERTELEMENT <${type} ${I64}> ${whole} ${this.random.below(length)} ${this.value(lane)}`,
    );
  }

  operand(type: string): string {
    return this.random.oneIn(3) ? this.literal(type) : this.value(type);
  }

  anyScalar(): string {
    return this.random.pick(SCALARS);
  }

  /** Makes the function's result depend on every part of a value. */
  observe({ name, type }: Variable): void {
    for (const [index, member] of membersOf(type).entries())
      this.observe({ name: this.temporary(`EXTRACTVALUE <${type} ${index}> ${name}`), type: member });
    const { lane, length } = lanesOf(type);
    if (!isScalar(lane)) return;
    if (length > MOST_EXTRACTED_LANES && this.own.memory === 'any') {
      this.observeInMemory({ name, type });
      return;
    }
    for (let index = 0; index < length; index++) {
      const part = lane === type ? name : this.temporary(`EXTRACTELEMENT <${type} ${I64}> ${name} ${index}`);
      for (const word of this.wordsOf({ name: part, type: lane })) {
        const scaled = this.temporary(`MUL <${I64}> ${this.temporary(`LOAD PTR <${I64}> %hash`)} 1000003`);
        this.do(`STORE PTR <${I64}> %hash ${this.temporary(`XOR <${I64}> ${scaled} ${word}`)}`);
      }
    }
  }

  /** Runs `write`, and then observes what it made and left unused, and a little more. All that goes out of scope. */
  scoped(write: () => void): void {
    const known = this.values.length;
    write();
    for (const value of this.values.slice(known))
      if (!this.isUsed(value) || this.random.oneIn(6)) this.observe(value);
    this.values.length = known;
  }

  /** Up to `most` statements. */
  statements(most: number): void {
    const { random, surroundings } = this;
    for (let left = random.below(most); left >= 0; left--) {
      const nests = this.depth < MAX_DEPTH && random.oneIn(4);
      const deeper = nests ? 1 + random.below(2) : 0;
      this.depth += deeper;
      random.pick(nests ? surroundings.nesting : surroundings.simple)(this);
      this.depth -= deeper;
    }
  }

  private isUsed({ name }: Variable): boolean {
    return (this.mentions.get(name) ?? 0) > 1;
  }

  private observeInMemory({ name, type }: Variable): void {
    const { lane, length } = lanesOf(type);
    const stored = lane === I1 ? shapedLike(type, int(8)) : type;
    const value =
      stored === type ? this.withoutNaN({ name, type }) : this.temporary(`SEXT <${type} ${stored}> ${name}`);
    const words = Math.ceil((length * bitsOf(lanesOf(stored).lane)) / 64);
    this.do(`STORE PTR ALIGN(8) <${stored}> @observed ${value}`);
    this.do(`CALL <(${I32}) -> ()> @absorb (${words})`);
  }

  /** A NaN's bits are not defined, so another number takes its place. */
  private withoutNaN({ name, type }: Variable): string {
    if (!isFloat(lanesOf(type).lane)) return name;
    const isNumber = this.temporary(`FORD <${type}> ${name} ${name}`);
    return this.temporary(
      `SELECT <${shapedLike(type, I1)} ${type}> ${isNumber} ${name} ${this.literal(type)}`,
    );
  }

  private wordsOf({ name, type }: Variable): string[] {
    if (isFloat(type)) {
      const bits = `int<${bitsOf(type)}>`;
      const number = this.withoutNaN({ name, type });
      return this.wordsOf({ name: this.temporary(`BITCAST <${type} ${bits}> ${number}`), type: bits });
    }
    if (type === I64) return [name];
    if (bitsOf(type) < 64)
      return [this.temporary(`${this.random.pick(['ZEXT', 'SEXT'])} <${type} ${I64}> ${name}`)];
    const high = this.temporary(`LSHR <${type}> ${name} ${bitsOf(type) - 64}`);
    return [name, high].map((each) => this.temporary(`TRUNC <${type} ${I64}> ${each}`));
  }
}
