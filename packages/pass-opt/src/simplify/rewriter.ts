import {
  type Body,
  type Emitter,
  Flag,
  fitsSigned,
  fitsUnsigned,
  type Instruction,
  isComparison,
  isDivision,
  isShift,
  NONE,
  OPCODES,
  Op,
  type Type,
  Types,
  trailingZeros,
  type Value,
} from '@muster/core-ir';
import { bitRules, productRules, shiftRules, sumRules } from './arithmetic-rules.js';
import { comparisonRules } from './comparison-rules.js';
import { conversionRules } from './conversion-rules.js';
import { changed, type Facts, type Rule, result, type Term, VARIABLE_COUNT } from './terms.js';

export function allRules(): Rule[] {
  return [sumRules, productRules, shiftRules, bitRules, conversionRules, comparisonRules].flatMap((rules) =>
    rules(),
  );
}

function isConstantTerm(term: Term): boolean {
  return term.kind === 'operation' ? term.operands.every(isConstantTerm) : term.kind !== 'value';
}

function instructionCount(term: Term): number {
  if (term.kind !== 'operation' || isConstantTerm(term)) return 0;
  return term.operands.reduce((sum, operand) => sum + instructionCount(operand), 1);
}

/** Every way round that a pattern can stand. With `areSole`, its inner operations may have no other users. */
function orientations(term: Term, areSole: boolean): Term[] {
  if (term.kind !== 'operation') return [term];
  let lists: Term[][] = [[]];
  for (const operand of term.operands) {
    const inner =
      areSole && operand.kind === 'operation' && !operand.isShared
        ? changed(operand, { isSole: true })
        : operand;
    lists = lists.flatMap((list) => orientations(inner, areSole).map((each) => [...list, each]));
  }
  if (OPCODES[term.op].commutative && !isConstantTerm(term.operands[1]))
    lists = [...lists, ...lists.map(([a, b]) => [b, a])];
  return lists.map((operands) => changed(term, { operands }));
}

function opOf(term: Term | undefined): number | undefined {
  if (!term || term.kind === 'value') return undefined;
  return term.kind === 'operation' ? term.op : Op.CONST;
}

/** Rules as a decision table on the opcodes of an instruction and of its first two operands, filled as it is used. */
export class RuleTable {
  private readonly byOp: Rule[][] = OPCODES.map(() => []);
  private readonly cells = new Map<number, Rule[]>();

  constructor(rules: readonly Rule[]) {
    for (const each of rules) {
      // A rule that makes several instructions gains only if those that it matched go.
      const patterns = orientations(each.from, instructionCount(each.to) > 1);
      this.byOp[each.from.op].push(...patterns.map((from) => ({ from, to: each.to, when: each.when })));
    }
  }

  candidates(op: number, first: number, second: number): readonly Rule[] {
    if (this.byOp[op].length === 0) return this.byOp[op];
    const key = (op << 16) | (first << 8) | second;
    const known = this.cells.get(key);
    if (known) return known;
    const fits = ({ from }: Rule): boolean =>
      (opOf(from.operands[0]) ?? first) === first && (opOf(from.operands[1]) ?? second) === second;
    const cell = this.byOp[op].filter(fits);
    this.cells.set(key, cell);
    return cell;
  }
}

/** Applies rules to the instructions of one function. */
export class Rewriter implements Facts {
  private readonly body: Body;
  private readonly bound: Value[] = new Array(VARIABLE_COUNT).fill(NONE);

  constructor(
    private readonly table: RuleTable,
    private readonly emit: Emitter,
  ) {
    this.body = emit.body;
  }

  /** Emits what replaces an instruction and gives it, or gives `NONE`. */
  rewrite(inst: Instruction): Value {
    const { body, bound } = this;
    const count = body.argCount(inst);
    if (count === 0 || !body.types.isInt(body.type(inst))) return NONE;
    const second = count > 1 ? body.op(body.arg(inst, 1)) : 0;
    for (const { from, to, when } of this.table.candidates(
      body.op(inst),
      body.op(body.arg(inst, 0)),
      second,
    )) {
      for (let index = 0; index < VARIABLE_COUNT; index++) bound[index] = NONE;
      bound[result.index] = inst;
      if (!this.matches(from, inst) || (when && !when(this))) continue;
      this.emit.at(inst);
      return this.build(to, body.type(inst));
    }
    return NONE;
  }

