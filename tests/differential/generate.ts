import fc from 'fast-check';

const WIDTHS = [
  1,
  6,
  8,
  8,
  8,
  16,
  16,
  24,
  ...new Array(9).fill(32),
  52,
  ...new Array(5).fill(64),
  96,
  128,
  136,
];
const INTS = WIDTHS.map((bits) => `int<${bits}>`);
const FLOATS = ['float', 'double'];
const [I1, I32, I64, PTR] = ['int<1>', 'int<32>', 'int<64>', 'uptr<void>'];
const INT_OPS = 'ADD ADD ADD SUB SUB MUL AND OR XOR XOR SHL LSHR ASHR SDIV UDIV SREM UREM'.split(' ');
const INT_TESTS = 'EQ NE SLT SLE SGT SGE ULT ULE UGT UGE'.split(' ');
const FLOAT_TESTS = 'FOEQ FONE FOLT FOLE FOGT FOGE FUEQ FUNE FULT FULE FUGT FUGE FORD FUNO'.split(' ');
const INTRINSICS = { ctlz: 1, cttz: 1, ctpop: 1, smax: 2, umin: 2, rotl: 2, fshr: 3, 'sadd.sat': 2 };
/** Loops index at most 64 elements of 32 bytes from a displacement of up to 256. */
const ARRAY_BYTES = 4096;

const bitsOf = (type) => Number(/\d+/.exec(type)?.[0] ?? 0);
const isFloat = (type) => FLOATS.includes(type);

/** Writes one function whose behaviour is defined for all arguments. */
class FunctionWriter {
  lines = [];
  /** The values that dominate the current place. */
  values = [];
  /** Loop counters, as 32-bit values below 64. */
  counters = [];
  names = 0;

  constructor(random, word, callees) {
    Object.assign(this, random, { word, callees });
  }

  emit(type, text) {
    const name = `%v${this.names++}`;
    this.lines.push(`    ${name} = ${text}`);
    if (type !== PTR && !type.includes(' ')) this.values.push({ name, type });
    return name;
  }

  label() {
    return `%b${this.names++}`;
  }

  anyType() {
    return this.pick([...INTS, ...FLOATS, ...FLOATS]);
  }

  literal(type) {
    if (isFloat(type)) return this.pick(['0.0', '1.0', '-2.5', '0.125', '3.0e9', '-1.0e19', '7.0']) + type[0];
    const power = 1n << BigInt(this.below(bitsOf(type)));
    const number = this.pick([
      0n,
      1n,
      -1n,
      BigInt(this.below(40)),
      power,
      power - 1n,
      -power,
      BigInt(this.below(2 ** 30)) ** 3n,
    ]);
    return String(BigInt.asIntN(bitsOf(type), number));
  }

  convert({ name, type: from }, to) {
    if (from === to) return name;
    const resize = bitsOf(from) > bitsOf(to) ? 'TRUNC' : this.pick(['ZEXT', 'SEXT']);
    const fromInt = isFloat(to) ? this.pick(['SITOFP', 'UITOFP']) : resize;
    const fromFloat = isFloat(to) ? (to === 'float' ? 'FPTRUNC' : 'FPEXT') : this.pick(['FPTOSI', 'FPTOUI']);
    return this.emit(to, `${isFloat(from) ? fromFloat : fromInt} <${from} ${to}> ${name}`);
  }

  value(type) {
    const alike = this.values.filter((value) => value.type === type);
    if (alike.length === 0 || this.below(6) === 0) return this.convert(this.pick(this.values), type);
    return this.pick(this.below(2) ? alike.slice(-3) : alike).name;
  }

  operand(type) {
    return this.below(3) === 0 ? this.literal(type) : this.value(type);
  }

  condition() {
    const type = this.anyType();
    const test = this.emit(
      I1,
      `${this.pick(isFloat(type) ? FLOAT_TESTS : INT_TESTS)} <${type}> ${this.value(type)} ${this.operand(type)}`,
    );
    return this.below(4) > 0
      ? test
      : this.emit(I1, `${this.pick(['AND', 'OR', 'XOR'])} <${I1}> ${test} ${this.condition()}`);
  }

