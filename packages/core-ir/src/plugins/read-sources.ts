import { Diagnostics } from '../diagnostics/diagnostics.js';
import type { Module } from '../ir/module.js';
import type { ProgramScope } from '../ir/program-scope.js';
import type { Machine } from '../target/target.js';
import { verifyModule } from '../verify/verify.js';
import type { Compiler } from './compiler.js';
import type { Frontend } from './tokens.js';

export interface Source {
  /** Its extension chooses the front end. */
  readonly name: string;
  readonly contents: Uint8Array | string;
}

export interface SourceModule {
  readonly module: Module;
  /** Holds the warnings so far. */
  readonly diagnostics: Diagnostics;
}

/** Reads files into one verified module. Throws a `CompileError` with all that is wrong. */
export function readSources(
  compiler: Compiler,
  machine: Machine,
  sources: readonly Source[],
  { syntaxOnly = false, scope }: { readonly syntaxOnly?: boolean; readonly scope?: ProgramScope } = {},
): SourceModule {
  const module = compiler.createModule(machine, scope);
  const diagnostics = new Diagnostics(module.sources);
  const context = { diagnostics, target: compiler.target(machine.target), syntaxOnly };
  const used = new Set<Frontend>();
  for (const { name, contents } of sources) {
    const bytes = typeof contents === 'string' ? new TextEncoder().encode(contents) : contents;
    const frontend = compiler.frontendFor(name, bytes);
    frontend.read(module.sources.add(name, bytes), module, context);
    used.add(frontend);
  }
  for (const frontend of used) frontend.finish?.(module, context);
  if (!syntaxOnly) verifyModule(module, diagnostics);
  diagnostics.throwIfErrors();
  return { module, diagnostics };
}
