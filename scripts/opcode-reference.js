// Writes docs/opcodes.md from the opcode table. With `--check`, fails if that page differs instead.
import { readFileSync, writeFileSync } from 'node:fs';
import { parseArgs } from 'node:util';
import { Effect, Flag, OPCODES, Outcome } from '@muster/core-ir';

/** @typedef {import('@muster/core-ir').OpcodeInfo} OpcodeInfo */

const PAGE = new URL('../docs/opcodes.md', import.meta.url);

const INTRODUCTION = `# Opcodes

\`npm run opcodes\` writes this page from the opcode table. [ir.md](ir.md) has the types, and says what each flag promises.
\`T\`, \`U\` and \`I\` are types, \`sig\` a signature, and \`dest\` a block with its arguments. Arithmetic, comparisons and
conversions also work lane by lane on vectors. Flags follow the opcode. \`EXC(dest dest)\` gives the normal and the
exceptional way on; \`KEEPALIVE(%v ...)\` names the values that a client may look at while the frame waits.
`;

/** What follows the opcode, by form. */
const SYNTAX = {
  unary: '<T> %x',
  binary: '<T> %a %b',
  compare: '<T> %a %b',
  convert: '<T U> %x',
  select: '<int<1> T> %if %yes %no',
  branch: 'dest',
  branch2: '%if dest dest',
  switch: '<T> %x dest { 1 dest ... }',
  call: '<sig> %f (%a ...)',
  ccall: '#DEFAULT <T sig> %f (%a ...)',
  return: '(%a ...)',
  throw: '%object',
  nullary: '',
  extractValue: '<T n> %whole',
  insertValue: '<T n> %whole %part',
  extractElement: '<T I> %whole %index',
  insertElement: '<T I> %whole %index %part',
  shuffle: '<T U> %a %b %mask',
  allocate: '<T>',
  allocateHybrid: '<T I> %length',
  getIref: '<T> %ref',
  getField: '<T n> %place',
  getElement: '<T I> %place %index',
  shiftIref: '<T I> %place %count',
  getVarPart: '<T> %place',
  load: 'order <T> %place',
  store: 'order <T> %place %x',
  cmpxchg: 'order order <T> %place %expected %desired',
  atomicRmw: 'order operator <T> %place %x',
  fence: 'order',
  trap: '<T ...>',
  watchpoint: 'id <T ...> dest dest WPEXC(dest)',
  wpbranch: 'id dest dest',
  newThread: '%stack THREADLOCAL(%ref) PASS_VALUES <T ...> (%a ...)',
  swapStack: '%stack RET_WITH <T ...> PASS_VALUES <U ...> (%a ...)',
  intrinsic: '@name [#FLAG ...] <T ...> <[sig ...]> (%a ...)',
  ptrAdd: '<T U> %address %bytes',
  slot: 'size',
};

