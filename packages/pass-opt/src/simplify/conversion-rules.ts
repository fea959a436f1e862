import {
  c,
  computed,
  type Facts,
  k,
  named,
  nonneg,
  nsw,
  nuw,
  ones,
  type Rule,
  result,
  rule,
  sole,
  T,
  x,
  y,
} from './terms.js';

const { ADD, SUB, MUL, SHL, AND, OR, XOR, TRUNC, ZEXT, SEXT } = T;

const sameWidth = (f: Facts): boolean => f.bits(x) === f.bits(result);
const narrower = (f: Facts): boolean => f.bits(x) > f.bits(result);

function truncationRules(): Rule[] {
  const distributes = [ADD, SUB, MUL, AND, OR, XOR].flatMap((op) =>
    [ZEXT, SEXT].flatMap((extend) => [
      rule(TRUNC(sole(op(extend(x), c))), op(x, TRUNC(c)), sameWidth),
      rule(TRUNC(sole(op(extend(x), extend(y)))), op(x, y), (f) => sameWidth(f) && f.bits(y) === f.bits(x)),
    ]),
  );
  return [
    rule(TRUNC(TRUNC(x)), TRUNC(x)),
    ...[ZEXT, SEXT].flatMap((extend) => [
      rule(TRUNC(extend(x)), x, sameWidth),
      rule(TRUNC(extend(x)), TRUNC(x), narrower),
      rule(TRUNC(extend(x)), extend(x)),
    ]),
    rule(TRUNC(AND(x, c)), TRUNC(x), (f) => (f.unsigned(c) & ones(f.bits(result))) === ones(f.bits(result))),
    rule(TRUNC(SHL(x, k)), 0, (f) => f.count(k) >= f.bits(result)),
    rule(TRUNC(OR(x, y)), TRUNC(x), (f) => f.trailingZeros(y) >= f.bits(result)),
    rule(TRUNC(OR(x, SHL(y, k))), TRUNC(x), (f) => f.count(k) >= f.bits(result)),
    ...distributes,
  ];
}

function extensionRules(): Rule[] {
  const isNotNegative = (f: Facts): boolean => f.fitsUnsigned(x, f.bits(x) - 1);
  const cutMask = computed((f) => ones(f.bits(y)));
  return [
    rule(ZEXT(ZEXT(x)), ZEXT(x)),
    rule(SEXT(SEXT(x)), SEXT(x)),
    rule(SEXT(ZEXT(x)), ZEXT(x)),
    rule(SEXT(x), nonneg(ZEXT(x)), isNotNegative),
    rule(ZEXT(nuw(TRUNC(x))), x, sameWidth),
    rule(SEXT(nsw(TRUNC(x))), x, sameWidth),
    rule(ZEXT(named(y, TRUNC(x))), AND(x, cutMask), sameWidth),
    rule(SEXT(named(y, TRUNC(x))), x, (f) => sameWidth(f) && f.fitsSigned(x, f.bits(y))),
    ...[AND, OR, XOR].map((op) =>
      rule(op(ZEXT(x), ZEXT(y)), ZEXT(op(x, y)), (f) => f.bits(x) === 1 && f.bits(y) === 1),
    ),
  ];
}

export function conversionRules(): Rule[] {
  return [...truncationRules(), ...extensionRules()];
}
