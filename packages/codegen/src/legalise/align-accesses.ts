import {
  alignFlags,
  alignOf,
  type Body,
  Emitter,
  Flag,
  type Instruction,
  Op,
  type Type,
  type Value,
} from '@muster/core-ir';

/** The integer that has the bytes which an access touches. */
function bytesOf(body: Body, access: Instruction): { type: Type; bytes: number } {
  const bytes = body.module.layout.accessSize(body.typeArgument(access));
  return { type: body.types.int(8 * bytes), bytes };
}

function recast(emit: Emitter, value: Value, type: Type): Value {
  const { types } = emit.body;
  const from = emit.body.type(value);
  if (types.isAddress(from) || types.isAddress(type)) return emit.convert(Op.PTRCAST, type, value);
  return types.isInt(from) && types.isInt(type)
    ? emit.resize(value, type)
    : emit.convert(Op.BITCAST, type, value);
}

function splitAccess(emit: Emitter, access: Instruction, align: number): void {
  const { body } = emit;
  const { type, bytes } = bytesOf(body, access);
  const isLoad = body.op(access) === Op.LOAD;
  const flags = (body.flags(access) & Flag.VOLATILE) | alignFlags(align);
  let whole = isLoad ? body.constant(type, 0) : recast(emit, body.arg(access, 1), type);
  for (let offset = 0; offset < bytes; offset += align) {
    const piece = body.types.int(8 * Math.min(align, bytes - offset));
    const address = emit.offset(body.arg(access, 0), offset);
    if (isLoad)
      whole = emit.or(
        whole,
        emit.withConstant(Op.SHL, emit.resize(emit.load(piece, address, flags), type), 8 * offset),
      );
    else emit.store(address, emit.resize(emit.withConstant(Op.LSHR, whole, 8 * offset), piece), flags);
  }
  body.replace(access, isLoad ? [recast(emit, whole, body.type(access))] : []);
}

/** For a machine that faults on a misaligned access: cuts each that may be so into aligned ones. Takes only scalars. */
export function alignAccesses(body: Body): void {
  const emit = new Emitter(body);
  const { layout } = body.module;
  for (const inst of body.instructionsIn(body.blocks())) {
    if (body.op(inst) !== Op.LOAD && body.op(inst) !== Op.STORE) continue;
    const needed = Math.min(layout.align(body.typeArgument(inst)), layout.pointerBytes);
    const align = alignOf(body.flags(inst), needed);
    if (align < needed) splitAccess(emit.at(inst), inst, align);
  }
}
