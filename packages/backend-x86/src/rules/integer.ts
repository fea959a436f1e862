import {
  captures,
  constant,
  type Emit,
  exactly,
  intrinsic,
  type Match,
  NO_REG,
  named,
  P,
  type Pattern,
  type Rule,
  rule,
  type Selector,
} from '@muster/codegen';
import { Flag, NONE, type Type, Types, type Value } from '@muster/core-ir';
import { Cc } from '../encoding/conditions.js';
import type { Form, Sized } from '../encoding/forms.js';
import { RAX, RCX, RDX } from '../hardware/registers.js';
import type { Arithmetic, Shift } from '../instructions/integer.js';
import { Address } from './addresses.js';
import { type Operands, widthOf } from './operands.js';

const { x, y, k, j } = captures;

/** Factors that one `lea` multiplies by. */
const LEA_FACTORS = [3, 5, 9];

function arithmeticRules(operands: Operands, type: Type): Rule[] {
  const { t } = operands;
  const width = widthOf(type);
  const inOrder = (family: Arithmetic, s: Selector, m: Match, [a, b]: readonly Value[]): void => {
    s.copyValue(m.out, a);
    operands.combine(s, family, width, m.out, b);
  };
  const commutes =
    (family: Arithmetic): Emit =>
    (s, m) =>
      inOrder(family, s, m, operands.order(s, m.root, m.x, m.y));
  const inPlace =
    (form: Sized): Emit =>
    (s, m) => {
      s.copyValue(m.out, m.x);
      s.emit(form[width].r, m.out);
    };
  const sum: Emit = (s, m) => {
    const address = new Address(s, t.mode, true).matchSum(m.root);
    const hasLeaf = s.slotOf(m.x) !== NO_REG || address.symbol !== NONE;
    if (address.absorbed > 1 || hasLeaf) s.emit(t.lea[width].m, m.out, ...address.operands());
    else commutes(t.add)(s, m);
  };
  const masks = (mask: number, form: Form): Rule =>
    rule(type, P.AND(x, exactly(mask)), (s, m) => s.emit(form.r, m.out, s.use(m.x)));
  return [
    rule(type, P.ADD(x, y), sum),
    rule(type, P.OR(x, y), sum, (s, m) => s.body.hasFlag(m.root, Flag.EXACT)),
    rule(type, P.SUB(exactly(0), x), inPlace(t.neg)),
    rule(type, P.SUB(x, y), (s, m) => inOrder(t.sub, s, m, [m.x, m.y])),
    masks(0xff, t.movzx8[32]),
    masks(0xffff, t.movzx16[32]),
    rule(
      type,
      P.AND(x, y),
      (s, m) => s.emit(t.load[32].r, m.out, s.use(m.x)),
      (s, m) => isLowHalfMask(s, m.y),
    ),
    ...(t.mode.features.has('bmi1')
      ? [
          rule(
            type,
            P.AND(P.XOR(x, exactly(-1)), y),
            (s, m) => operands.from(s, t.andn[width], [m.out, s.use(m.x)], m.y),
            (s, m) => !s.isLeaf(m.y),
          ),
        ]
      : []),
    rule(type, P.AND(x, y), commutes(t.and)),
    rule(type, P.OR(x, y), commutes(t.or)),
    rule(type, P.XOR(x, exactly(-1)), inPlace(t.not)),
    rule(type, P.XOR(x, y), commutes(t.xor)),
  ];
}

function isLowHalfMask({ body }: Selector, value: Value): boolean {
  return body.fitsHalves(value) && body.lowHalf(value) === -1 && body.highHalf(value) === 0;
}

/** A factor as an `lea` factor times either another or a power of two. */
function leaFactors(factor: number): [number, number] | undefined {
  const isCheap = (rest: number): boolean =>
    Number.isInteger(rest) && (LEA_FACTORS.includes(rest) || (rest > 0 && (rest & (rest - 1)) === 0));
  const first = LEA_FACTORS.find((each) => isCheap(factor / each));
  return first === undefined ? undefined : [first, factor / first];
}

