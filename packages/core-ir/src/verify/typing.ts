import type { Body } from '../ir/body.js';
import { ATOMIC_OPERATORS, Flag } from '../ir/flags.js';
import type { Instruction, Type } from '../ir/ids.js';
import type { Form, TypeClass } from '../ir/opcode-table.js';
import { OPCODES, Op, type OpcodeInfo } from '../ir/opcodes.js';
import { type TypeKind, Types, type TypeTable } from '../types/type-table.js';
import { describeType } from '../types/type-text.js';
import { TYPE_CLASSES, typeFit, valueTypeProblem } from './type-fit.js';

/** An instruction without its operands: all that decides their types and its results'. */
export interface Header {
  readonly body: Body;
  readonly types: TypeTable;
  readonly info: OpcodeInfo;
  readonly flags: number;
  readonly immediate: number;
  /** The types that the text form has between angle brackets. */
  readonly written: readonly Type[];
  /** The types of the values that go to another stack. */
  readonly passed: readonly Type[];
}

/** The typing of one form. The verifier, the text form and the builder all read these rows. */
export interface FormTyping {
  written(body: Body, inst: Instruction): Type[];
  /** Which written type the instruction keeps as its type argument. */
  readonly stored?: number;
  /** What is wrong with the header, as words that follow the opcode's name. */
  problem?(header: Header): string | undefined;
  /** Without keep-alives. The cases of a `SWITCH` have its first operand's type. */
  operands(header: Header): readonly Type[];
  results(header: Header): readonly Type[];
}

type Problem = string | undefined;

/** No object or frame may be larger, so that offsets fit 32 bits on every target. */
const MAX_OBJECT_BYTES = 2 ** 31 - 1;

const none = (): Type[] => [];
const first = ({ written }: Header): Type[] => [written[0]];
const allWritten = ({ written }: Header): readonly Type[] => written;
const ownType = (body: Body, inst: Instruction): Type[] => [body.type(inst)];
const storedType = (body: Body, inst: Instruction): Type[] => [body.typeArgument(inst)];
const argType = (body: Body, inst: Instruction, index: number): Type =>
  index < body.argCount(inst) ? body.type(body.arg(inst, index)) : Types.void;
const firstArgType = (body: Body, inst: Instruction): Type[] => [argType(body, inst, 0)];
const firstArgAnd =
  (index: number) =>
  (body: Body, inst: Instruction): Type[] => [argType(body, inst, 0), argType(body, inst, index)];
const storedAnd =
  (index: number) =>
  (body: Body, inst: Instruction): Type[] => [body.typeArgument(inst), argType(body, inst, index)];
const resultTypes = (body: Body, inst: Instruction): Type[] =>
  body.results(inst).map((result) => body.type(result));

function needs(holds: boolean, what: string, { types }: Header, type: Type): Problem {
  return holds ? undefined : `needs ${what}, not ${describeType(types, type)}`;
}

function needsClass(header: Header, type: Type, name: TypeClass = 'any'): Problem {
  const { description, has } = TYPE_CLASSES[name];
  return needs(has(header.types, type), description, header, type);
}

function needsKind(header: Header, index: number, ...kinds: TypeKind[]): Problem {
  const type = header.written[index];
  if (kinds.includes(header.types.kind(type))) return undefined;
  return needs(false, `${/^[aeiou]/.test(kinds[0]) ? 'an' : 'a'} ${kinds.join(' or ')} type`, header, type);
}

function needsField(header: Header, ...kinds: TypeKind[]): Problem {
  const { fields, length } = header.types.info(header.written[0]);
  const exists = header.immediate >= 0 && header.immediate < fields.length + length;
  return needsKind(header, 0, ...kinds) ?? (exists ? undefined : `finds no field ${header.immediate}`);
}

function needsSize({ body, written }: Header): Problem {
  const fits = body.module.layout.size(written[0]) <= MAX_OBJECT_BYTES;
  return fits ? undefined : `cannot handle a type of more than ${MAX_OBJECT_BYTES} bytes`;
}

function needsFixedSize(header: Header): Problem {
  const kind = header.types.kind(header.written[0]);
  return (
    needs(kind !== 'hybrid' && kind !== 'signature', 'a type of fixed size', header, header.written[0]) ??
    needsSize(header)
  );
}

