/** The IR that lets foreign C code and managed code call each other, with stacks that can still be walked. */
import {
  type Body,
  Emitter,
  ENTRY,
  type FunctionSymbol,
  type Instruction,
  type Module,
  Op,
  type Type,
  Types,
} from '@muster/core-ir';
import { CALLBACK_SITE, stateAddress } from '@muster/core-ir/internal';
import { CALLBACK_PATIENCE_TICKS } from '../vm/engine.js';

/** Of the cookie, in an exposure's state. */
export const COOKIE_OFFSET = 8;

/** A C function that calls the `funcref` in the state `exposure.<name>`. */
export function addCallback(module: Module, name: string, signature: Type): FunctionSymbol {
  const body = module.define(module.addFunction(name, signature, 'c'));
  const emit = new Emitter(body);
  const exposure = stateAddress(body, `exposure.${name}`);
  const foreignCall = emit.load(Types.ptr, stateAddress(body, 'foreignCall'));
  emit.store(stateAddress(body, 'cookie'), emit.load(Types.i64, emit.offset(exposure, COOKIE_OFFSET)));
  const patience = emit.load(Types.i32, stateAddress(body, 'patience'));
  emit.store(stateAddress(body, 'patience'), emit.like(patience, CALLBACK_PATIENCE_TICKS));
  const callee = emit.load(module.types.pointer('funcref', signature), exposure);
  const call = emit.callValue(Op.CALL, signature, callee, body.params(ENTRY));
  body.keepAlive(call, foreignCall);
  body.instructionNames.set(call, CALLBACK_SITE);
  // The callee may have called foreign code itself, and our caller may call back again.
  emit.store(stateAddress(body, 'foreignCall'), foreignCall);
  emit.store(stateAddress(body, 'patience'), patience);
  emit.ret(...body.results(call));
  return body.owner;
}

const tailCallers = new WeakMap<Body, boolean>();

function endsInTailCall(body: Body): boolean {
  const ends =
    tailCallers.get(body) ?? body.blocks().some((block) => body.op(body.last(block)) === Op.TAILCALL);
  tailCallers.set(body, ends);
  return ends;
}

/** Notes the stack pointer if a C call may lead to foreign code, so that a walk of the stack can step over its frames. */
export function markForeignCall(body: Body, call: Instruction): void {
  const known = body.callee(call)?.body;
  if (known && !endsInTailCall(known)) return;
  const emit = new Emitter(body).at(call);
  emit.store(stateAddress(body, 'foreignCall'), emit.instruction(Op.STACKSAVE, Types.ptr));
}

/** A C function that leaves by a tail call is replaced by its callee, so it puts back what its own caller noted. */
export function restoreMarkAtTailCalls(body: Body): void {
  if (body.owner.convention !== 'c' || !endsInTailCall(body)) return;
  const emit = new Emitter(body);
  const mark = stateAddress(body, 'foreignCall');
  const inherited = emit.atStart(ENTRY).load(Types.ptr, mark);
  for (const last of body.blocks().map((block) => body.last(block)))
    if (body.op(last) === Op.TAILCALL) emit.at(last).store(mark, inherited);
}

/** The cookie is one word for the whole VM, so it is read before the function can cause another callback. */
export function readCookieOnEntry(body: Body, inst: Instruction): void {
  const isCookie = body.intrinsic(inst).definition.name === 'uvm.native.get_cookie';
  if (isCookie && body.edgeCount(inst) === 0 && inst !== body.first(ENTRY))
    body.insert(inst, ENTRY, body.first(ENTRY));
}
