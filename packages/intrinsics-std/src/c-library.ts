import { CompileError, type Emitter, Op, type Type, Types, type Value } from '@muster/core-ir';

/** Calls a function of the C library, declaring it if need be. */
export function callLibrary(emit: Emitter, name: string, result: Type, args: readonly Value[]): Value {
  const { body } = emit;
  const { module } = body;
  const signature = module.types.signature(
    args.map((arg) => body.type(arg)),
    [result],
  );
  const callee = module.findLinked(name) ?? module.addFunction(name, signature, 'c');
  if (callee.kind !== 'alias' && (callee.kind !== 'function' || callee.convention !== 'c')) {
    const message = `@${name} hides the C library's ${name}, which @${body.owner.name} needs`;
    const location = module.sources.locate(callee.position);
    throw new CompileError([
      { severity: 'error', message, location, hint: 'rename it, or do not export it' },
    ]);
  }
  return emit.callValue(Op.CCALL, signature, body.address(callee, 0, Types.ptr), args);
}
