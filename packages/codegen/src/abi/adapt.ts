import {
  type Body,
  type Emitter,
  ENTRY,
  Flag,
  type Instruction,
  NONE,
  Op,
  type Passing,
  type Type,
  type TypeInfo,
  type Value,
} from '@muster/core-ir';
import { inherit, reportSlot } from '../legalise/kept-sites.js';
import type { Adaptation, Signatures } from './signatures.js';

const EXTENDED_FLAGS = { sign: Flag.NSW, zero: Flag.NUW } as const;

/** A value of another type with the same bytes in memory. An integer is extended or truncated instead. */
function reinterpret(emit: Emitter, value: Value, type: Type, extend?: Passing['extend']): Value {
  const { body } = emit;
  const { types, layout } = body.module;
  const from = body.type(value);
  if (from === type || (types.isAddress(from) && types.isAddress(type))) return value;
  if (types.isInt(from) && types.isInt(type))
    return emit.resize(value, type, (extend ?? (types.bits(from) > 1 ? 'sign' : 'zero')) === 'sign');
  const bitsOf = (each: Type): number =>
    types.bits(types.lane(each)) * (types.isVector(each) ? types.memberCount(each) : 1);
  if (bitsOf(from) > 0 && bitsOf(from) === bitsOf(type)) return emit.convert(Op.BITCAST, type, value);
  if (isMemberForMember(body, from, type)) {
    const members = types.info(type).fields.map((field, index) => {
      const member = emit.instruction(Op.EXTRACTVALUE, types.member(from, index), value);
      body.setImmediate(member, index);
      return reinterpret(emit, member, field);
    });
    return emit.variadic(Op.BUILD, [type], members);
  }
  const slot = emit.slot(
    Math.max(layout.size(from), layout.size(type)),
    Math.max(layout.align(from), layout.align(type)),
  );
  emit.store(slot, value);
  return emit.load(type, slot);
}

function isMemberForMember({ module }: Body, first: Type, second: Type): boolean {
  const { types, layout } = module;
  if (types.kind(first) !== 'struct' || types.kind(second) !== 'struct') return false;
  const isAlike = (field: Type, index: number): boolean =>
    layout.offset(first, index) === layout.offset(second, index) &&
    layout.size(field) === layout.size(types.member(second, index));
  return types.memberCount(first) === types.memberCount(second) && types.info(first).fields.every(isAlike);
}

/** Rewrites a function's parameters, returns and calls to the types that travel under their conventions. */
export class SignatureAdapter {
  private readonly body: Body;
  private readonly own: Adaptation;
  /** The parameter that points at the place for the results. */
  private resultPointer: Value = NONE;
  private readonly adapted = new Set<Instruction>();

  constructor(
    private readonly emit: Emitter,
    private readonly signatures: Signatures,
  ) {
    this.body = emit.body;
    const { convention, signature } = this.body.owner;
    this.own = signatures.adaptation(convention, signature);
    if (!this.own.isUnchanged) this.adaptParams();
  }

  /** Takes a `RET` or any call. */
  adapt(inst: Instruction): void {
    const { body, emit } = this;
    const op = body.op(inst);
    if (this.adapted.has(inst)) return;
    emit.at(inst);
    if (op === Op.RET) this.adaptReturn(inst);
    else this.adaptCall(inst, this.signatures.adaptation(body.conventionOf(inst), body.typeArgument(inst)));
  }

  private adaptParams(): void {
    const { body, emit, own } = this;
    const original = body.types.info(body.owner.signature);
    const travelling = body.types.info(own.signature);
    const old = body.params(ENTRY).slice();
    const params = travelling.fields.map((type) => body.addParam(ENTRY, type));
    const skipped = own.resultArea ? 1 : 0;
    this.resultPointer = own.resultArea ? params[0] : (params[own.returnedParam] ?? NONE);
    emit.atStart(ENTRY).position = 0;
    for (const [index, param] of old.entries()) {
      const passing = original.passing[index];
      const arrived = params[index + skipped];
      const isCopied = travelling.passing[index + skipped]?.byValue && !passing?.byValue;
      const value = isCopied
        ? emit.load(body.type(param), arrived)
        : reinterpret(emit, arrived, body.type(param));
      if (passing?.extend && body.op(value) === Op.TRUNC)
        body.setFlags(value, EXTENDED_FLAGS[passing.extend]);
      body.replaceUses(param, value);
    }
    body.filterParams(ENTRY, (param) => param > (old.at(-1) ?? NONE));
  }

  private adaptReturn(ret: Instruction): void {
    const { body, emit, own } = this;
    if (own.isUnchanged) return;
    const { results, resultExtend } = body.types.info(own.signature);
    const values = body.args(ret);
    if (own.resultArea) emit.store(this.resultPointer, emit.variadic(Op.BUILD, [own.resultArea], values));
    const travel = (type: Type, index: number): Value => reinterpret(emit, values[index], type, resultExtend);
    body.setArgs(ret, own.returnedParam >= 0 ? [this.resultPointer] : results.map(travel));
  }

  private travellingArguments(call: Instruction, travelling: TypeInfo, skipped: number): Value[] {
    const { body, emit } = this;
    const original = body.types.info(body.typeArgument(call));
    return body.args(call, 1, body.operandCount(call)).map((value, index) => {
      const passing = travelling.passing[index + skipped];
      if (!passing?.byValue || original.passing[index]?.byValue) {
        return reinterpret(emit, value, travelling.fields[index + skipped], passing?.extend);
      }
      const slot = emit.slot(passing.byValue.size, passing.byValue.align);
      emit.store(slot, value);
      return slot;
    });
  }

  private adaptCall(old: Instruction, { signature, isUnchanged, resultArea }: Adaptation): void {
    if (isUnchanged) return;
    const { body, emit } = this;
    const { layout } = body.module;
    const op = body.op(old);
    const args = this.travellingArguments(old, body.types.info(signature), resultArea ? 1 : 0);
    if (resultArea)
      args.unshift(
        op === Op.TAILCALL
          ? this.resultPointer
          : emit.slot(layout.size(resultArea), layout.align(resultArea)),
      );
    const call = emit.callValue(op, signature, body.arg(old, 0), args);
    inherit(body, call, old);
    body.setTypeArgument(call, signature);
    // The results go to a slot of this frame, which must still be there even if nobody reads them.
    if (resultArea && op === Op.CCALL) body.setFlags(call, body.flags(call) & ~Flag.TAIL);
    for (const kept of body.args(old, body.operandCount(old))) body.keepAlive(call, kept);
    if (resultArea && op === Op.CALL) reportSlot(body, call, args[0]);
    this.adapted.add(call);
    if (body.edgeCount(call) > 0) emit.atStart(body.target(body.edge(call, 0)));
    const { extendsResults } = this.signatures.legality.isa.conventions.c;
    const extension = op === Op.CCALL && extendsResults ? body.types.info(signature).resultExtend : undefined;
    const results = body.results(old).map((result, index) => {
      if (resultArea)
        return emit.load(body.type(result), emit.offset(args[0], layout.offset(resultArea, index)));
      const value = reinterpret(emit, body.result(call, index), body.type(result));
      if (extension && body.op(value) === Op.TRUNC) body.setFlags(value, EXTENDED_FLAGS[extension]);
      return value;
    });
    body.replace(old, results);
  }
}
