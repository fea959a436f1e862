export { compileModule, nativeLoweringOf } from './compile.js';
export { CodeBuffer } from './emit/code-buffer.js';
export { literalSymbol } from './emit/data.js';
export { BitPattern } from './fixed-width/bit-pattern.js';
export { type Literal, type LiteralPoolRules, placeLiteralPools } from './fixed-width/literal-pools.js';
export { absoluteWord, relativeWord } from './fixed-width/word-relocations.js';
export { type Step, type SymbolField, type WordEffects, WordRows } from './fixed-width/word-rows.js';
export {
  type ClassMoves,
  type LoadStoreMachine,
  loadStoreFrames,
  loadStoreMoves,
} from './frame/load-store-frames.js';
export { PAGE_BYTES } from './frame/probes.js';
export { MERGE_TAILS } from './layout/merge-tails.js';
export { legalise } from './legalise/legalise.js';
export { Legality } from './legalise/legality.js';
export type { Frame, FrameSlot } from './machine/frame.js';
export { handOvers } from './machine/hand-overs.js';
export {
  type CallInfo,
  type Inst,
  type JumpTable,
  type MachineBlock,
  MachineCode,
  NO_INST,
  type UnwindState,
} from './machine/machine-code.js';
export { MachineEmitter } from './machine/machine-emitter.js';
export { accessOf, type MemoryAccess, type MemoryClass, mayConflict } from './machine/memory-access.js';
export { listBlock } from './machine/print.js';
export * from './machine/registers.js';
export * from './machine/row.js';
export * from './select/patterns.js';
export { RuleSet } from './select/rule-set.js';
export type { Selector } from './select/selector.js';
export type * from './target/capabilities.js';
export type * from './target/classification.js';
export type * from './target/convention.js';
export * from './target/instruction-set.js';
export type * from './target/machine-model.js';
export { type NamedProcessor, Processors, refuseUnknownFeatures } from './target/processors.js';
export * from './target/services.js';
export type * from './target/vector-unit.js';
