import { isInternal, type Module, type ObjectCode, type PassContext } from '@muster/core-ir';
import type { HostCall, LoadRequest } from '../engine.js';
import { addStarter, addStubs, defineState } from './stubs.js';

/** The host sees the whole program, so functions that it will not call may be changed or dropped at will. */
function seal({ module, entries }: LoadRequest): void {
  const kept = new Set(entries);
  for (const { owner } of module.bodies()) {
    if (kept.has(owner) || owner.attributes.redefinable) owner.linkage = 'external';
    else if (!isInternal(owner)) owner.linkage = 'internal';
  }
}

function addStarters({ module, entries }: LoadRequest): void {
  for (const entry of entries) addStarter(module, entry);
  for (const { definition, signatures } of module.intrinsics) {
    if (definition.name === 'uvm.new_stack')
      addStarter(module, { signature: signatures[0], convention: 'managed' });
  }
}

/** Compiles the functions that have been given a body since `code` was made, and adds them to it. */
function compileAdditions(module: Module, code: ObjectCode, context: PassContext): ObjectCode {
  const compiled = new Set([...code.functions, ...code.data].map(({ name }) => name));
  const bodies = [...module.bodies()];
  if (bodies.every(({ owner }) => compiled.has(owner.name))) return code;
  for (const { owner } of bodies) if (compiled.has(owner.name)) owner.body = undefined;
  const { functions, data } = context.machine.compile(module, context);
  return {
    ...code,
    functions: [...code.functions, ...functions],
    data: [...code.data, ...data.filter(({ name }) => !compiled.has(name))],
  };
}

/** Compiles a program with all that joins it to the host. `calls` says what each stub asks for, by its name. */
export function compileForHost(request: LoadRequest): { code: ObjectCode; calls: Map<string, HostCall> } {
  const { compiler, module, machine, options, diagnostics, isBound } = request;
  const calls = new Map<string, HostCall>();
  seal(request);
  const context = compiler.transform(module, machine, { ...options, destination: 'memory' }, diagnostics);
  addStarters(request);
  addStubs(module, isBound, calls);
  defineState(module);
  const program = machine.compile(module, context);
  // The back end may have made calls of its own, such as to `memcpy`.
  addStubs(module, isBound, calls);
  const code = compileAdditions(module, program, context);
  context.diagnostics.throwIfErrors();
  return { code, calls };
}
