import { inverseComparison, isIntComparison, OPCODES, unsignedComparison } from '@muster/core-ir';
import {
  bitLength,
  c,
  computed,
  d,
  type Facts,
  isPowerOfTwo,
  like,
  nsw,
  ones,
  type Rule,
  result,
  rule,
  sole,
  T,
  x,
  y,
  z,
} from './terms.js';

const { ADD, SUB, AND, OR, XOR, TRUNC, ZEXT, SEXT, SELECT, EQ, NE, SLT, SLE, SGT, SGE, ULT, ULE, UGT, UGE } =
  T;

const COMPARISONS = OPCODES.filter((info) => isIntComparison(info.code));

const isBoolean = (f: Facts): boolean => f.bits(x) === 1;
const greatest = (f: Facts): bigint => ones(f.bits(c) - 1);

/** A comparison with a constant is strict, so that there is one way to write each. */
function strictnessRules(): Rule[] {
  return [
    rule(ULE(x, -1), 1),
    rule(ULE(x, c), ULT(x, ADD(c, 1)), (f) => f.signed(c) !== -1n),
    rule(UGE(x, c), UGT(x, SUB(c, 1)), (f) => f.unsigned(c) > 0n),
    rule(SLE(x, c), SLT(x, ADD(c, 1)), (f) => f.signed(c) < greatest(f)),
    rule(SGE(x, c), SGT(x, SUB(c, 1)), (f) => f.signed(c) >= -greatest(f)),
    rule(ULT(x, 1), EQ(x, 0)),
    rule(UGT(x, 0), NE(x, 0)),
  ];
}

function rangeRules(): Rule[] {
  const isAlwaysBelow = (f: Facts): boolean =>
    f.unsigned(c) > 0n && f.fitsUnsigned(x, bitLength(f.unsigned(c)) - 1);
  const isNeverAbove = (f: Facts): boolean => f.fitsUnsigned(x, bitLength(f.unsigned(c) + 1n) - 1);
  const isNotNegative = (f: Facts): boolean => f.fitsUnsigned(x, f.bits(x) - 1);
  return [
    rule(ULT(x, c), 1, isAlwaysBelow),
    rule(EQ(x, c), 0, isAlwaysBelow),
    rule(NE(x, c), 1, isAlwaysBelow),
    rule(UGT(x, c), 0, isNeverAbove),
    rule(SLT(x, c), 0, (f) => f.signed(c) <= 0n && isNotNegative(f)),
    rule(SGT(x, c), 1, (f) => f.signed(c) < 0n && isNotNegative(f)),
    rule(
      AND(UGT(x, c), ULT(x, d)),
      ULT(SUB(x, ADD(c, 1)), SUB(SUB(d, c), 1)),
      (f) => f.unsigned(c) < f.unsigned(d),
    ),
    rule(
      AND(SGT(x, c), SLT(x, d)),
      ULT(SUB(x, ADD(c, 1)), SUB(SUB(d, c), 1)),
      (f) => f.signed(c) < f.signed(d),
    ),
    rule(OR(ULT(x, c), UGT(x, d)), UGT(SUB(x, c), SUB(d, c)), (f) => f.unsigned(c) <= f.unsigned(d)),
    rule(OR(SLT(x, c), SGT(x, d)), UGT(SUB(x, c), SUB(d, c)), (f) => f.signed(c) <= f.signed(d)),
  ];
}

function equalityRules(): Rule[] {
  return [
    rule(NE(x, 0), x, isBoolean),
    rule(EQ(x, 0), XOR(x, -1), isBoolean),
    rule(EQ(x, -1), x, isBoolean),
    rule(NE(x, -1), XOR(x, -1), isBoolean),
    ...[EQ, NE].flatMap((equals) => [
      rule(equals(sole(ADD(x, c)), d), equals(x, SUB(d, c))),
      rule(equals(sole(XOR(x, c)), d), equals(x, XOR(d, c))),
      rule(equals(sole(SUB(x, y)), 0), equals(x, y)),
      rule(equals(sole(XOR(x, y)), 0), equals(x, y)),
      rule(equals(SELECT(x, c, d), c), equals(x, -1), (f) => f.unsigned(c) !== f.unsigned(d)),
      rule(equals(SELECT(x, d, c), c), equals(x, 0), (f) => f.unsigned(c) !== f.unsigned(d)),
    ]),
    rule(EQ(AND(x, c), c), NE(AND(x, c), 0), (f) => isPowerOfTwo(f.unsigned(c))),
    ...[SLT, SGT].map((less) => {
      const fits = (f: Facts): boolean =>
        BigInt.asIntN(f.bits(c), f.signed(d) - f.signed(c)) === f.signed(d) - f.signed(c);
      return rule(less(sole(nsw(ADD(x, c))), d), less(x, SUB(d, c)), fits);
    }),
  ];
}

function narrowingRules(): Rule[] {
  const areAlike = (f: Facts): boolean => f.bits(x) === f.bits(y);
  return COMPARISONS.flatMap(({ name, code }) => {
    const unsigned = T[OPCODES[unsignedComparison(code)].name];
    const compare = T[name];
    return [
      rule(compare(ZEXT(x), c), unsigned(x, like(x, TRUNC(c))), (f) => f.unsigned(c) <= ones(f.bits(x))),
      rule(
        compare(SEXT(x), c),
        compare(x, like(x, TRUNC(c))),
        (f) => BigInt.asIntN(f.bits(x), f.signed(c)) === f.signed(c),
      ),
      rule(compare(ZEXT(x), ZEXT(y)), unsigned(x, y), areAlike),
      rule(compare(SEXT(x), SEXT(y)), compare(x, y), areAlike),
      rule(XOR(sole(compare(x, y)), -1), T[OPCODES[inverseComparison(code)].name](x, y)),
    ];
  });
}

function selectRules(): Rule[] {
  const givesBoolean = (f: Facts): boolean => f.bits(result) === 1;
  const givesNumber = (f: Facts): boolean => f.bits(result) > 1;
  return [
    rule(SELECT(XOR(x, -1), y, z), SELECT(x, z, y)),
    rule(SELECT(x, -1, y), OR(x, y), givesBoolean),
    rule(SELECT(x, y, 0), AND(x, y), givesBoolean),
    rule(SELECT(x, 0, y), AND(XOR(x, -1), y), givesBoolean),
    rule(SELECT(x, y, -1), OR(XOR(x, -1), y), givesBoolean),
    rule(SELECT(x, 1, 0), ZEXT(x), givesNumber),
    rule(SELECT(x, 0, 1), ZEXT(XOR(x, -1)), givesNumber),
    rule(SELECT(x, sole(ADD(y, 1)), y), ADD(y, ZEXT(x)), givesNumber),
    rule(SELECT(x, SELECT(x, y, c), z), SELECT(x, y, z)),
    rule(SELECT(EQ(x, y), x, y), y),
    rule(SELECT(NE(x, y), x, y), x),
    rule(
      SELECT(SLT(x, 0), -1, 0),
      T.ASHR(
        x,
        computed((f) => f.bits(x) - 1),
      ),
      (f) => f.bits(x) === f.bits(result),
    ),
  ];
}

export function comparisonRules(): Rule[] {
  return [...equalityRules(), ...strictnessRules(), ...narrowingRules(), ...rangeRules(), ...selectRules()];
}
