// What plugins are written with. Each name has a doc comment and a place in docs/core-ir.md.

export { fitsSigned, fitsUnsigned, trailingZeros } from './analysis/bit-ranges.js';
export { Dominators, dominatorsOf } from './analysis/dominators.js';
export { reversePostOrder } from './analysis/flow-graph.js';
export { type Frequencies, frequenciesOf } from './analysis/frequencies.js';
export { splatOf, uniformNumber } from './analysis/lanes.js';
export { type Liveness, livenessOf } from './analysis/liveness.js';
export { type Loop, LoopForest, loopsOf } from './analysis/loops.js';
export { Compiler } from './compiler/compiler.js';
export { readSources, type Source, type SourceModule } from './compiler/read-sources.js';
export {
  CompileError,
  type Diagnostic,
  type DiagnosticDetails,
  Diagnostics,
  formatDiagnostic,
  isCompileError,
} from './diagnostics/diagnostics.js';
export type {
  SourceFile,
  SourceFrame,
  SourceLocation,
  SourceMap,
  SourcePlace,
} from './diagnostics/source.js';
export type { TextSyntax } from './diagnostics/source-text.js';
export type { Body } from './ir/body.js';
export { constantMember } from './ir/constants.js';
export { floatFromDecimal } from './ir/decimal.js';
export { effectsOf, endsBlock, isRemovable, isSpeculatable } from './ir/effects.js';
export { type Destination, Emitter } from './ir/emitter.js';
export {
  ATOMIC_OPERATORS,
  type AtomicOperator,
  alignFlags,
  alignOf,
  Flag,
  failureOrderOf,
  MEMORY_ORDERS,
  type MemoryOrder,
  ORDERED_FLAGS,
  orderFlags,
  orderOf,
  PROMISE_FLAGS,
} from './ir/flags.js';
export { appendJump, keepOnlyEdge, splitEdge } from './ir/flow-edits.js';
export { constantOf, foldOperation, scalarOf } from './ir/fold.js';
export {
  type Block,
  type Edge,
  ENTRY,
  type Instruction,
  NO_BLOCK,
  NO_EDGE,
  NO_USE,
  NONE,
  type Position,
  type Type,
  type Use,
  type Value,
} from './ir/ids.js';
export type {
  ImmediateRange,
  Intrinsic,
  IntrinsicArguments,
  IntrinsicDefinition,
  IntrinsicLowering,
  IntrinsicTyping,
} from './ir/intrinsic.js';
export type { AliasTag, Module } from './ir/module.js';
export { Effect } from './ir/opcode-table.js';
export {
  byOpcode,
  inverseComparison,
  isArithmetic,
  isCall,
  isComparison,
  isDivision,
  isInstruction,
  isIntComparison,
  isShift,
  OPCODES,
  Op,
  type Opcode,
  type OpcodeInfo,
  type OpcodeName,
  swappedComparison,
  unsignedComparison,
} from './ir/opcodes.js';
export { ProgramScope } from './ir/program-scope.js';
export { floatFromBits, floatToBits, Outcome, type Scalar } from './ir/semantics.js';
export { referencesOf, symbolUses } from './ir/symbol-references.js';
export {
  type AliasSymbol,
  assemblyName,
  type CellSymbol,
  type Convention,
  type DataAddress,
  type DataContents,
  type DataSymbol,
  type ExposedSymbol,
  type FunctionAttributes,
  type FunctionSymbol,
  isDefined,
  isFinal,
  isInternal,
  type Linkage,
  type ModuleSymbol,
  type SymbolProperties,
  type Visibility,
} from './ir/symbols.js';
export { Term } from './ir/term.js';
export { removeDeadCode, removeUnreachableBlocks } from './passes/dead-code.js';
export {
  type AnyPass,
  type CompileOptions,
  type FunctionPass,
  LEVELS,
  type Level,
  type ModulePass,
  type Pass,
  type PassContext,
  type PassOptions,
  type PassRun,
  type PassSchedule,
  type PipelineEdit,
  type PipelineSettings,
  STAGES,
  type Stage,
} from './passes/pass.js';
export { passOption } from './passes/pass-option.js';
export {
  API_VERSION,
  type Plugin,
  type Registry,
  type Services,
  type Token,
  token,
} from './plugins/plugin.js';
export {
  FRONTEND,
  type Frontend,
  type FunctionListing,
  INTRINSICS,
  OUTPUT_FORMAT,
  type OutputFormat,
  type OutputOption,
  type OutputOptions,
  PASS,
  PRINTER,
  type Printer,
  type ReadContext,
  SUPPORT_LIBRARY,
  type SupportLibrary,
  TARGET,
} from './plugins/tokens.js';
export type { FrameTable, PositionRun, SavedRegister, Site, UnwindRow } from './target/frame-table.js';
export type { InlinedCall, LineRow, LineTable } from './target/line-table.js';
export type {
  Alias,
  ByteRange,
  Chunk,
  FunctionChunk,
  ObjectCode,
  Relocation,
  RelocationKind,
  SectionKind,
} from './target/object-code.js';
export { type Features, featuresOf } from './target/processor.js';
export type {
  Machine,
  ObjectDescriptor,
  RuntimeDescriptor,
  RuntimeRegister,
  Target,
  TargetCosts,
  TargetOptions,
  VaListLayout,
  VectorCosts,
} from './target/target.js';
export type { DataLayout, Layout } from './types/data-layout.js';
export {
  type Passing,
  type SignatureOptions,
  type TypeInfo,
  type TypeKind,
  type TypeShape,
  Types,
  type TypeTable,
} from './types/type-table.js';
export { describeType } from './types/type-text.js';
export { verifyModule } from './verify/verify.js';