function multiplicationRules(operands: Operands, type: Type): Rule[] {
  const { t } = operands;
  const width = widthOf(type);
  const byLea: Emit = (s, m) => {
    const [first, rest] = leaFactors(s.number(m.k)) as [number, number];
    const value = s.use(m.x);
    const partial = LEA_FACTORS.includes(rest) ? s.temporary(type) : m.out;
    s.emit(t.lea[width].m, partial, value, value, first - 1, 0, 0);
    if (partial !== m.out) s.emit(t.lea[width].m, m.out, partial, partial, rest - 1, 0, 0);
    else if (rest > 1) s.emit(t.shl.immediate[width].r, m.out, Math.log2(rest));
  };
  const byShift = (family: Arithmetic, difference: number): Rule => {
    const emit: Emit = (s, m) => {
      s.copyValue(m.out, m.x);
      s.emit(t.shl.immediate[width].r, m.out, Math.log2(s.number(m.k) + difference));
      s.emit(family.from[width].r, m.out, s.use(m.x));
    };
    const fits = (factor: number): boolean => factor > 2 && Number.isInteger(Math.log2(factor + difference));
    return rule(type, P.MUL(x, constant(k, fits)), emit, (s) => !s.code.optimiseSize);
  };
  const divides = (op: (a: Pattern, b: Pattern) => Pattern, isSigned: boolean, result: number): Rule =>
    rule(type, op(x, y), (s, m) => {
      const divisor = s.use(m.y);
      s.copyValue(RAX, m.x);
      if (isSigned) s.emit(t.signToRdx[width]);
      else s.emit(t.constant[32].r, RDX, 0);
      s.emit((isSigned ? t.idiv : t.div)[width].r, divisor);
      s.copy(m.out, result);
    });
  return [
    rule(
      type,
      P.MUL(
        x,
        constant(k, (factor) => leaFactors(factor) !== undefined),
      ),
      byLea,
    ),
    byShift(t.add, -1),
    byShift(t.sub, 1),
    rule(type, P.MUL(x, constant(k)), (s, m) =>
      operands.from(s, t.imulImmediate[width], [m.out], m.x, s.number(m.k)),
    ),
    rule(type, P.MUL(x, y), (s, m) => {
      const [a, b] = operands.order(s, m.root, m.x, m.y);
      s.copyValue(m.out, a);
      operands.from(s, t.imul[width], [m.out], b);
    }),
    divides(P.SDIV, true, RAX),
    divides(P.SREM, true, RDX),
    divides(P.UDIV, false, RAX),
    divides(P.UREM, false, RDX),
  ];
}

function shiftRules(operands: Operands, type: Type): Rule[] {
  const { t } = operands;
  const width = widthOf(type);
  const hasBmi2 = t.mode.features.has('bmi2');
  const byConstant =
    (shift: Shift): Emit =>
    (s, m) => {
      const count = s.number(m.k) & (width - 1);
      if (hasBmi2 && (shift === t.rol || shift === t.ror)) {
        operands.from(s, t.rorx[width], [m.out], m.x, shift === t.ror ? count : -count & (width - 1));
        return;
      }
      s.copyValue(m.out, m.x);
      if (count === 0) s.emit(t.load[width].r, m.out, m.out);
      else s.emit(shift.immediate[width].r, m.out, count);
    };
  const byRegister =
    (shift: Shift, free?: Sized): Emit =>
    (s, m) => {
      if (free && hasBmi2) {
        s.emit(free[width].r, m.out, s.use(m.x), s.use(m.y));
        return;
      }
      s.copyValue(RCX, m.y);
      s.copyValue(m.out, m.x);
      s.emit(shift.byCl[width].r, m.out);
    };
  // The instruction masks its count by itself.
  const masked = P.AND(
    y,
    constant(j, (mask) => (mask & (width - 1)) === width - 1),
  );
  const shifts = (op: (a: Pattern, b: Pattern) => Pattern, shift: Shift, free?: Sized): Rule[] => [
    rule(type, op(x, constant(k)), byConstant(shift)),
    rule(type, op(x, { ...masked, shared: true }), byRegister(shift, free)),
    rule(type, op(x, y), byRegister(shift, free)),
  ];
  const extendsSign = (bits: number, form: Sized): Rule =>
    rule(type, P.ASHR(P.SHL(x, exactly(width - bits)), exactly(width - bits)), (s, m) =>
      s.emit(form[width].r, m.out, s.use(m.x)),
    );
  const fillsWord = (s: Selector, m: Match): boolean =>
    s.number(m.k) + s.number(m.j) === width && s.number(m.k) > 0 && s.number(m.j) > 0;
  const funnel: Emit = (s, m) => {
    s.copyValue(m.out, m.x);
    s.emit(t.shld[width].r, m.out, s.use(m.y), s.number(m.k));
  };
  return [
    extendsSign(8, t.movsx8),
    extendsSign(16, t.movsx16),
    ...(width === 64 ? [extendsSign(32, { 64: t.movsx32 } as Sized)] : []),
    rule(type, P.OR(P.SHL(x, constant(k)), P.LSHR(x, constant(j))), byConstant(t.rol), fillsWord),
    ...(t.mode.is64
      ? []
      : [rule(type, P.OR(P.SHL(x, constant(k)), P.LSHR(y, constant(j))), funnel, fillsWord)]),
    ...shifts(P.SHL, t.shl, t.shlx),
    ...shifts(P.LSHR, t.shr, t.shrx),
    ...shifts(P.ASHR, t.sar, t.sarx),
    ...shifts((a, b) => intrinsic('muster.rotl', a, b), t.rol),
    ...shifts((a, b) => intrinsic('muster.rotr', a, b), t.ror),
  ];
}

