import type { Module, ReadContext, SourceFile } from '@muster/core-ir';
import { Unit } from '../module/unit.js';
import { ReadError, Scanner } from '../syntax/scanner.js';
import { declareFunction } from './functions.js';
import { type Deferred, declareVariable } from './variables.js';

/** Declares every symbol, then reads initial values and bodies. Each definition reports its first error. */
export function readModule(
  file: SourceFile,
  module: Module,
  { diagnostics, target, machine }: ReadContext,
): void {
  const attempt = <Result>(read: () => Result): Result | undefined => {
    try {
      return read();
    } catch (error) {
      if (!(error instanceof ReadError)) throw error;
      diagnostics.error(file.base + error.start, error.message, { length: error.end - error.start });
      return undefined;
    }
  };
  const unit = attempt(() => new Unit(new Scanner(file.bytes), module, target, machine, file.base));
  if (unit === undefined) return;

  const aliases: Deferred[] = [];
  const definitions: (Deferred | undefined)[] = [];
  for (const entity of unit.outline.entities) {
    unit.scanner.position = entity.start;
    attempt(() => {
      if (entity.kind !== 'variable') return definitions.push(declareFunction(unit, entity));
      const { isAlias, define } = declareVariable(unit);
      return (isAlias ? aliases : definitions).push(define);
    });
  }
  for (const define of aliases) attempt(define);
  // Every use of a symbol that could not be declared would be one more error.
  diagnostics.throwIfErrors();
  for (const define of definitions) if (define) attempt(define);
  module.positionIndependent ||= unit.granted.positionIndependent === true;
  for (const [type, bytes] of unit.granted.typeSizes) {
    const earlier = module.typeSizes.get(type) ?? bytes;
    if (earlier !== bytes)
      diagnostics.warning(
        file.base,
        `a C ${type} has ${bytes} bytes here, and ${earlier} in an earlier file`,
      );
    module.typeSizes.set(type, earlier);
  }
  module.hasPackedData ||= unit.types.hasReadPacked;
  // A half-read function would give the verifier errors that are not in the file.
  diagnostics.throwIfErrors();
}