function operandClass(header: Header): Problem {
  return needsClass(header, header.written[0], header.info.operand);
}

function laneCount(types: TypeTable, type: Type): number {
  return types.isVector(type) ? types.memberCount(type) : 0;
}

function conversionProblem(header: Header): Problem {
  const { body, types, info, written } = header;
  const [from, to] = written;
  const wrongClass = operandClass(header) ?? needsClass(header, to, info.result);
  if (wrongClass) return wrongClass;
  const growth = body.widthOf(types.lane(to)) - body.widthOf(types.lane(from));
  if (info.widthChange === 'none') {
    const totalBits = (type: Type): number => body.widthOf(types.lane(type)) * (laneCount(types, type) || 1);
    return needs(totalBits(from) === totalBits(to), `a type of ${totalBits(from)} bits`, header, to);
  }
  if (laneCount(types, from) !== laneCount(types, to)) return 'needs as many elements in both types';
  if (info.widthChange === 'narrows') return needs(growth < 0, 'a narrower type', header, to);
  if (info.widthChange === 'widens') return needs(growth > 0, 'a wider type', header, to);
  return info.code === Op.REFCAST && !types.isVector(from)
    ? needsKind(header, 1, types.kind(from))
    : undefined;
}

function selectProblem(header: Header): Problem {
  const [condition, result] = header.written;
  const fits = condition === Types.i1 || condition === header.types.shapedLike(result, Types.i1);
  return needs(fits, 'an int<1> condition, or a vector of one for each element', header, condition);
}

/** A C caller frees the arguments that it passed, so the new ones must fit exactly where the old ones are. */
function cTailCallProblem({ body, types, written }: Header): Problem {
  if (types.info(written[0]).fixedCount >= 0) return 'cannot pass on variable arguments';
  return types.equivalent(written[0], body.owner.signature)
    ? undefined
    : `needs a callee with the signature of @${body.owner.name}, as that is a C function`;
}

function callProblem(header: Header): Problem {
  const { body, types, info, written } = header;
  const wrongKind = needsKind(header, written.length - 1, 'signature');
  if (wrongKind || info.code !== Op.TAILCALL) return wrongKind;
  if (body.owner.convention === 'c') return cTailCallProblem(header);
  const ours = types.info(body.owner.signature).results;
  const theirs = types.info(written[0]).results;
  const agree =
    ours.length === theirs.length &&
    ours.every((type, index) => typeFit(types, type, theirs[index]) !== 'wrong');
  return agree ? undefined : `needs a callee with the results of @${body.owner.name}`;
}

function atomicProblem(header: Header, takesAnyScalar: boolean): Problem {
  const { types, written } = header;
  const fits = takesAnyScalar ? !types.isAggregate(written[0]) : types.isInt(written[0]);
  return needs(fits, takesAnyScalar ? 'a scalar type' : 'an integer type', header, written[0]);
}

function storableProblem({ types, written }: Header): Problem {
  const problem = valueTypeProblem(types, types.strong(written[0]));
  return problem && `cannot move ${describeType(types, written[0])}, which ${problem}`;
}

function location({ types, flags }: Header, referent: Type): Type {
  return types.pointer(flags & Flag.PTR ? 'uptr' : 'iref', referent);
}

const ownLocation = (header: Header): Type => location(header, header.written[0]);
const held = ({ types, written }: Header): Type => types.strong(written[0]);
const member = ({ types, written, immediate }: Header): Type =>
  types.member(written[0], immediate) ?? Types.void;
const element = ({ types, written }: Header): Type => types.info(written[0]).element;

function allocated({ types, info, written }: Header): Type[] {
  return [types.pointer(info.code === Op.NEW || info.code === Op.NEWHYBRID ? 'ref' : 'iref', written[0])];
}

function resumption({ flags, passed }: Header): readonly Type[] {
  return flags & Flag.THROW_EXC ? [Types.ref] : passed;
}

function fixedTypes({ body, info }: Header, which: 'params' | 'results'): Type[] {
  return (info.signature?.[which] ?? []).map((name) =>
    name === 'ptr' ? Types.ptr : body.module.layout.word,
  );
}

const NOTHING: FormTyping = { written: none, operands: none, results: none };
const TRAP: FormTyping = { written: resultTypes, operands: none, results: allWritten };
const onMemory = { written: storedType, stored: 0 };
const sequenceProblem = (header: Header): Problem =>
  needsKind(header, 0, 'vector', 'array') ?? needsKind(header, 1, 'int');

