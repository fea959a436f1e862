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
import { refuseDisputedCall, refuseDisputedEntry } from './disputes.js';
import { callThroughThunk, canRealign } from './realignment.js';
import { putTogether, reinterpret, takeApart } from './reinterpret.js';
import type { Adaptation, Signatures } from './signatures.js';

const EXTENDED_FLAGS = { sign: Flag.NSW, zero: Flag.NUW } as const;

/** LLVM IR and the text form may call each other, and then the callee's idea of its aggregates holds. */
function followCallee(body: Body, call: Instruction): void {
  const { types } = body;
  const callee = body.op(call) === Op.CCALL ? body.callee(call) : undefined;
  if (!callee) return;
  const [given, wanted] = [types.info(body.typeArgument(call)), types.info(callee.signature)];
  if (
    given.memberwise !== wanted.memberwise &&
    `${given.fields} ${given.results}` === `${wanted.fields} ${wanted.results}`
  )
    body.setTypeArgument(call, types.intern({ ...given, memberwise: wanted.memberwise }));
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
    refuseDisputedEntry(this.body, this.own, signatures.legality);
    if (!this.own.isUnchanged) this.adaptParams();
  }

  /** Takes a `RET` or any call. */
  adapt(inst: Instruction): void {
    const { body, emit } = this;
    const op = body.op(inst);
    if (this.adapted.has(inst)) return;
    emit.at(inst);
    if (op === Op.RET) this.adaptReturn(inst);
    else this.adaptCall(inst, this.prepareCall(inst));
  }

  private prepareCall(call: Instruction): Adaptation {
    const { body, emit, signatures } = this;
    if (body.conventionOf(call) === 'managed')
      return signatures.adaptation('managed', body.typeArgument(call));
    followCallee(body, call);
    const adaptation = signatures.adaptation('c', body.typeArgument(call));
    refuseDisputedCall(body, call, adaptation, signatures.legality);
    const isOverAligned =
      signatures.placement('c', adaptation.signature).stackAlign > signatures.legality.isa.frames.stackAlign;
    if (!isOverAligned || body.op(call) === Op.TAILCALL || canRealign(body)) return adaptation;
    callThroughThunk(emit, call);
    return signatures.adaptation('c', body.typeArgument(call));
  }

  /** A value of a signature, as the type that travels. */
  private outward(
    signature: Type,
    value: Value,
    type: Type,
    isResult: boolean,
    extend: Passing['extend'],
  ): Value {
    const { body, emit } = this;
    return this.signatures.isRegrouped(signature, body.type(value), isResult)
      ? takeApart(emit, value, type)
      : reinterpret(emit, value, type, extend);
  }

  private inward(signature: Type, arrived: Value, type: Type, isResult: boolean): Value {
    return (this.signatures.isRegrouped(signature, type, isResult) ? putTogether : reinterpret)(
      this.emit,
      arrived,
      type,
    );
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
        : this.inward(body.owner.signature, arrived, body.type(param), false);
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
    const travel = (type: Type, index: number): Value =>
      this.outward(body.owner.signature, values[index], type, true, resultExtend);
    body.setArgs(ret, own.returnedParam >= 0 ? [this.resultPointer] : results.map(travel));
  }

  private travellingArguments(call: Instruction, travelling: TypeInfo, skipped: number): Value[] {
    const { body, emit } = this;
    const original = body.types.info(body.typeArgument(call));
    return body.args(call, 1, body.operandCount(call)).map((value, index) => {
      const passing = travelling.passing[index + skipped];
      if (!passing?.byValue || original.passing[index]?.byValue) {
        return this.outward(
          body.typeArgument(call),
          value,
          travelling.fields[index + skipped],
          false,
          passing?.extend,
        );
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
    // The frame table can name only a slot with a fixed place, and managed code asks no more of one.
    const mostAlign =
      op === Op.CALL ? this.signatures.legality.isa.frames.stackAlign : Number.POSITIVE_INFINITY;
    const args = this.travellingArguments(old, body.types.info(signature), resultArea ? 1 : 0);
    if (resultArea)
      args.unshift(
        op === Op.TAILCALL
          ? this.resultPointer
          : emit.slot(layout.size(resultArea), Math.min(layout.align(resultArea), mostAlign)),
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
      const value = this.inward(body.typeArgument(old), body.result(call, index), body.type(result), true);
      if (extension && body.op(value) === Op.TRUNC) body.setFlags(value, EXTENDED_FLAGS[extension]);
      return value;
    });
    body.replace(old, results);
  }
}
