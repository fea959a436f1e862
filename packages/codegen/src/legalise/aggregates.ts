import {
  type Body,
  byOpcode,
  constantMember,
  Emitter,
  type Instruction,
  Op,
  type Type,
  type Value,
} from '@muster/core-ir';
import type { Legality, Part } from './legality.js';
import { type SplitOperation, Splitter } from './splitter.js';

/** Which of an aggregate's scalars belong to the member that an instruction names. */
function memberRange(s: Splitter, inst: Instruction): [number, number] {
  const { body } = s;
  const { types } = body;
  const type = body.type(body.arg(inst, 0));
  const scalarCount = (index: number): number => s.layoutOf(types.member(type, index)).length;
  const isField = body.op(inst) === Op.EXTRACTVALUE || body.op(inst) === Op.INSERTVALUE;
  const given = isField ? body.immediate(inst) : Number(body.unsignedValue(body.arg(inst, 1)));
  const index = given < types.memberCount(type) ? given : 0;
  let start = 0;
  if (types.kind(type) !== 'struct') start = index * scalarCount(0);
  else for (let field = 0; field < index; field++) start += scalarCount(field);
  return [start, start + scalarCount(index)];
}

const extract: SplitOperation = (s, inst) => s.arg(inst, 0).slice(...memberRange(s, inst));

const insert: SplitOperation = (s, inst) => {
  const [start, end] = memberRange(s, inst);
  return s.arg(inst, 0).toSpliced(start, end - start, ...s.arg(inst, s.body.argCount(inst) - 1));
};

const OPERATIONS = byOpcode<SplitOperation>({
  EXTRACTVALUE: extract,
  EXTRACTELEMENT: extract,
  INSERTVALUE: insert,
  INSERTELEMENT: insert,
  BUILD: (s, inst) => s.body.args(inst).flatMap((member) => s.of(member)),
});

function constantParts(s: Splitter, constant: Value): Value[] {
  const { body } = s;
  const length = body.types.memberCount(body.type(constant));
  return Array.from({ length }, (_, index) => s.of(constantMember(body, constant, index))).flat();
}

/** Replaces structs, arrays and the vectors that fit no register by their scalars. */
export function splitAggregates(body: Body, legality: Legality): void {
  const partsOf = (type: Type): readonly Part[] | undefined =>
    body.types.isAggregate(type) && !legality.isLegal(type) ? legality.scalarsOf(type) : undefined;
  new Splitter(new Emitter(body), { partsOf, constantParts, operations: OPERATIONS }).run();
}