function bitCountRules(operands: Operands, type: Type): Rule[] {
  const { t } = operands;
  const width = widthOf(type);
  const { features } = t.mode;
  const direct =
    (form: Sized): Emit =>
    (s, m) =>
      operands.from(s, form[width], [m.out], m.x);
  /** A scan of zero sets the zero flag and leaves its result undefined. */
  const scan = (form: Sized, s: Selector, m: Match, forZero: number): void => {
    const fallback = s.use(s.body.constant(type, forZero));
    s.emit(form[width].r, m.out, s.use(m.x));
    s.emit(t.cmov[width].r, m.out, fallback, Cc.e);
  };
  const leadingByScan: Emit = (s, m) => {
    scan(t.bsr, s, m, width * 2 - 1);
    s.emit(t.xor.immediate[32].r, m.out, width - 1);
  };
  return [
    rule(type, intrinsic('muster.bswap', x), (s, m) => {
      s.copyValue(m.out, m.x);
      s.emit(t.bswap[width].r, m.out);
    }),
    rule(type, intrinsic('muster.ctlz', x), features.has('lzcnt') ? direct(t.lzcnt) : leadingByScan),
    rule(
      type,
      intrinsic('muster.cttz', x),
      features.has('bmi1') ? direct(t.tzcnt) : (s, m) => scan(t.bsf, s, m, width),
    ),
    ...(features.has('popcnt') ? [rule(type, intrinsic('muster.ctpop', x), direct(t.popcnt))] : []),
  ];
}

function pairRules(operands: Operands): Rule[] {
  const { t } = operands;
  const { word, wordBits } = t.mode;
  const carries =
    (low: Arithmetic, high: Arithmetic): Emit =>
    (s, { root }) => {
      const args = s.body.args(root);
      for (const [half, family] of [low, high].entries()) {
        const result = s.body.result(root, half);
        if (half === 1 && !s.isDemanded(result)) return;
        const [a, b] =
          low === t.add
            ? operands.order(s, result, args[half], args[half + 2])
            : [args[half], args[half + 2]];
        s.copyValue(s.result(result), a);
        operands.combine(s, family, wordBits, s.result(result), b);
      }
    };
  const multiplies =
    (form: Sized): Emit =>
    (s, m) => {
      const [a, b] = s.isLeaf(m.y) ? [m.y, m.x] : operands.order(s, m.root, m.x, m.y);
      const factor = s.use(b);
      s.copyValue(RAX, a);
      s.emit(form[wordBits].r, factor);
      for (const [half, reg] of [RAX, RDX].entries()) {
        if (s.isDemanded(s.body.result(m.root, half))) s.copy(s.result(s.body.result(m.root, half)), reg);
      }
    };
  return [
    rule(word, P.ADD_PAIR(), carries(t.add, t.adc)),
    rule(word, P.SUB_PAIR(), carries(t.sub, t.sbb)),
    rule(word, P.UMUL_WIDE(x, y), multiplies(t.mulWide)),
    rule(word, P.SMUL_WIDE(x, y), multiplies(t.imulWide)),
  ];
}

/** x86-64 only. Truncating needs no rule, since 32-bit instructions ignore the upper half. */
function extensionRules(operands: Operands): Rule[] {
  const { t } = operands;
  const narrow = (bits: number): Sized => (bits === 8 ? t.movsx8 : t.movsx16);
  const inRegister = (bits: number): Rule =>
    rule(Types.i64, P.SEXT(P.ASHR(P.SHL(x, exactly(32 - bits)), exactly(32 - bits))), (s, m) =>
      s.emit(narrow(bits)[64].r, m.out, s.use(m.x)),
    );
  return [
    inRegister(8),
    inRegister(16),
    rule(Types.i64, P.SEXT(named(x, P.LOAD_SEXT(y))), (s, m) => {
      operands.access(s, m.x, narrow(s.body.types.bits(s.body.typeArgument(m.x)))[64].m, [m.out]);
    }),
    rule(Types.i64, P.SEXT(x), (s, m) => operands.from(s, t.movsx32, [m.out], m.x)),
    rule(Types.i64, P.ZEXT(x), (s, m) => s.emit(t.load[32].r, m.out, s.use(m.x))),
  ];
}

export function integerRules(operands: Operands, types: readonly Type[]): Rule[] {
  const families = [shiftRules, arithmeticRules, multiplicationRules, bitCountRules];
  return [
    ...types.flatMap((type) => families.flatMap((family) => family(operands, type))),
    ...pairRules(operands),
    ...(operands.t.mode.is64 ? extensionRules(operands) : []),
  ];
}