  arithmetic() {
    const type = this.anyType();
    const op = this.pick(isFloat(type) ? ['FADD', 'FSUB', 'FMUL', 'FDIV'] : INT_OPS);
    let right = this.operand(type);
    if (/^.(DIV|REM)/.test(op) && !isFloat(type) && (right === '0' || right[0] === '%'))
      right = this.emit(type, `OR <${type}> ${right} 1`);
    this.emit(type, `${op} <${type}> ${this.value(type)} ${right}`);
  }

  intrinsic() {
    const [name, count] = this.pick(Object.entries(INTRINSICS));
    const type = this.pick(INTS.filter((each) => bitsOf(each) >= 8));
    this.emit(
      type,
      `COMMINST @muster.${name} <${type}> (${Array.from({ length: count }, () => this.value(type)).join(' ')})`,
    );
  }

  select() {
    const type = this.anyType();
    this.emit(type, `SELECT <${I1} ${type}> ${this.condition()} ${this.operand(type)} ${this.operand(type)}`);
  }

  vector() {
    const [lane, length] = [this.pick(['int<8>', I32, I64]), this.pick([2, 3, 4])];
    const type = `vector<${lane} ${length}>`;
    const index = () => this.emit(I32, `UREM <${I32}> ${this.operand(I32)} ${length}`);
    const loaded = this.emit(type, `LOAD PTR ALIGN(1) <${type}> ${this.address(1)}`);
    const changed = this.emit(
      type,
      `INSERTELEMENT <${type} ${I32}> ${loaded} ${index()} ${this.value(lane)}`,
    );
    const result = this.emit(
      type,
      `${this.pick(['ADD', 'MUL', 'XOR', 'LSHR'])} <${type}> ${changed} ${loaded}`,
    );
    this.emit(lane, `EXTRACTELEMENT <${type} ${I32}> ${result} ${index()}`);
  }

  address(size) {
    const { word } = this;
    const base = this.pick(['@first', '@second', '%given']);
    const step = (from, offset) => this.emit(PTR, `PTRADD <${PTR} ${PTR}> ${from} ${offset}`);
    if (this.below(3) === 0) return step(base, this.below(4) * size);
    const index =
      this.counters.length > 0 && this.below(4) > 0
        ? this.pick(this.counters)
        : this.emit(I32, `AND <${I32}> ${this.value(I32)} 63`);
    // The word's width must not change how many draws are made, nor what later values can be.
    const [extension, scale, displacement] = [
      this.pick(['ZEXT', 'SEXT']),
      this.pick([size, size, 24]),
      this.below(8) * size,
    ];
    const wide = word === I32 ? index : this.emit(PTR, `${extension} <${I32} ${word}> ${index}`);
    return step(step(base, this.emit(PTR, `MUL <${word}> ${wide} ${scale}`)), displacement);
  }

  /** Floats stay out of the arrays, since the bits of a NaN are not defined. */
  access() {
    const type = this.pick(INTS.filter((each) => bitsOf(each) % 8 === 0));
    const address = this.address(2 ** Math.ceil(Math.log2(bitsOf(type) / 8)));
    if (this.below(2)) this.emit(type, `LOAD PTR ALIGN(1) <${type}> ${address}`);
    else this.lines.push(`    STORE PTR ALIGN(1) <${type}> ${address} ${this.operand(type)}`);
  }

  variable() {
    const { name, type } = this.pick(this.variables);
    if (this.below(2)) this.emit(type, `LOAD PTR <${type}> ${name}`);
    else this.lines.push(`    STORE PTR <${type}> ${name} ${this.operand(type)}`);
  }

  /** Reads and writes the bytes of one slot at several types. */
  union() {
    const bytes = this.pick([1, 2, 4, 8]);
    const type = `int<${bytes * 8}>`;
    const address = this.emit(PTR, `PTRADD <${PTR} ${PTR}> %union ${this.below(16 / bytes) * bytes}`);
    if (this.below(2)) this.emit(type, `LOAD PTR <${type}> ${address}`);
    else this.lines.push(`    STORE PTR <${type}> ${address} ${this.value(type)}`);
  }

  callText({ name, params, results, isC }, op = 'CALL') {
    const signature = `(${[PTR, ...params].join(' ')}) -> (${results.join(' ')})`;
    const args = [
      this.pick(['@first', '@second', '%given']),
      ...params.map((type) => this.operand(type)),
    ].join(' ');
    return `${isC ? `CCALL #DEFAULT <ufuncptr<${signature}> ${signature}>` : `${op} <${signature}>`} ${name} (${args})`;
  }