export const FORM_TYPINGS: Readonly<Record<Form, FormTyping>> = {
  node: NOTHING,
  nullary: NOTHING,
  branch: NOTHING,
  fence: NOTHING,
  wpbranch: NOTHING,
  trap: TRAP,
  watchpoint: TRAP,
  unary: { written: ownType, problem: operandClass, operands: first, results: first },
  binary: {
    written: ownType,
    problem: operandClass,
    operands: ({ written }) => [written[0], written[0]],
    results: first,
  },
  compare: {
    written: firstArgType,
    // Mu's own tests order pointers as signed numbers.
    problem: (header) =>
      header.info.signed && header.types.kind(header.written[0]) === 'uptr'
        ? undefined
        : operandClass(header),
    operands: ({ written }) => [written[0], written[0]],
    results: ({ types, written }) => [types.shapedLike(written[0], Types.i1)],
  },
  convert: {
    written: (body, inst) => [argType(body, inst, 0), body.type(inst)],
    problem: conversionProblem,
    operands: first,
    results: ({ written }) => [written[1]],
  },
  select: {
    written: (body, inst) => [argType(body, inst, 0), body.type(inst)],
    problem: selectProblem,
    operands: ({ written }) => [written[0], written[1], written[1]],
    results: ({ written }) => [written[1]],
  },
  branch2: { ...NOTHING, operands: () => [Types.i1] },
  switch: {
    written: firstArgType,
    problem: (header) => needsClass(header, header.written[0], 'equatable') ?? atomicProblem(header, true),
    operands: first,
    results: none,
  },
  call: {
    written: storedType,
    stored: 0,
    problem: callProblem,
    operands: ({ body, types, info, written }) => [
      types.pointer(
        info.code === Op.TAILCALL && body.owner.convention === 'c' ? 'ufuncptr' : 'funcref',
        written[0],
      ),
      ...types.info(written[0]).fields,
    ],
    results: ({ types, info, written }) => (info.code === Op.TAILCALL ? [] : types.info(written[0]).results),
  },
  ccall: {
    written: (body, inst) => [argType(body, inst, 0), body.typeArgument(inst)],
    stored: 1,
    problem: (header) => needsKind(header, 0, 'ufuncptr', 'uptr') ?? callProblem(header),
    operands: ({ types, written }) => [written[0], ...types.info(written[1]).fields],
    results: ({ types, written }) => types.info(written[1]).results,
  },
  return: { ...NOTHING, operands: ({ body, types }) => types.info(body.owner.signature).results },
  throw: { ...NOTHING, operands: () => [Types.ref] },
  extractValue: {
    written: firstArgType,
    problem: (header) => needsField(header, 'struct', 'array'),
    operands: first,
    results: (header) => [member(header)],
  },
  insertValue: {
    written: ownType,
    problem: (header) => needsField(header, 'struct', 'array'),
    operands: (header) => [header.written[0], member(header)],
    results: first,
  },
  extractElement: {
    written: firstArgAnd(1),
    problem: sequenceProblem,
    operands: allWritten,
    results: (header) => [element(header)],
  },
  insertElement: {
    written: firstArgAnd(1),
    problem: sequenceProblem,
    operands: (header) => [...header.written, element(header)],
    results: first,
  },
  shuffle: {
    written: firstArgAnd(2),
    problem: (header) =>
      needsKind(header, 0, 'vector') ??
      needsKind(header, 1, 'vector') ??
      needsClass(header, header.written[1], 'int'),
    operands: ({ written }) => [written[0], written[0], written[1]],
    results: (header) => [header.types.shapedLike(header.written[1], element(header))],
  },
  allocate: { ...onMemory, problem: needsFixedSize, operands: none, results: allocated },
  allocateHybrid: {
    written: storedAnd(0),
    stored: 0,
    problem: (header) => needsKind(header, 0, 'hybrid') ?? needsKind(header, 1, 'int') ?? needsSize(header),
    operands: ({ written }) => [written[1]],
    results: allocated,
  },
  getIref: {
    ...onMemory,
    operands: ({ types, written }) => [types.pointer('ref', written[0])],
    results: (header) => [ownLocation(header)],
  },
  getField: {
    ...onMemory,
    problem: (header) => needsField(header, 'struct', 'hybrid'),
    operands: (header) => [ownLocation(header)],
    results: (header) => [location(header, member(header))],
  },
  getElement: {
    written: storedAnd(1),
    stored: 0,
    problem: sequenceProblem,
    operands: (header) => [ownLocation(header), header.written[1]],
    results: (header) => [location(header, element(header))],
  },
  shiftIref: {
    written: storedAnd(1),
    stored: 0,
    problem: (header) => needsFixedSize(header) ?? needsKind(header, 1, 'int'),
    operands: (header) => [ownLocation(header), header.written[1]],
    results: (header) => [ownLocation(header)],
  },
  getVarPart: {
    ...onMemory,
    problem: (header) => needsKind(header, 0, 'hybrid'),
    operands: (header) => [ownLocation(header)],
    results: (header) => [location(header, element(header))],
  },
  load: {
    ...onMemory,
    problem: storableProblem,
    operands: (header) => [ownLocation(header)],
    results: (header) => [held(header)],
  },
  store: {
    ...onMemory,
    problem: storableProblem,
    operands: (header) => [ownLocation(header), held(header)],
    results: none,
  },
  cmpxchg: {
    ...onMemory,
    problem: (header) => needsClass(header, held(header), 'equatable') ?? atomicProblem(header, true),
    operands: (header) => [ownLocation(header), held(header), held(header)],
    results: (header) => [held(header), Types.i1],
  },
  atomicRmw: {
    ...onMemory,
    problem: (header) => atomicProblem(header, ATOMIC_OPERATORS[header.immediate] === 'XCHG'),
    operands: (header) => [ownLocation(header), held(header)],
    results: (header) => [held(header)],
  },
  newThread: {
    written: none,
    operands: (header) => [
      Types.stackref,
      ...(header.flags & Flag.THREADLOCAL ? [Types.ref] : []),
      ...resumption(header),
    ],
    results: () => [Types.threadref],
  },
  swapStack: { ...TRAP, operands: (header) => [Types.stackref, ...resumption(header)] },
  intrinsic: {
    written: none,
    operands: ({ body, immediate }) => body.module.intrinsics[immediate].params,
    results: ({ body, immediate }) => body.module.intrinsics[immediate].results,
  },
  ptrAdd: {
    written: (body, inst) => [argType(body, inst, 0), body.type(inst)],
    problem: (header) =>
      needs(header.types.isAddress(header.written[0]), 'an address', header, header.written[0]) ??
      needs(header.types.isAddress(header.written[1]), 'an address', header, header.written[1]),
    operands: ({ body, written }) => [written[0], body.module.layout.word],
    results: ({ written }) => [written[1]],
  },
  slot: { ...NOTHING, results: () => [Types.ptr] },
  fixed: {
    written: none,
    operands: (header) => fixedTypes(header, 'params'),
    results: (header) => fixedTypes(header, 'results'),
  },
  machine: { ...TRAP, operands: ({ passed }) => passed },
};

