export { CompileError, Compiler, type SourcePlace } from '@muster/core-ir';
export * from '@muster/core-ir/builder';
export {
  GuestException,
  GuestFault,
  type Handle,
  type HostValue,
  type Instance,
  ProgramExit,
  type Trap,
} from '@muster/runtime';
export type * from '@muster/runtime/client';
export { MuError } from '@muster/runtime/client';
export { type BuildOptions, build, compile, type Input } from './compile.js';
export { type Config, createCompiler, defineConfig, loadConfig } from './config.js';
export { type JitOptions, type Jitted, jit, type OpenJit, type OpenJitOptions, openJit } from './jit.js';
export { MuVM, type MuVmOptions } from './mu-vm.js';
export { defaultPlugins } from './plugins.js';