  call() {
    if (this.callees.length === 0 || this.counters.length > 1) return;
    const callee = this.pick(this.callees);
    const text = this.callText(callee);
    const results = callee.results.map((type) => ({ name: `%v${this.names++}`, type }));
    this.lines.push(`    (${results.map((result) => result.name).join(' ')}) = ${text}`);
    this.values.push(...results);
  }

  mix(value) {
    const old = this.emit(PTR, `LOAD PTR <${I64}> %hash`);
    const scaled = this.emit(PTR, `MUL <${I64}> ${old} 1000003`);
    this.lines.push(
      `    STORE PTR <${I64}> %hash ${this.emit(PTR, `XOR <${I64}> ${scaled} ${this.convert(value, I64)}`)}`,
    );
  }

  /** Some statements, whose values are then mixed into the hash and forgotten. */
  scope(depth, most) {
    const known = this.values.length;
    for (let left = this.below(most); left >= 0; left--) this.statement(depth);
    for (const value of this.values.slice(known)) if (this.below(2)) this.mix(value);
    this.values.length = known;
  }

  arms(depth, labels, join) {
    for (const label of labels) {
      this.lines.push(`  ${label}():`);
      this.scope(depth + 1 + this.below(2), 3);
      this.lines.push(`    BRANCH ${join}()`);
    }
    this.lines.push(`  ${join}():`);
  }

  branch(depth) {
    const [ifTrue, ifFalse, join] = [this.label(), this.label(), this.label()];
    const hasElse = this.below(2);
    this.lines.push(`    BRANCH2 ${this.condition()} ${ifTrue}() ${hasElse ? ifFalse : join}()`);
    this.arms(depth, hasElse ? [ifTrue, ifFalse] : [ifTrue], join);
  }

  switch(depth) {
    const type = this.pick(['int<8>', I32, I64]);
    const [first, gap] = [this.pick([0, 1, -3]), this.pick([1, 1, 2, 9])];
    const tested = this.emit(type, `SREM <${type}> ${this.value(type)} ${gap * 11}`);
    const labels = Array.from({ length: 1 + this.below(5) }, () => this.label());
    const join = this.label();
    const cases = [...labels, ...labels.map(() => this.pick(labels))].map(
      (label, index) => `${first + index * gap} ${label}()`,
    );
    this.lines.push(`    SWITCH <${type}> ${tested} ${join}() { ${cases.join(' ')} }`);
    this.arms(depth, labels, join);
  }

  loop(depth) {
    const [head, body, done] = [this.label(), this.label(), this.label()];
    const bound = this.below(2) ? this.below(12) : this.emit(I32, `AND <${I32}> ${this.value(I32)} 15`);
    const [start, test, limit, step] = this.pick([
      [0, 'SLT', bound, 1],
      [0, 'ULT', bound, 1],
      [0, 'NE', bound, 1],
      [1, 'SLE', bound, 2],
      [bound, 'SGT', 0, -1],
      [bound, 'NE', 0, -1],
    ]);
    const counter = `%v${this.names++}`;
    this.lines.push(`    BRANCH ${head}(${start})`, `  ${head}(<${I32}> ${counter}):`);
    this.lines.push(
      `    BRANCH2 ${this.emit(I1, `${test} <${I32}> ${counter} ${limit}`)} ${body}() ${done}()`,
      `  ${body}():`,
    );
    const known = this.values.length;
    if (this.below(2)) this.values.push({ name: counter, type: I32 });
    this.counters.push(counter);
    this.scope(depth + 1 + this.below(2), this.pick([2, 6]));
    if (this.below(5) === 0) {
      const rest = this.label();
      this.lines.push(`    BRANCH2 ${this.condition()} ${rest}() ${done}()`, `  ${rest}():`);
    }
    this.counters.pop();
    this.lines.push(
      `    BRANCH ${head}(${this.emit(I32, `ADD ${this.pick(['', 'NSW'])} <${I32}> ${counter} ${step}`)})`,
      `  ${done}():`,
    );
    this.values.length = known;
  }

  statement(depth) {
    const plain =
      'arithmetic arithmetic arithmetic arithmetic select access access access variable variable union intrinsic vector call';
    this[this.pick(`${plain}${depth < 3 ? ' branch branch loop loop loop switch' : ''}`.split(' '))](depth);
  }

