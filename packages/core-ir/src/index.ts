export { fitsSigned, fitsUnsigned, trailingZeros } from './analysis/bit-ranges.js';
export { Dominators, dominatorsOf } from './analysis/dominators.js';
export { BlockOrder, blockOrderOf, type FlowGraph, reversePostOrder } from './analysis/flow-graph.js';
export { type Frequencies, frequenciesOf } from './analysis/frequencies.js';
export { clampOf, lanesFit, saturatesTo, splatOf, uniformNumber } from './analysis/lanes.js';
export { type Liveness, livenessOf } from './analysis/liveness.js';
export { type Loop, LoopForest, loopsOf } from './analysis/loops.js';
export { ValueTable } from './analysis/value-table.js';
export { Compiler, ignoredOptions } from './compiler/compiler.js';
export { readSources, type Source, type SourceModule, sourceBytes } from './compiler/read-sources.js';
export { optionsOfSources, tripleOf } from './compiler/source-options.js';
export {
  CompileError,
  type Diagnostic,
  type DiagnosticDetails,
  Diagnostics,
  formatDiagnostic,
  formatLocation,
  isCompileError,
} from './diagnostics/diagnostics.js';
export { fileError, writeToDescriptor, writeWhole } from './diagnostics/files.js';
export { didYouMean, unknownName } from './diagnostics/misspellings.js';
export type {
  SourceFile,
  SourceFrame,
  SourceLocation,
  SourceMap,
  SourcePlace,
} from './diagnostics/source.js';
export { refuseOtherForms, type TextSyntax } from './diagnostics/source-text.js';
export type { Body, SiteInfo } from './ir/body.js';
export { type Constant, constantMember, constantValue } from './ir/constants.js';
export { floatFromDecimal } from './ir/decimal.js';
export { effectsOf, endsBlock, isRemovable, isSpeculatable } from './ir/effects.js';
export { type Destination, Emitter } from './ir/emitter.js';
export * from './ir/flags.js';
export { appendJump, keepOnlyEdge, moveTail, splitEdge } from './ir/flow-edits.js';
export { constantOf, foldOperation, scalarOf } from './ir/fold.js';
export type * from './ir/heap-script.js';
export * from './ir/ids.js';
export type {
  ImmediateRange,
  Intrinsic,
  IntrinsicArguments,
  IntrinsicDefinition,
  IntrinsicLowering,
  IntrinsicTyping,
} from './ir/intrinsic.js';
export { nearestIntrinsicHint } from './ir/intrinsic.js';
export { type AliasTag, type Module, SIZED_TYPES, type SizedType } from './ir/module.js';
export {
  boundNamed,
  boundNames,
  CALL_LISTS,
  dataAlign,
  isSectionBound,
  isZeroedSection,
  listedFunctions,
  namedSections,
  refuseSplitSections,
  sectionMembers,
} from './ir/named-sections.js';
export { Effect, type Form, type TypeClass } from './ir/opcode-table.js';
export * from './ir/opcodes.js';
export { type Definitions, ProgramScope } from './ir/program-scope.js';
export { floatFromBits, floatToBits, Outcome, type Scalar, shiftCountMask } from './ir/semantics.js';
export { referencesOf, symbolUses } from './ir/symbol-references.js';
export * from './ir/symbols.js';
export { TAGREF, type TagrefField } from './ir/tagref.js';
export { Term } from './ir/term.js';
export { bytesType, isCheckedCast, tagFits } from './managed/casts.js';
export * from './managed/contract.js';
export { holdsReferences, referencesLiveAcross } from './managed/references.js';
export { receiveValues, sendValues, stateAddress } from './managed/transfer.js';
export { removeDeadCode, removeUnreachableBlocks } from './passes/dead-code.js';
export * from './passes/pass.js';
export { passOption } from './passes/pass-option.js';
export { checkStages, passesOfStage, pipelineOfStage } from './passes/pipeline.js';
export * from './plugins/plugin.js';
export * from './plugins/tokens.js';
export type * from './target/frame-table.js';
export type * from './target/line-table.js';
export type * from './target/object-code.js';
export { type Features, featuresOf } from './target/processor.js';
export type * from './target/target.js';
export { alignUp, type DataLayout, type Layout, nextPowerOfTwo } from './types/data-layout.js';
export {
  MAX_INT_BITS,
  type Passing,
  type SignatureOptions,
  type TypeInfo,
  type TypeKind,
  type TypeShape,
  Types,
  type TypeTable,
} from './types/type-table.js';
export { describeType } from './types/type-text.js';
export { isExceptionalEdge, normalEdgeIndex } from './verify/instruction-rules.js';
export { conversionHint, typeFit, valueTypeProblem } from './verify/type-fit.js';
export { createFromHeader, FORM_TYPINGS, type Header, headerOf } from './verify/typing.js';
export { isObjectAsAddress, verifyBody, verifyModule } from './verify/verify.js';
