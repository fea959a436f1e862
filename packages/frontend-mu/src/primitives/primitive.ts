import type { Context } from '../lower/context.js';
import type { Operand, Place } from '../lower/operands.js';
import { CLASSES, type Constructor, type MuType } from '../types/mu-type.js';

export interface OperandPattern {
  readonly places: readonly Place[];
  readonly type: MuType;
}

/** Gets the output, if there is one, and then the inouts. */
export type Lowering = (c: Context, ...operands: Operand[]) => void;

/** One form of a statement. */
export interface Primitive {
  readonly name: string;
  readonly form: string;
  readonly outputs: readonly OperandPattern[];
  readonly inouts: readonly OperandPattern[];
  readonly readsOutput: boolean;
  readonly lower: Lowering;
}

function leaf(name: string): MuType {
  if (name.startsWith('_')) return { kind: 'parameter', name };
  return { kind: name in CLASSES ? 'class' : 'scalar', name };
}

function patternOf(text: string): OperandPattern {
  const [places, ...words] = text.match(/[\w|-]+/g) as string[];
  const last = leaf(words.pop() ?? 'int');
  return {
    places: places === 'any' ? ['reg', 'mem', 'literal'] : (places.split('|') as Place[]),
    type: words.reduceRight((element: MuType, kind) => ({ kind: kind as Constructor, element }), last),
  };
}

/**
 * A row, written as the statement is: `+reg int <- add reg|mem int`. Each operand is its places, then its type.
 * `+` marks an output that is also read, and `any` is `reg|mem|literal`.
 */
export function primitive(form: string, lower: Lowering): Primitive {
  const [, output, name, inouts] = /^(?:(.+) <- )?(\S+)(?: (.+))?$/.exec(form) as RegExpExecArray;
  return {
    name,
    form,
    outputs: output ? [patternOf(output)] : [],
    inouts: inouts ? inouts.split(', ').map(patternOf) : [],
    readsOutput: form.startsWith('+'),
    lower,
  };
}
