import type { Body } from './body.js';
import type { Type, Value } from './ids.js';
import { Op } from './opcodes.js';
import type { ModuleSymbol } from './symbols.js';

/** A constant outside any function. `bits` is an integer, a float's pattern, or 0 for null and all-zero. */
export type Constant =
  | { readonly kind: 'bits'; readonly type: Type; readonly bits: bigint }
  | { readonly kind: 'symbol'; readonly type: Type; readonly symbol: ModuleSymbol; readonly offset: number }
  | { readonly kind: 'list'; readonly type: Type; readonly members: readonly Constant[] }
  | { readonly kind: 'undefined'; readonly type: Type };

/** The constant as a value of `body`. */
export function constantValue(body: Body, constant: Constant): Value {
  if (constant.kind === 'bits') return body.bigConstant(constant.type, constant.bits);
  if (constant.kind === 'symbol') return body.address(constant.symbol, constant.offset, constant.type);
  if (constant.kind === 'undefined') return body.undefined(constant.type);
  const members = constant.members.map((member) => constantValue(body, member));
  return body.aggregate(constant.type, members);
}

/** One field or element of a constant aggregate. */
export function constantMember(body: Body, aggregate: Value, index: number): Value {
  if (body.op(aggregate) === Op.AGGREGATE) return body.arg(aggregate, index);
  const type = body.types.member(body.type(aggregate), index);
  return body.op(aggregate) === Op.UNDEF ? body.undefined(type) : body.constant(type, 0);
}