const NO_TYPES: readonly Type[] = [];

function passedTypes(body: Body, inst: Instruction, form: Form): readonly Type[] {
  if (form !== 'swapStack' && form !== 'newThread' && form !== 'machine') return NO_TYPES;
  const start = (form === 'machine' ? 0 : 1) + (body.hasFlag(inst, Flag.THREADLOCAL) ? 1 : 0);
  return body.args(inst, start, body.operandCount(inst)).map((value) => body.type(value));
}

export function headerOf(body: Body, inst: Instruction): Header {
  const info = OPCODES[body.op(inst)];
  return {
    body,
    types: body.types,
    info,
    flags: body.flags(inst),
    immediate: body.immediate(inst),
    written: FORM_TYPINGS[info.form].written(body, inst),
    passed: passedTypes(body, inst, info.form),
  };
}

/** Makes the instruction that a header describes, in no block yet and without operands. */
export function createFromHeader(header: Header): Instruction {
  const { body, info } = header;
  const typing = FORM_TYPINGS[info.form];
  const inst = body.createWithResults(info.code, typing.results(header));
  body.setFlags(inst, header.flags);
  body.setImmediate(inst, header.immediate);
  if (typing.stored !== undefined) body.setTypeArgument(inst, header.written[typing.stored]);
  return inst;
}