  write({ name, params, results, isC }) {
    this.values = params.map((type, index) => ({ name: `%p${index}`, type }));
    const declared = [`<${PTR}> %given`, ...this.values.map((param) => `<${param.type}> ${param.name}`)];
    this.variables = Array.from({ length: 1 + this.below(12) }, (_, index) => ({
      name: `%s${index}`,
      type: this.anyType(),
    }));
    for (const slot of [
      ...this.variables,
      { name: '%hash', type: I64 },
      { name: '%union', type: 'int<128>' },
    ]) {
      this.lines.push(
        `    ${slot.name} = SLOT ALIGN(8) 32`,
        `    STORE PTR ALIGN(8) <${slot.type}> ${slot.name} ${this.literal(slot.type)}`,
      );
    }
    this.scope(0, 14);
    for (const { name: slot, type } of this.variables)
      this.mix({ name: this.emit(type, `LOAD PTR <${type}> ${slot}`), type });
    const hash = { name: this.emit(I64, `LOAD PTR <${I64}> %hash`), type: I64 };
    const next = isC
      ? undefined
      : this.callees.find((callee) => !callee.isC && `${callee.results}` === `${results}`);
    this.lines.push(`    STORE PTR <${I64}> %given ${hash.name}`);
    this.lines.push(
      `    ${next ? this.callText(next, 'TAILCALL') : `RET (${results.map((type) => this.convert(hash, type)).join(' ')})`}`,
    );
    const attributes = `${isC ? '#C ' : ''}INTERNAL ${this.pick(['', 'NOINLINE'])}`;
    return `.funcdef ${name} <(${[PTR, ...params].join(' ')}) -> (${results.join(' ')})> ${attributes} {\n  %entry(${declared.join(' ')}):\n${this.lines.join('\n')}\n}`;
  }
}

const MAIN = `.funcdef @main <(int<64>) -> (int<64>)> {
  %entry(<int<64>> %seed):
    %result = CALL <(uptr<void> int<64>) -> (int<64>)> @top (@first %seed)
    BRANCH %sum(0 %result)
  %sum(<WORD> %at <int<64>> %total):
    %a = PTRADD <uptr<void> uptr<void>> @first %at
    %b = PTRADD <uptr<void> uptr<void>> @second %at
    %x = LOAD PTR <int<64>> %a
    %y = LOAD PTR <int<64>> %b
    %scaled = MUL <int<64>> %total 31
    %both = SUB <int<64>> %x %y
    %more = ADD <int<64>> %scaled %both
    %next = ADD <WORD> %at 8
    %goes = ULT <WORD> %next ${ARRAY_BYTES}
    BRANCH2 %goes %sum(%next %more) %done()
  %done():
    RET %more
}`;

/** A random program, with `@main(int<64>) -> int<64>`, that computes the same on every target. */
export function generateProgram(seed: number, pointerBytes: number) {
  const draws = fc.sample(fc.noBias(fc.nat()), { seed, numRuns: 10_007 });
  let drawn = 0;
  const below = (limit) => draws[drawn++ % draws.length] % limit;
  const random = { below, pick: (choices) => choices[below(choices.length)] };
  const anyTypes = (most) =>
    Array.from({ length: 1 + below(most) }, () => random.pick([...INTS, ...FLOATS, ...FLOATS]));
  const sharedResults = anyTypes(8);
  const functions = Array.from({ length: below(4) }, (_, index) => {
    const isC = below(3) === 0;
    return { name: `@f${index}`, isC, params: anyTypes(12), results: isC ? anyTypes(1) : sharedResults };
  });
  functions.push({ name: '@top', isC: false, params: [I64], results: [I64] });
  const word = `int<${pointerBytes * 8}>`;
  const letters = () =>
    Array.from({ length: ARRAY_BYTES }, () => String.fromCharCode(97 + below(26))).join('');
  const data = ['first', 'second'].map(
    (name) => `.data @${name} ${ARRAY_BYTES} INTERNAL ALIGN(32) = "${letters()}"`,
  );
  const bodies = functions.map((each, index) =>
    new FunctionWriter(random, word, functions.slice(Math.max(0, index - 2), index)).write(each),
  );
  return [...data, ...bodies, MAIN.replaceAll('WORD', word)].join('\n');
}
