import {
  captures,
  type Emit,
  intrinsic,
  NO_REG,
  P,
  type Reg,
  Role,
  type Rule,
  rule,
  type Selector,
} from '@muster/codegen';
import { alignOf, Op, type Type, Types, type Value } from '@muster/core-ir';
import type { Field } from '../encoding/notation.js';
import type { VectorForm } from '../instructions/vector.js';
import { ID_SHIFT, WIDEN } from '../vectors/natives.js';
import { isFoldableLoad, literal, type Operands } from './operands.js';

const { x, y, z } = captures;

function bitsOf({ body }: Selector, value: Value): number {
  return body.types.bits(body.type(value));
}

function isWidened({ body }: Selector, value: Value): boolean {
  return body.op(value) === Op.NATIVE && body.immediate(value) === WIDEN;
}

/** Selects the instructions that vector operations have been turned into. */
class NativeSelection {
  constructor(
    private readonly operands: Operands,
    private readonly s: Selector,
    private readonly form: VectorForm,
  ) {}

  /** `values` are for the fields that are read, in order. */
  emit(root: Value, out: Reg, values: readonly Value[], control: number): void {
    const { s, form } = this;
    const fields = this.operands.t.facts.get(form.r)?.encoding.fields as readonly Field[];
    const sources = fields.filter((field) => field.role & Role.USE);
    const ordered = form.commutes ? this.commuted(root, sources, values) : values;
    let row = form.r;
    let origin = 0 as Value;
    const numbers = fields.flatMap((field): readonly number[] => {
      if (field.kind === 'immediate') return [control];
      if (field.role === Role.DEF) return [out];
      const value = ordered[sources.indexOf(field)];
      if (field.role === Role.MODIFY) {
        s.copyValue(out, value);
        return [out];
      }
      const source = this.inMemory(field, value);
      if (source === undefined) return [this.register(field, value)];
      row = form.m;
      if (s.body.op(source) === Op.CONST)
        return literal(s, s.body.unsignedValue(source), bitsOf(s, source) / 8);
      origin = source;
      return this.operands.memory(s, s.body.arg(source, 0));
    });
    s.access(origin, row, ...numbers);
  }

  private commuted(root: Value, [first, second]: readonly Field[], [a, b]: readonly Value[]): Value[] {
    if (this.inMemory(second, b) !== undefined) return [a, b];
    if (this.inMemory(second, a) !== undefined) return [b, a];
    return first.role === Role.MODIFY ? this.operands.order(this.s, root, a, b) : [a, b];
  }

  /** The load or constant that a field can read from memory in a value's place. */
  private inMemory(field: Field, value: Value): Value | undefined {
    const { s, form } = this;
    const { body } = s;
    const source = isWidened(s, value) && body.hasOneUse(value) ? body.arg(value, 0) : value;
    if (!field.allowsMemory || bitsOf(s, source) !== field.bits) return undefined;
    const isShortOfRegisters = !this.operands.t.mode.is64 || !s.loops.loopOf(s.block);
    if (body.op(source) === Op.CONST)
      return field.isXmm && isShortOfRegisters && !body.isConstantEqual(source, 0) ? source : undefined;
    return isFoldableLoad(s, source) && alignOf(body.flags(source), 1) >= form.align ? source : undefined;
  }

  /** A narrower register will do as it is, unless more than its spill slot could be read. */
  private register(field: Field, value: Value): Reg {
    const { s } = this;
    const inner = isWidened(s, value) ? s.body.arg(value, 0) : value;
    return s.use(!field.allowsMemory || bitsOf(s, inner) >= field.bits ? inner : value);
  }
}

function selectWidening(operands: Operands, s: Selector, out: Reg, value: Value): void {
  const { t } = operands;
  const bits = bitsOf(s, value);
  const load = bits === 32 ? t.single.load : bits === 64 ? t.double.load : t.vectors.form('load', bits);
  if (isFoldableLoad(s, value)) operands.access(s, value, load.m, [out]);
  else s.emit(t.vectors.form('movaps', Math.max(bits, 128)).r, out, s.use(value));
}

function nativeRules(operands: Operands, types: readonly Type[]): Rule[] {
  const { vectors } = operands.t;
  const select: Emit = (s, { root, out }) => {
    const immediate = s.body.immediate(root);
    if (immediate === WIDEN) selectWidening(operands, s, out, s.body.arg(root, 0));
    else
      new NativeSelection(operands, s, vectors.byId(immediate >> ID_SHIFT)).emit(
        root,
        out,
        s.body.args(root),
        immediate & 0xff,
      );
  };
  // The immediate of these is no alias tag, so they are emitted without an origin.
  const access: Emit = (s, { root, out }) => {
    const [address, ...values] = s.body.args(root);
    const { m } = vectors.byId(s.body.immediate(root) >> ID_SHIFT);
    const [memory, registers] = [operands.memory(s, address), values.map((value) => s.use(value))];
    s.emitWith(m, out === NO_REG ? [...memory, ...registers] : [out, ...registers, ...memory]);
  };
  return [
    ...types.map((type) => rule(type, P.NATIVE(), select)),
    ...[Types.v128, Types.v256].map((type) => rule(type, P.NATIVE_LOAD(), access)),
    rule(Types.void, P.NATIVE_STORE(), access),
  ];
}

function registerRules(operands: Operands, type: Type, bits: number): Rule[] {
  const { t } = operands;
  return [
    rule(type, P.CONST(), (s, m) => {
      if (s.body.isConstantEqual(m.root, 0)) s.emit(t.zeroFloat, m.out);
      else
        s.emit(
          t.vectors.form('constant', bits).m,
          m.out,
          ...literal(s, s.body.unsignedValue(m.root), bits / 8),
        );
    }),
    rule(type, P.LOAD(x), (s, m) => operands.access(s, m.root, t.vectors.form('load', bits).m, [m.out])),
    rule(type, P.STORE(x, y), (s, m) =>
      operands.access(s, m.root, t.vectors.form('store', bits).m, [], s.use(m.y)),
    ),
  ];
}

function fusedRule(operands: Operands, type: Type, name: string): Rule {
  return rule(type, intrinsic('muster.fma', x, y, z), (s, m) => {
    s.copyValue(m.out, m.x);
    operands.from(s, operands.t.vectors.form(name), [m.out, s.use(m.y)], m.z);
  });
}

export function vectorRules(operands: Operands, integers: readonly Type[]): Rule[] {
  const { features, vectorTypes } = operands.t.mode;
  const fused = [fusedRule(operands, Types.f32, 'fmadd213ss'), fusedRule(operands, Types.f64, 'fmadd213sd')];
  return [
    ...nativeRules(operands, [...vectorTypes, Types.laneMask, ...integers]),
    ...vectorTypes.flatMap((type, index) => registerRules(operands, type, 128 << index)),
    ...(features.has('fma') ? fused : []),
  ];
}