/** Those of comparisons follow from the table. */
const MEANINGS = {
  ADD: 'the sum, wrapped',
  SUB: 'the difference, wrapped',
  MUL: 'the product, wrapped',
  SDIV: 'the signed quotient, rounded towards zero',
  SREM: 'the signed remainder',
  UDIV: 'the unsigned quotient',
  UREM: 'the unsigned remainder',
  SHL: 'shifts left, by the low bits of the count',
  LSHR: 'shifts right, bringing in zeros',
  ASHR: 'shifts right, keeping the sign',
  AND: 'bitwise and',
  OR: 'bitwise or',
  XOR: 'bitwise exclusive or',
  FADD: 'the float sum',
  FSUB: 'the float difference',
  FMUL: 'the float product',
  FDIV: 'the float quotient',
  FREM: "the float remainder, as C's `fmod`",
  FNEG: 'flips the sign',
  FREEZE: 'its operand, but the same at every use even if that is unspecified',
  TRUNC: 'the low bits',
  ZEXT: 'widens with zeros',
  SEXT: 'widens with the sign',
  FPTRUNC: '`double` to `float`',
  FPEXT: '`float` to `double`',
  FPTOUI: 'float to unsigned; it saturates, and NaN gives 0',
  FPTOSI: 'float to signed; it saturates, and NaN gives 0',
  UITOFP: 'unsigned to float',
  SITOFP: 'signed to float',
  BITCAST: 'the same bits as another type of that size',
  REFCAST: 'the same reference, to another type',
  PTRCAST: 'between pointers and integers',
  SELECT: 'one of two values',
  BRANCH: 'jumps',
  BRANCH2: 'jumps to the first block if true, else the second',
  SWITCH: 'jumps to the matching case, else the first block',
  CALL: 'calls a managed function',
  TAILCALL: 'calls in place of this frame; in a C function, a C function of the same signature',
  CCALL: 'calls a C function',
  RET: 'returns',
  THROW: 'unwinds to the nearest `EXC` clause',
  UNREACHABLE: 'promises that this place is never reached',
  EXTRACTVALUE: 'part `n` of a struct or array',
  INSERTVALUE: 'a copy with part `n` replaced',
  EXTRACTELEMENT: 'an element of a vector or array',
  INSERTELEMENT: 'a copy with an element replaced',
  SHUFFLEVECTOR: 'the lanes of two vectors that the mask names',
  NEW: 'a `ref` to a zeroed object on the heap',
  NEWHYBRID: 'the same, for a hybrid',
  ALLOCA: 'an `iref` to a zeroed cell that lasts as long as the frame',
  ALLOCAHYBRID: 'the same, for a hybrid',
  GETIREF: 'an `iref` to a whole object',
  GETFIELDIREF: 'the place of field `n`',
  GETELEMIREF: "the place of an array's element",
  SHIFTIREF: 'the place so many elements further on',
  GETVARPARTIREF: "the place of a hybrid's first element",
  LOAD: 'reads; the order is optional',
  STORE: 'writes; the order is optional',
  CMPXCHG: 'writes if it finds what is expected; gives the old value and whether it did',
  ATOMICRMW: 'reads, operates and writes as one step; gives the old value',
  FENCE: 'orders memory accesses',
  TRAP: 'asks the host for values of these types',
  WATCHPOINT: 'goes to the first block; or if enabled, traps and goes to the second',
  WPBRANCH: 'goes to the first block, or if enabled the second',
  NEWTHREAD: 'starts a thread on a stack; `THROW_EXC %object` may replace the values',
  SWAPSTACK:
    'goes on with another stack; `KILL_OLD` may replace `RET_WITH`, and `THROW_EXC %object` the values',
  COMMINST: 'an intrinsic, with effects of its own; `muster plugins --intrinsics` lists them',
  PTRADD: 'an address plus bytes',
  SLOT: 'a pointer to uninitialised bytes in the frame',
  STACKALLOC: 'grows the frame of a C function',
  STACKSAVE: 'the stack pointer',
  STACKRESTORE: 'shrinks the frame of a C function to a saved pointer',
  VASTART: "starts C's `va_list`",
  SWITCHSTACK: 'saves `{sp, pc}` in the first cell and resumes the second; what `SWAPSTACK` lowers to',
};

/** Flags that have a place of their own in the syntax. */
const NOT_WORDS = Flag.KILL_OLD | Flag.THROW_EXC | Flag.THREADLOCAL;

/** @type {(table: Record<string, number>, bits: number) => string[]} */
const namesOf = (table, bits) => Object.keys(table).filter((name) => name !== 'ANY' && table[name] & bits);

/** @type {(names: string[]) => string[]} */
const asWords = (names) => names.map((name) => name.toLowerCase().replace('_', ' '));

/** @type {(info: OpcodeInfo) => string} */
function meaningOf({ name, outcomes, operand, signed }) {
  if (outcomes === undefined) return MEANINGS[name];
  const kind = { float: 'floats', ordered: 'unsigned', equatable: 'integers or addresses' }[operand];
  return `${signed ? 'signed' : kind}: ${asWords(namesOf(Outcome, outcomes)).join(' or ') || 'never'}`;
}

/** @type {(info: OpcodeInfo) => string} */
function rowOf(info) {
  const operands = info.signature?.params.map((type) => `%${type}`).join(' ') ?? SYNTAX[info.form];
  const meaning = meaningOf(info);
  if (operands === undefined || !meaning) throw new Error(`describe ${info.name} in ${import.meta.url}`);
  const clauses = [info.catchable && 'EXC', info.keeps && 'KEEPALIVE'].filter(Boolean);
  const words = [...namesOf(Flag, info.flags & ~NOT_WORDS), ...clauses].map((word) => `\`${word}\``);
  const effects = info.form === 'intrinsic' ? [] : asWords(namesOf(Effect, info.effects));
  return `| \`${`${info.name} ${operands}`.trim()}\` | ${meaning} | ${words.join(' ')} | ${effects.join(', ')} |\n`;
}

const rows = OPCODES.filter(({ form }) => form !== 'node' && form !== 'machine').map(rowOf);
const page = `${INTRODUCTION}\n| Instruction | Meaning | Flags and clauses | Effects |\n| --- | --- | --- | --- |\n${rows.join('')}`;
if (!parseArgs({ options: { check: { type: 'boolean' } } }).values.check) {
  writeFileSync(PAGE, page);
} else if (readFileSync(PAGE, 'utf8') !== page) {
  console.error('error: docs/opcodes.md is not as the opcode table says; run `npm run opcodes`');
  process.exitCode = 1;
}