  bits(variable: Term): number {
    return this.body.types.bits(this.body.type(this.bound[variable.index]));
  }

  unsigned(constant: Term): bigint {
    return this.body.unsignedValue(this.bound[constant.index]);
  }

  signed(constant: Term): bigint {
    return this.body.signedValue(this.bound[constant.index]);
  }

  count(constant: Term): number {
    return this.body.lowHalf(this.bound[constant.index]);
  }

  fitsUnsigned(variable: Term, bits: number): boolean {
    return fitsUnsigned(this.body, this.bound[variable.index], bits);
  }

  fitsSigned(variable: Term, bits: number): boolean {
    return fitsSigned(this.body, this.bound[variable.index], bits);
  }

  trailingZeros(variable: Term): number {
    return trailingZeros(this.body, this.bound[variable.index]);
  }

  private matches(term: Term, value: Value): boolean {
    const { body, bound } = this;
    if (!body.types.isInt(body.type(value)) || !this.hasShape(term, value)) return false;
    if (term.index < 0) return true;
    if (bound[term.index] === NONE) bound[term.index] = value;
    return bound[term.index] === value;
  }

  private hasShape(term: Term, value: Value): boolean {
    const { body } = this;
    if (term.kind === 'value') return true;
    if (term.kind === 'constant') return body.op(value) === Op.CONST;
    if (term.kind === 'number') return body.isConstantEqual(value, term.number as number);
    if (term.kind === 'count')
      return body.isSmallConstant(value) && body.lowHalf(value) >>> 0 < body.types.bits(body.type(value));
    if (body.op(value) !== term.op || (body.flags(value) & term.flags) !== term.flags) return false;
    if ((term.isSole && !body.hasOneUse(value)) || body.edgeCount(value) > 0) return false;
    for (let index = 0; index < term.operands.length; index++) {
      if (!this.matches(term.operands[index], body.arg(value, index))) return false;
    }
    return true;
  }

  /** The type of a result's term, if its variables tell it. */
  private typeOf(term: Term): Type | undefined {
    const { body, bound } = this;
    if (term.kind === 'number') return undefined;
    if (term.kind !== 'operation') return body.type(bound[term.index]);
    if (isComparison(term.op)) return Types.i1;
    if (OPCODES[term.op].form === 'convert') return term.typeOf && this.typeOf(term.typeOf);
    return (
      this.typeOf(term.operands[term.operands.length - 2]) ??
      this.typeOf(term.operands[term.operands.length - 1])
    );
  }

  private build(term: Term, type: Type): Value {
    const { body, emit } = this;
    const { op, operands, number } = term;
    if (term.kind === 'number')
      return typeof number === 'number'
        ? body.constant(type, number)
        : body.bigConstant(type, BigInt(number(this)));
    if (term.kind !== 'operation') return this.bound[term.index];
    if (op === Op.SELECT)
      return emit.select(
        this.build(operands[0], Types.i1),
        this.build(operands[1], type),
        this.build(operands[2], type),
      );
    if (operands.length === 1) {
      return emit.convert(
        op,
        this.typeOf(term) ?? type,
        this.build(operands[0], this.typeOf(operands[0]) as Type),
        term.flags,
      );
    }
    const operandType = isComparison(op)
      ? ((this.typeOf(operands[0]) ?? this.typeOf(operands[1])) as Type)
      : type;
    const [a, b] = [this.build(operands[0], operandType), this.build(operands[1], operandType)];
    if (isComparison(op)) return emit.compare(op, a, b);
    // Rules shift and divide only by constants that they have checked.
    return emit.binary(op, a, b, term.flags | (isShift(op) || isDivision(op) ? Flag.UNCHECKED : 0));
  }
}
