export type { BuildFunction, FunctionBuilder } from './function-builder.js';
export type { Computed, Declared, Operand, Variable } from './operands.js';
export { type FunctionOptions, Program } from './program.js';
export {
  anyRef,
  arrayOf,
  bool,
  closureOf,
  coroutineOf,
  f32,
  f64,
  funcref,
  i8,
  i16,
  i32,
  i64,
  int,
  ptr,
  ref,
  string,
  struct,
  type ValueType,
  vector,
} from './value-types.js';
