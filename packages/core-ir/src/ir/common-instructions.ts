import { type TypeKind, Types, type TypeTable } from '../types/type-table.js';
import type { Type } from './ids.js';
import type { IntrinsicDefinition, IntrinsicTyping } from './intrinsic.js';
import { Effect } from './opcode-table.js';
import { floatFromBits, floatToBits, type Scalar } from './semantics.js';
import { packTagrefField, TAGREF, unpackTagrefField } from './tagref.js';

type Typing = IntrinsicDefinition['typing'];
type Shape = [params: Type[], results: Type[]];

const { i1, i32, i64, f64, ref, stackref, tagref64 } = Types;

function typed([params, results]: Shape): IntrinsicTyping {
  return { params, results };
}

export function plain(shape: (types: TypeTable) => Shape): Typing {
  return (args, types) =>
    args.types.length + args.signatures.length === 0 ? typed(shape(types)) : 'takes no type arguments';
}

function generic(kinds: TypeKind[] | undefined, shape: (type: Type, types: TypeTable) => Shape): Typing {
  return (args, types) => {
    if (args.types.length !== 1) return 'needs one type argument';
    if (kinds && !kinds.includes(types.kind(args.types[0])))
      return `needs a type argument of kind ${kinds.join(' or ')}`;
    return typed(shape(args.types[0], types));
  };
}

export function onSignature(shape: (signature: Type, types: TypeTable) => Shape): Typing {
  return ({ signatures }, types) =>
    signatures.length === 1 && types.kind(signatures[0]) === 'signature'
      ? typed(shape(signatures[0], types))
      : 'needs one signature, as in <[@sig]>';
}

export function row(name: string, typing: Typing, effects: number = Effect.ANY): IntrinsicDefinition {
  return { name: `uvm.${name}`, effects, typing };
}

function futex(name: string, params: (location: Type, value: Type) => Type[]): IntrinsicDefinition {
  return row(
    `futex.${name}`,
    generic(['int'], (type, types) => [params(types.pointer('iref', type), type), [i32]]),
  );
}

function tagref(
  name: string,
  shape: (types: TypeTable) => Shape,
  evaluate: (a: bigint, b: bigint) => Scalar,
): IntrinsicDefinition {
  const definition = row(`tr64.${name}`, plain(shape), Effect.NONE);
  return { ...definition, evaluate: ([a, b]) => [evaluate(a as bigint, b as bigint)] };
}

function tagrefTest(name: string, test: (bits: bigint) => boolean): IntrinsicDefinition {
  return tagref(
    name,
    () => [[tagref64], [i1]],
    (bits) => BigInt(test(bits)),
  );
}

const holdsInt = (bits: bigint): boolean => (bits & TAGREF.intMask) === TAGREF.intPattern;
const holdsRef = (bits: bigint): boolean => (bits & TAGREF.refMask) === TAGREF.refPattern;
const boxDouble = (value: Scalar): bigint =>
  Number.isNaN(value) ? TAGREF.quietNaN : floatToBits(value as number, 64);

/** Mu's common instructions. They are part of the IR, so every compiler has them. */
export const COMMON_INSTRUCTIONS: readonly IntrinsicDefinition[] = [
  row(
    'new_stack',
    onSignature((signature, types) => [[types.pointer('funcref', signature)], [stackref]]),
  ),
  row(
    'kill_stack',
    plain(() => [[stackref], []]),
  ),
  row(
    'thread_exit',
    plain(() => [[], []]),
    Effect.ANY | Effect.ENDS_BLOCK,
  ),
  row(
    'current_stack',
    plain(() => [[], [stackref]]),
    Effect.READS,
  ),
  row(
    'set_threadlocal',
    plain(() => [[ref], []]),
  ),
  row(
    'get_threadlocal',
    plain(() => [[], [ref]]),
  ),

  tagrefTest('is_fp', (bits) => !holdsInt(bits) && !holdsRef(bits)),
  tagrefTest('is_int', holdsInt),
  tagrefTest('is_ref', holdsRef),
  tagref('from_fp', () => [[f64], [tagref64]], boxDouble),
  tagref(
    'from_int',
    (types) => [[types.int(52)], [tagref64]],
    (value) => TAGREF.intPattern | packTagrefField(TAGREF.int, value),
  ),
  tagref(
    'from_ref',
    (types) => [[ref, types.int(6)], [tagref64]],
    (address, tag) => TAGREF.refPattern | address | packTagrefField(TAGREF.tag, tag),
  ),
  tagref(
    'to_fp',
    () => [[tagref64], [f64]],
    (bits) => floatFromBits(bits, 64),
  ),
  tagref(
    'to_int',
    (types) => [[tagref64], [types.int(52)]],
    (bits) => unpackTagrefField(TAGREF.int, bits),
  ),
  tagref(
    'to_ref',
    () => [[tagref64], [ref]],
    (bits) => bits & TAGREF.addressMask,
  ),
  tagref(
    'to_tag',
    (types) => [[tagref64], [types.int(6)]],
    (bits) => unpackTagrefField(TAGREF.tag, bits),
  ),

  futex('wait', (location, value) => [location, value]),
  futex('wait_timeout', (location, value) => [location, value, i64]),
  futex('wake', (location) => [location, i32]),
  futex('cmp_requeue', (location, value) => [location, location, value, i32]),

  row(
    'kill_dependency',
    generic(undefined, (type) => [[type], [type]]),
    Effect.NONE,
  ),
  row(
    'native.pin',
    generic(['ref', 'iref'], (type, types) => [[type], [types.pointer('uptr', types.info(type).element)]]),
  ),
  row(
    'native.unpin',
    generic(['ref', 'iref'], (type) => [[type], []]),
  ),
  row(
    'native.get_cookie',
    plain(() => [[], [i64]]),
    Effect.READS,
  ),
];
