import type { AtomicOperator } from '@muster/core-ir';
import type { GuestValue } from './values.js';

type Update = (old: bigint, operand: bigint, bits: number) => bigint;

const isLess = (a: bigint, b: bigint, bits: number): boolean =>
  BigInt.asIntN(bits, a) < BigInt.asIntN(bits, b);

const UPDATES: Readonly<Record<Exclude<AtomicOperator, 'XCHG'>, Update>> = {
  ADD: (old, operand) => old + operand,
  SUB: (old, operand) => old - operand,
  AND: (old, operand) => old & operand,
  NAND: (old, operand) => ~(old & operand),
  OR: (old, operand) => old | operand,
  XOR: (old, operand) => old ^ operand,
  MAX: (old, operand, bits) => (isLess(old, operand, bits) ? operand : old),
  MIN: (old, operand, bits) => (isLess(old, operand, bits) ? old : operand),
  UMAX: (old, operand) => (old < operand ? operand : old),
  UMIN: (old, operand) => (old < operand ? old : operand),
};

/** What `ATOMICRMW` leaves in memory. All but `XCHG` need integers. */
export function atomicUpdate(
  operator: AtomicOperator,
  old: GuestValue,
  operand: GuestValue,
  bits: number,
): GuestValue {
  if (operator === 'XCHG') return operand;
  return BigInt.asUintN(bits, UPDATES[operator](old as bigint, operand as bigint, bits));
}
