import {
  captures,
  constant,
  type Emit,
  having,
  type Match,
  named,
  P,
  type Pattern,
  type Reg,
  type Rule,
  rule,
  type Selector,
} from '@muster/codegen';
import {
  ATOMIC_OPERATORS,
  type AtomicOperator,
  type Body,
  ORDERED_FLAGS,
  orderOf,
  type Type,
  Types,
  type Value,
} from '@muster/core-ir';
import { Cc } from '../encoding/conditions.js';
import type { Sized } from '../encoding/forms.js';
import { at, atSymbol } from '../encoding/memory-operand.js';
import { RAX, RSP } from '../hardware/registers.js';
import type { Arithmetic } from '../instructions/integer.js';
import { MAX_SYMBOL_OFFSET } from './addresses.js';
import { accessWidth, type Operands, widthOf, wrapped } from './operands.js';

const { x, y, z, k } = captures;

function leafRules({ t }: Operands, type: Type): Rule[] {
  const width = widthOf(type);
  const number: Emit = (s, { root, out }) => {
    const [low, high] = [s.body.lowHalf(root), s.body.highHalf(root)];
    if (width === 32 || high === 0) s.emit(t.constant[32].r, out, low);
    else if (s.body.isSmallConstant(root)) s.emit(t.movImmediate[64].r, out, low);
    else s.emit(t.movabs, out, low, high);
  };
  const symbol: Emit = (s, { root, out }) => {
    const target = s.body.symbol(root);
    const offset = s.body.symbolOffset(root);
    const isNear = !t.mode.is64 || s.code.isNear(target);
    const folded = isNear && (!t.mode.is64 || Math.abs(offset) < MAX_SYMBOL_OFFSET) ? offset : 0;
    const start = folded === offset ? out : s.temporary(type);
    s.emit(isNear ? t.address[t.mode.wordBits].m : t.loadGot.m, start, ...atSymbol(target, folded));
    if (start !== out) s.emit(t.lea[width].m, out, ...at(start, offset));
  };
  const slot: Emit = (s, m) => s.emit(t.address[width].m, m.out, ...at(s.slotOf(m.root)));
  return [
    rule(type, P.CONST(), number),
    rule(type, P.SYMBOL(), symbol),
    ...[P.SLOT, P.INCOMING, P.OUTGOING].map((op) => rule(type, op(), slot)),
  ];
}

function storeRules(
  operands: Operands,
  type: Type,
  store: (address: Pattern, value: Pattern) => Pattern,
  load: (address: Pattern) => Pattern,
): Rule[] {
  const { t } = operands;
  const isSequential = (s: Selector, m: Match): boolean => orderOf(s.body.flags(m.root)) === 'SEQ_CST';
  const exchange: Emit = (s, m) => {
    const scratch = s.temporary(type);
    s.copyValue(scratch, m.y);
    operands.access(s, m.root, t.xchg[accessWidth(s, m.root)].m, [], scratch);
  };
  const isSamePlace = (s: Selector, m: Match): boolean =>
    !s.body.hasFlag(m.root, ORDERED_FLAGS) && accessWidth(s, m.z) === accessWidth(s, m.root);
  const updates = (op: (a: Pattern, b: Pattern) => Pattern, family: Arithmetic): Rule => {
    const emit: Emit = (s, m) => {
      const width = accessWidth(s, m.root);
      if (s.body.isSmallConstant(m.y))
        operands.access(s, m.root, family.immediate[width].m, [], wrapped(s.number(m.y), width));
      else operands.access(s, m.root, family.to[width].m, [], s.use(m.y));
    };
    return rule(type, store(x, op(named(z, load(x)), y)), emit, isSamePlace);
  };
  return [
    rule(type, store(x, y), exchange, isSequential),
    updates(P.ADD, t.add),
    updates(P.SUB, t.sub),
    updates(P.AND, t.and),
    updates(P.OR, t.or),
    updates(P.XOR, t.xor),
    rule(type, store(x, constant(k)), (s, m) => {
      const width = accessWidth(s, m.root);
      operands.access(s, m.root, t.movImmediate[width].m, [], wrapped(s.number(m.k), width));
    }),
    rule(type, store(x, y), (s, m) =>
      operands.access(s, m.root, t.store[accessWidth(s, m.root)].m, [], s.use(m.y)),
    ),
  ];
}

function atomicRules(operands: Operands, type: Type): Rule[] {
  const { t } = operands;
  const modifies = (operator: AtomicOperator, form: Sized, negates = false): Rule => {
    const isOperator = (body: Body, rmw: Value): boolean =>
      ATOMIC_OPERATORS[body.immediate(rmw)] === operator;
    return rule(type, having(P.ATOMICRMW(x, y), isOperator), (s, m) => {
      s.copyValue(m.out, m.y);
      if (negates) s.emit(t.neg[widthOf(type)].r, m.out);
      operands.access(s, m.root, form[accessWidth(s, m.root)].m, [], m.out);
    });
  };
  const compareAndSwap: Emit = (s, m) => {
    const [old, succeeded]: Reg[] = s.body.results(m.root).map((result) => s.result(result));
    const place = [...operands.memory(s, m.x), s.use(m.z)];
    s.copyValue(RAX, m.y);
    s.access(m.root, t.cmpxchg[accessWidth(s, m.root)].m, ...place);
    s.copy(old, RAX);
    s.emit(t.constant[32].r, succeeded, 0);
    s.emit(t.setcc.r, succeeded, Cc.e);
  };
  return [
    modifies('XCHG', t.xchg),
    modifies('ADD', t.xadd),
    modifies('SUB', t.xadd, true),
    rule(type, P.CMPXCHG(x, y, z), compareAndSwap),
  ];
}

export function memoryRules(operands: Operands, types: readonly Type[]): Rule[] {
  const { t } = operands;
  const { word, wordBits } = t.mode;
  const loadsNarrow =
    (byte: Sized, half: Sized): Emit =>
    (s, m) => {
      operands.access(s, m.root, (accessWidth(s, m.root) === 8 ? byte : half)[32].m, [m.out]);
    };
  return [
    ...types.flatMap((type) => [
      ...leafRules(operands, type),
      rule(type, P.LOAD(x), (s, m) => operands.access(s, m.root, t.load[widthOf(type)].m, [m.out])),
      ...storeRules(operands, type, P.STORE, P.LOAD),
      ...atomicRules(operands, type),
    ]),
    rule(Types.i32, P.LOAD_ZEXT(x), loadsNarrow(t.movzx8, t.movzx16)),
    rule(Types.i32, P.LOAD_SEXT(x), loadsNarrow(t.movsx8, t.movsx16)),
    ...storeRules(operands, Types.i32, P.STORE_TRUNC, P.LOAD_ZEXT),
    rule(Types.void, P.FENCE(), (s, m) =>
      s.emit(orderOf(s.body.flags(m.root)) === 'SEQ_CST' ? t.fence : t.compilerFence),
    ),
    rule(word, P.STACKSAVE(), (s, m) => s.emit(t.lea[wordBits].m, m.out, ...at(RSP))),
    rule(Types.void, P.STACKRESTORE(x), (s, m) => s.emit(t.load[wordBits].r, RSP, s.use(m.x))),
  ];
}
