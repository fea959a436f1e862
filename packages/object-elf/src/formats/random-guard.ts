import { type Emitter, isDefined, Op, Types, type Value } from '@muster/core-ir';

const GUARD = '__stack_chk_guard';
const AT_RANDOM = 25;

/** Steps through memory until the word there equals `wanted`, and gives that place. */
function findWord(emit: Emitter, start: Value, step: number, wanted: number): Value {
  const { body } = emit;
  const [loop, found] = [body.addBlock(), body.addBlock()];
  const place = body.addParam(loop, Types.ptr);
  emit.jump(loop, start);
  const isThere = emit
    .atEnd(loop)
    .compare(Op.EQ, emit.load(body.module.layout.word, place), emit.word(wanted));
  emit.branch(isThere, found, [loop, emit.offset(place, step)]);
  emit.atEnd(found);
  return place;
}

/**
 * Gives the stack protector its secret, if the program has a use for one. The auxiliary vector follows the
 * environment's null, and Linux always puts the address of some random bytes in it.
 */
export function seedGuard(emit: Emitter, environment: () => Value): void {
  const { module } = emit.body;
  const { word, pointerBytes } = module.layout;
  if (![...module.bodies()].some(({ owner }) => owner.attributes.stackProtector)) return;
  const guard = module.findLinked(GUARD) ?? module.addData(GUARD, pointerBytes, undefined);
  if (guard.kind !== 'data' || isDefined(guard)) return;
  Object.assign(guard, {
    size: pointerBytes,
    align: pointerBytes,
    local: true,
    contents: { bytes: new Uint8Array(), addresses: [] },
  });
  const vector = emit.offset(findWord(emit, environment(), pointerBytes, 0), pointerBytes);
  const bytes = emit.load(
    Types.ptr,
    emit.offset(findWord(emit, vector, 2 * pointerBytes, AT_RANDOM), pointerBytes),
  );
  // A zero comes first, so that no string function can copy or print the rest.
  emit.store(emit.body.address(guard), emit.withConstant(Op.AND, emit.load(word, bytes), -256));
}
