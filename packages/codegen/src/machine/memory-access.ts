import {
  type Body,
  ENTRY,
  Flag,
  type Instruction,
  NO_EDGE,
  Op,
  ORDERED_FLAGS,
  type Value,
} from '@muster/core-ir';
import type { Inst, MachineCode } from './machine-code.js';
import { isSlot } from './registers.js';

/** `spill` and `literal` memory is out of the program's reach. `unknown` may be any of the rest. */
export type MemoryClass = 'spill' | 'literal' | 'frame' | 'global' | 'unknown';

/** The bytes that an instruction touches, as far as they are known. */
export interface MemoryAccess {
  readonly memoryClass: MemoryClass;
  /** Which slot or symbol; for `unknown`, the pointer that the address is an offset from. */
  readonly object: number;
  /** The variable that is added to that, as an IR value, or 0. */
  readonly index: number;
  /** What the address lies in, even if by way of a loop's pointer: a `SLOT`, a symbol's id inverted, or 0. */
  readonly root: number;
  readonly offset: number;
  readonly size: number;
  readonly aliasTag: number;
  /** Volatile or atomic, or nothing is known about it. */
  readonly ordered: boolean;
}

const ANYTHING: MemoryAccess = {
  memoryClass: 'unknown',
  object: 0,
  index: 0,
  root: 0,
  offset: 0,
  size: 0,
  aliasTag: 0,
  ordered: true,
};

const MAX_STEPS = 6;
const MAX_EDGES = 12;

/**
 * An address as `base + index + offset`. With several variable parts, `index` is the sum that holds them. Only
 * what was a `PTRADD` is sure to stay in its first operand's object, so any other sum of variables is a base.
 */
function decompose(body: Body, address: Value): { base: Value; index: number; offset: number } {
  let base = address;
  let index = 0;
  let offset = 0;
  for (let step = 0; step < MAX_STEPS && body.op(base) === Op.ADD; step++) {
    const added = body.arg(base, 1);
    const isConstant = body.isSmallConstant(added);
    if (!isConstant && !body.hasFlag(base, Flag.DERIVED)) break;
    if (isConstant && index === 0) offset += body.lowHalf(added);
    if (!isConstant && index === 0) index = base;
    base = body.arg(base, 0);
  }
  return { base, index, offset };
}

function classify(body: Body, base: Value): [MemoryClass, number, number] {
  const op = body.op(base);
  if (op === Op.SLOT) return ['frame', base, 0];
  if (op === Op.INCOMING || op === Op.OUTGOING) return ['frame', -op, body.immediate(base)];
  if (op !== Op.SYMBOL || body.symbol(base).kind === 'alias') return ['unknown', base, 0];
  const symbol = body.symbol(base);
  return [
    symbol.kind === 'data' && symbol.readOnly ? 'literal' : 'global',
    symbol.id,
    body.symbolOffset(base),
  ];
}

/** A slot's value, a variable's id inverted, or 0 for any other address. */
function identityOf(body: Body, base: Value): number {
  if (body.op(base) === Op.SLOT) return base;
  return body.op(base) === Op.SYMBOL && body.symbol(base).kind !== 'alias' ? ~body.symbol(base).id : 0;
}

/** The one object from which every value of a block parameter is derived, or 0. */
function rootOf(body: Body, pointer: Value): number {
  let root = 0;
  let edgesLeft = MAX_EDGES;
  const sources = new Set([pointer]);
  for (const source of sources) {
    if (body.op(source) !== Op.PARAM || body.block(source) === ENTRY) {
      const identity = identityOf(body, source);
      if (identity === 0 || (root !== 0 && identity !== root)) return 0;
      root = identity;
      continue;
    }
    for (
      let edge = body.firstIncoming(body.block(source));
      edge !== NO_EDGE;
      edge = body.nextIncoming(edge)
    ) {
      if (edgesLeft-- === 0) return 0;
      sources.add(decompose(body, body.arg(edge, body.immediate(source))).base);
    }
  }
  return root;
}

function irAccess(body: Body, access: Instruction): MemoryAccess {
  const { base, index, offset } = decompose(body, body.arg(access, 0));
  const [memoryClass, object, start] = classify(body, base);
  const size = body.module.layout.accessSize(body.typeArgument(access));
  const ordered = body.hasFlag(access, ORDERED_FLAGS);
  const aliasTag = ordered ? 0 : body.immediate(access);
  // What is added to a loop's pointer may be the distance to another object.
  const root = body.op(base) === Op.PARAM && index === 0 ? rootOf(body, base) : identityOf(body, base);
  return { memoryClass, object, index, root, offset: start + offset, size, aliasTag, ordered };
}

/** What an instruction whose row has `memory` touches. */
export function accessOf(code: MachineCode, inst: Inst): MemoryAccess {
  const origin = code.origin(inst);
  if (isSlot(origin)) {
    const { size, area } = code.frame.slot(origin);
    if (area === 'spill') return { ...ANYTHING, memoryClass: 'spill', object: origin, size, ordered: false };
    return { ...ANYTHING, memoryClass: 'literal', ordered: false };
  }
  if (origin !== 0) return irAccess(code.body, origin as Instruction);
  return code.row(inst).rematerialisable ? { ...ANYTHING, memoryClass: 'literal', ordered: false } : ANYTHING;
}

/**
 * Whether two accesses of one block, of which at least one writes, must keep their order. Tags let only a load
 * move up, since a store may give the memory another type.
 */
export function mayConflict(
  code: MachineCode,
  a: MemoryAccess,
  b: MemoryAccess,
  laterWrites: boolean,
): boolean {
  if (a === ANYTHING || b === ANYTHING) return true;
  if (a.memoryClass === 'literal' || b.memoryClass === 'literal') return false;
  if (a.memoryClass === 'spill' || b.memoryClass === 'spill')
    return a.object === b.object && a.memoryClass === b.memoryClass;
  if (a.ordered || b.ordered) return true;
  // Under the runtime a managed program outlives a null access, and sees which stores came before it.
  if (code.context.options.destination === 'memory' && code.body.owner.convention === 'managed') return true;
  const sameObject = a.memoryClass === b.memoryClass && a.object === b.object;
  if (sameObject && a.index === b.index) return a.offset < b.offset + b.size && b.offset < a.offset + a.size;
  if (!sameObject && a.memoryClass !== 'unknown' && b.memoryClass !== 'unknown') return false;
  if (a.root !== 0 && b.root !== 0 && a.root !== b.root) return false;
  return laterWrites || code.module.tagsMayAlias(a.aliasTag, b.aliasTag);
}
