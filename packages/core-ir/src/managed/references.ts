import { valuesLiveAcross } from '../analysis/liveness.js';
import type { Body } from '../ir/body.js';
import type { Instruction, Type, Value } from '../ir/ids.js';
import type { TypeKind, TypeTable } from '../types/type-table.js';

const TRACED_KINDS: ReadonlySet<TypeKind> = new Set<TypeKind>([
  'ref',
  'iref',
  'weakref',
  'stackref',
  'threadref',
  'tagref64',
]);

/** Whether the collector must look inside a value or location of this type. */
export function holdsReferences(types: TypeTable, type: Type): boolean {
  const { kind, fields, element } = types.info(type);
  if (!types.isAggregate(type) && kind !== 'hybrid') return TRACED_KINDS.has(kind);
  return holdsReferences(types, element) || fields.some((field) => holdsReferences(types, field));
}

/** For each chosen instruction, the values that hold references and are needed after it, its results aside. */
export function referencesLiveAcross(
  body: Body,
  isChosen: (inst: Instruction) => boolean,
): Map<Instruction, Value[]> {
  const verdicts: boolean[] = [];
  const isTraced = (value: Value): boolean => {
    const type = body.type(value);
    verdicts[type] ??= holdsReferences(body.types, type);
    return verdicts[type] && !body.isConstant(value);
  };
  return valuesLiveAcross(body, isChosen, isTraced);
}
