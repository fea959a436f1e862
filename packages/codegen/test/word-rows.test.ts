import { expect, test } from 'vitest';
import { RegisterFile, WordRows } from '../src/index.js';

const registers = new RegisterFile();
const [X0, X1] = [0, 1].map((n) =>
  registers.add({ name: `x${n}`, names: { 32: `w${n}` }, bank: 0, units: 1 << n, encoding: n, dwarf: n }),
);
const names = { 8: 'b2', 16: 'h2', 32: 's2', 64: 'd2', 128: 'q2' };
const V2 = registers.add({ name: 'v2', names, bank: 1, units: 4, encoding: 2, dwarf: 66 });

const rows = new WordRows(registers);
const printed = (row, ...operands) => row.print({ operands: () => operands }, 0);
const SXTW = rows.instruction('sxtw {rd:64}, {rn:32}', '=rd rn', '1001001101 000000 011111 rn:5 rd:5');

test('a register has its own name at any width that it does not list', () => {
  expect([undefined, 32, 64].map((bits) => registers.nameOf(X1, bits))).toEqual(['x1', 'w1', 'x1']);
  expect([8, 16, 32, 64, 128].map((bits) => registers.nameOf(V2, bits))).toEqual(Object.values(names));
});

test('a row prints each operand at the width that its syntax gives, and encodes the same register', () => {
  expect(printed(SXTW, X0, X1)).toBe('sxtw x0, w1');
  expect(rows.bits(SXTW, X0, X1)).toBe(0x93407c20);
  const addv = rows.instruction('addv {rd:32}, {rn}.4s', '=rd rn', '0100111010110001101110 rn:5 rd:5');
  expect(printed(addv, V2, V2)).toBe('addv s2, v2.4s');
});

test('so does each step of a sequence', () => {
  const twice = rows.sequence('twice', '=rd rn', {}, (rd, rn) => [
    [SXTW, rd, rn],
    [SXTW, rn, rd],
  ]);
  expect(printed(twice, X0, X1)).toBe('sxtw x0, w1\nsxtw x1, w0');
});
