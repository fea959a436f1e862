import { type Emitter, isInternal, Op, type Type, Types, type Value } from '@muster/core-ir';

/** Calls a function of the C library, declaring it if need be. */
export function callLibrary(emit: Emitter, name: string, result: Type, args: readonly Value[]): Value {
  const { body } = emit;
  const { module } = body;
  const signature = module.types.signature(
    args.map((arg) => body.type(arg)),
    [result],
  );
  const namesake = module.find(name);
  // The program's own private `memcpy` or `sqrt` may mean anything.
  if (namesake && isInternal(namesake)) module.rename(namesake, module.unusedName(name));
  const callee = module.find(name) ?? module.addFunction(name, signature, 'c');
  return emit.callValue(Op.CCALL, signature, body.address(callee, 0, Types.ptr), args);
}
