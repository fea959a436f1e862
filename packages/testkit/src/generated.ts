/** Programs that are too regular or too long to write out. Their expected results are the interpreter's. */
import type { FileTest, Run } from './file-test.js';

const ARITHMETIC = ['ADD', 'SUB', 'MUL', 'AND', 'OR', 'XOR', 'SHL', 'LSHR', 'ASHR'];
const DIVISIONS = ['SDIV', 'SREM', 'UDIV', 'UREM'];
const COMPARISONS = ['EQ', 'NE', 'SLT', 'SLE', 'SGT', 'SGE', 'ULT', 'ULE', 'UGT', 'UGE'];
/** On both sides of the limits that immediate fields commonly have. */
const CONSTANTS = [1n, -1n, 31n, 127n, 128n, -129n, 2047n, 2048n, -2049n, 0x12345800n];
const FAR_BRANCH_STEPS = 700;

interface Piece {
  readonly text: string;
  readonly runs: readonly Run[];
}

function runOf(entry: string, ...values: (bigint | number)[]): Run {
  const args = values.map(String);
  return { line: `@${entry}(${args.join(', ')})`, entry, args, expected: '' };
}

function testOf(name: string, bits: number, pieces: readonly Piece[]): FileTest {
  const text = [`.typedef @T = int<${bits}>`, ...pieces.map((piece) => piece.text)].join('\n');
  return { name, text, runs: pieces.flatMap(({ runs }) => runs), options: {} };
}

function functionOf(name: string, lines: readonly string[]): string {
  return `.funcdef @${name} <(@T @T) -> (@T)> {\n%entry(<@T> %x <@T> %y):\n${lines.join('\n')}\n}`;
}

function computing(op: string, result: string, operand: string | bigint): string {
  if (!COMPARISONS.includes(op)) return `${result} = ${op} <@T> %x ${operand}`;
  return `${result}.bit = ${op} <@T> %x ${operand}\n${result} = ZEXT <int<1> @T> ${result}.bit`;
}

/** One number that depends on the operation's result with each constant. */
function withConstants(op: string, bits: number): string[] {
  const lines = CONSTANTS.flatMap((constant, index) => [
    computing(op, `%r${index}`, BigInt.asIntN(bits, constant) || 3n),
    `%m${index} = MUL <@T> ${index === 0 ? '%y' : `%h${index - 1}`} 3`,
    `%h${index} = XOR <@T> %m${index} %r${index}`,
  ]);
  return [...lines, `RET %h${CONSTANTS.length - 1}`];
}

function operation(op: string, bits: number): Piece[] {
  const top = 1n << BigInt(bits - 1);
  const values = [0n, -1n, BigInt(bits + 3), top - 1n, -top, top / 3n];
  const rights = values.filter((value) => value !== 0n || !DIVISIONS.includes(op));
  const pairs = values.flatMap((x) => rights.map((y) => [x, y]));
  const piece = (name: string, lines: string[], args: bigint[][]): Piece => ({
    text: functionOf(name, lines),
    runs: args.map((each) => runOf(name, ...each)),
  });
  const lefts = [...values, ...CONSTANTS].map((x) => [BigInt.asIntN(bits, x), 0n]);
  const branch = [`%c = ${op} <@T> %x %y`, 'BRANCH2 %c %yes() %no()', '%yes(): RET 1', '%no(): RET 2'];
  return [
    piece(op, [computing(op, '%r', '%y'), 'RET %r'], pairs),
    piece(`${op}.constants`, withConstants(op, bits), lefts),
    ...(COMPARISONS.includes(op) ? [piece(`${op}.branch`, branch, pairs)] : []),
  ];
}

/** Every integer operation on boundary values: on registers, with constants, and as a branch's condition. */
export function operationsAt(bits: number): FileTest {
  const pieces = [...ARITHMETIC, ...COMPARISONS].flatMap((op) => operation(op, bits));
  return testOf(`operations-${bits}.uir`, bits, pieces);
}

/** Apart, since a machine that cannot divide needs calls for them. */
export function divisionsAt(bits: number): FileTest {
  return testOf(
    `divisions-${bits}.uir`,
    bits,
    DIVISIONS.flatMap((op) => operation(op, bits)),
  );
}

/** A loop too long for a short branch, forwards or backwards. */
export function farBranches(): FileTest {
  const steps = Array.from({ length: FAR_BRANCH_STEPS }, (_, index) => [
    `%s${index} = LSHR <@T> %v${index} 3`,
    `%v${index + 1} = SUB <@T> %s${index} %v${index}`,
  ]);
  const last = `%v${FAR_BRANCH_STEPS}`;
  const text = functionOf('far', [
    '%skips = EQ <@T> %y 0',
    'BRANCH2 %skips %done(%x) %loop(%x %y)',
    '%loop(<@T> %v0 <@T> %left):',
    ...steps.flat(),
    '%fewer = SUB <@T> %left 1',
    '%goesOn = NE <@T> %fewer 0',
    `BRANCH2 %goesOn %loop(${last} %fewer) %done(${last})`,
    '%done(<@T> %result): RET %result',
  ]);
  return testOf('far-branches.uir', 32, [
    { text, runs: [0, 1, 3].map((turns) => runOf('far', 123456789, turns)) },
  ]);
}
