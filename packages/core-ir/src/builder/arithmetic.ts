import type { Value } from '../ir/ids.js';
import { isDivision, OPCODES, Op, type Opcode } from '../ir/opcodes.js';
import { TYPE_CLASSES } from '../verify/type-fit.js';
import { type Computed, type Operand, OperandBuilder } from './operands.js';
import { bool, type ValueType } from './value-types.js';

/** Each operation with two operands: its opcode for integers, and for floats if it has one. */
const BINARY = {
  add: [Op.ADD, Op.FADD],
  sub: [Op.SUB, Op.FSUB],
  mul: [Op.MUL, Op.FMUL],
  div: [Op.SDIV, Op.FDIV],
  rem: [Op.SREM, Op.FREM],
  udiv: [Op.UDIV],
  urem: [Op.UREM],
  and: [Op.AND],
  or: [Op.OR],
  xor: [Op.XOR],
  shl: [Op.SHL],
  shr: [Op.ASHR],
  ushr: [Op.LSHR],
  eq: [Op.EQ, Op.FOEQ],
  ne: [Op.NE, Op.FUNE],
  lt: [Op.SLT, Op.FOLT],
  le: [Op.SLE, Op.FOLE],
  gt: [Op.SGT, Op.FOGT],
  ge: [Op.SGE, Op.FOGE],
  ult: [Op.ULT],
  ule: [Op.ULE],
  ugt: [Op.UGT],
  uge: [Op.UGE],
} as const satisfies Record<string, readonly Opcode[]>;

type Binary = (a: Operand, b: Operand) => Computed;
/** Without `onOverflow`, which gives another result or leaves, an overflow fails as a division by zero does. */
type Checked = (a: Operand, b: Operand, onOverflow?: () => Operand | undefined) => Computed;

const isFloat = ({ kind }: ValueType): boolean => kind === 'float' || kind === 'double';

/** Arithmetic. An operation is signed unless its name starts with `u`. */
export class ArithmeticBuilder extends OperandBuilder {
  readonly add: Binary = this.binary('add');
  readonly sub: Binary = this.binary('sub');
  readonly mul: Binary = this.binary('mul');
  readonly div: Binary = this.binary('div');
  readonly rem: Binary = this.binary('rem');
  readonly udiv: Binary = this.binary('udiv');
  readonly urem: Binary = this.binary('urem');
  readonly and: Binary = this.binary('and');
  readonly or: Binary = this.binary('or');
  readonly xor: Binary = this.binary('xor');
  readonly shl: Binary = this.binary('shl');
  readonly shr: Binary = this.binary('shr');
  readonly ushr: Binary = this.binary('ushr');
  readonly eq: Binary = this.binary('eq');
  readonly ne: Binary = this.binary('ne');
  readonly lt: Binary = this.binary('lt');
  readonly le: Binary = this.binary('le');
  readonly gt: Binary = this.binary('gt');
  readonly ge: Binary = this.binary('ge');
  readonly ult: Binary = this.binary('ult');
  readonly ule: Binary = this.binary('ule');
  readonly ugt: Binary = this.binary('ugt');
  readonly uge: Binary = this.binary('uge');
  readonly checkedAdd: Checked = this.checked('sadd');
  readonly checkedSub: Checked = this.checked('ssub');
  readonly checkedMul: Checked = this.checked('smul');

  neg(a: Computed): Computed {
    if (!isFloat(a.type)) return this.sub(0, a);
    return this.computed(a.type, this.emit.convert(Op.FNEG, this.irType(a.type), this.valueOf(a, a.type)));
  }

  not(a: Computed): Computed {
    return this.xor(a, -1);
  }

  select(condition: Operand, ifTrue: Operand, ifFalse: Operand): Computed {
    const type = this.commonType(ifTrue, ifFalse);
    return this.computed(
      type,
      this.emit.select(
        this.valueOf(condition, bool),
        this.valueOf(ifTrue, type),
        this.valueOf(ifFalse, type),
      ),
    );
  }

  /** Between any numbers, between integers and pointers, and between references. A `bool` is never negative. */
  convert(
    a: Computed,
    type: ValueType,
    { unsigned = a.type.bits === 1 }: { unsigned?: boolean } = {},
  ): Computed {
    const value = this.valueOf(a, a.type);
    if (a.type.kind === 'int' && type.kind === 'int')
      return this.computed(type, this.emit.resize(value, this.irType(type), !unsigned));
    const family = (each: ValueType): string => (isFloat(each) ? 'float' : each.kind);
    const opcodes: Record<string, Opcode | undefined> = {
      'float to float': type.kind === 'double' ? Op.FPEXT : Op.FPTRUNC,
      'float to int': unsigned ? Op.FPTOUI : Op.FPTOSI,
      'int to float': unsigned ? Op.UITOFP : Op.SITOFP,
      'int to uptr': Op.PTRCAST,
      'uptr to int': Op.PTRCAST,
      'ref to ref': Op.REFCAST,
      'funcref to funcref': Op.REFCAST,
    };
    const op = opcodes[`${family(a.type)} to ${family(type)}`];
    if (op === undefined)
      throw this.misuse(`cannot convert ${this.describe(a.type)} to ${this.describe(type)}`);
    return this.computed(type, this.emit.convert(op, this.irType(type), value));
  }

  /** An intrinsic whose operands and result have one type, such as `muster.sqrt` or `muster.ctpop`. */
  intrinsic(name: string, ...operands: Operand[]): Computed {
    const type = this.commonType(...operands);
    return this.computed(type, this.callIntrinsic(name, type, operands)[0]);
  }

  private callIntrinsic(name: string, type: ValueType, operands: readonly Operand[]): Value[] {
    const intrinsic = this.body.module.tryIntrinsic(name, { types: [this.irType(type)] });
    if (typeof intrinsic === 'string') throw this.misuse(intrinsic);
    const args = this.valuesOf(
      operands,
      intrinsic.params.map(() => type),
      name,
    );
    return this.body.results(this.emit.callIntrinsic(intrinsic, args));
  }

  private binary(name: keyof typeof BINARY): Binary {
    return (a, b) => {
      const { emit, body } = this;
      const type = this.commonType(a, b);
      const [onInts, onFloats = onInts]: readonly Opcode[] = BINARY[name];
      const op = isFloat(type) ? onFloats : onInts;
      const { description, has } = TYPE_CLASSES[OPCODES[op].operand ?? 'any'];
      if (!has(body.types, this.irType(type)))
        throw this.misuse(`${name} needs ${description}, not ${this.describe(type)}`);
      const [left, right] = [this.valueOf(a, type), this.valueOf(b, type)];
      if (OPCODES[op].form === 'compare') return this.computed(bool, emit.compare(op, left, right));
      return this.computed(
        type,
        isDivision(op)
          ? this.catchable(emit.instruction(op, body.type(left), left, right))
          : emit.binary(op, left, right),
      );
    };
  }

  private checked(name: string): Checked {
    return (a, b, onOverflow) => {
      const { flow } = this;
      const type = this.commonType(a, b);
      const [wrapped, overflows] = this.callIntrinsic(`muster.${name}.with.overflow`, type, [a, b]);
      if (!onOverflow) {
        this.failIf(overflows, 'INTEGER_OVERFLOW');
        return this.computed(type, wrapped);
      }
      const result = this.variable(type, this.computed(type, wrapped));
      const [overflowed, done] = [flow.newJoin(), flow.newJoin()];
      flow.branch(overflows, overflowed, done);
      flow.enter(overflowed);
      result.set(onOverflow() ?? result.get());
      flow.jump(done);
      flow.enter(done);
      return result.get();
    };
  }
}
