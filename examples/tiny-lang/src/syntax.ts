import type { ValueType } from '@muster/preset';
import type { Token } from './tokens.js';

export interface Typed {
  readonly name: Token;
  readonly type: ValueType;
}

export interface Routine {
  readonly params: readonly Typed[];
  /** None or one. For a generator, it is the type that it yields. */
  readonly results: readonly ValueType[];
  readonly body: readonly Node[];
}

/** The parts of each kind of expression and statement. */
interface Parts {
  literal: { value: bigint | string | boolean | null };
  name: object;
  unary: { operand: Node };
  binary: { left: Node; right: Node };
  call: { callee: Node; args: readonly Node[] };
  field: { record: Node };
  fn: Routine;
  let: { value: Node };
  var: { value: Node };
  assign: { target: Node; value: Node };
  if: { condition: Node; yes: readonly Node[]; no: readonly Node[] };
  while: { condition: Node; body: readonly Node[] };
  for: { name: Token; args: readonly Node[]; body: readonly Node[] };
  return: { values: readonly Node[] };
  yield: { value: Node };
  throw: { value: Node };
  try: { body: readonly Node[]; name: Token; handler: readonly Node[] };
}

export type Kind = keyof Parts;

/** `token` is its name, operator or keyword. */
export type Node<Each extends Kind = Kind> = {
  [One in Each]: { kind: One; token: Token } & Parts[One];
}[Each];

export interface Script {
  /** Those of earlier scripts too. */
  readonly types: Map<string, ValueType>;
  readonly records: Typed[];
  readonly globals: Typed[];
  readonly functions: (Routine & { readonly name: Token; readonly isGenerator: boolean })[];
  readonly statements: Node[];
}
