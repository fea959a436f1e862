/** Removes comparisons whose outcome an earlier instruction leaves in the flags, or can. */
import {
  type Inst,
  isVirtual,
  type MachineCode,
  type MachinePass,
  NO_INST,
  type Row,
  reads,
  writes,
} from '@muster/codegen';
import { ALWAYS, Cond, type Condition } from '../encoding/conditions.js';
import { encodingOf, FLAG_SETTING } from '../encoding/instruction.js';
import { CMN, CMP, SUB, TST } from '../instructions/integer.js';
import { BRANCH_IF } from '../instructions/labels.js';
import { changes, forEachInstruction, haveSameOperands, inputsOf, WINDOW } from './effects.js';

const COMPARISONS = new Set([CMP, CMN, TST].flatMap((rows) => Object.values(rows)));

/** The subtraction that sets the same flags as a comparison. */
const SUBTRACTIONS = new Map<Row, Row>([
  [CMP.immediate, SUB.immediate],
  [CMP.register, SUB.register],
  [CMP.shifted, SUB.shifted],
]);

/** Tests of a comparison with zero, in terms of the sign and zero flags, which every operation sets alike. */
const BY_SIGN_AND_ZERO = new Map<Condition, Condition>([
  [Cond.eq, Cond.eq],
  [Cond.ne, Cond.ne],
  [Cond.lt, Cond.mi],
  [Cond.ge, Cond.pl],
]);

function isRepeated(code: MachineCode, comparison: Inst): boolean {
  const inputs = inputsOf(code, comparison);
  let earlier = code.previous(comparison);
  for (let steps = 0; earlier !== NO_INST && steps < WINDOW; steps++, earlier = code.previous(earlier)) {
    const row = code.row(earlier);
    if (writes(row.flags)) return row === code.row(comparison) && haveSameOperands(code, earlier, comparison);
    if (inputs.some((reg) => changes(code, earlier, reg))) return false;
  }
  return false;
}

/** The instructions that read the flags that this one sets. */
function readersOf(code: MachineCode, comparison: Inst): Inst[] {
  const readers: Inst[] = [];
  for (let inst = code.next(comparison); inst !== NO_INST; inst = code.next(inst)) {
    if (reads(code.row(inst).flags)) readers.push(inst);
    if (writes(code.row(inst).flags)) break;
  }
  return readers;
}

function conditionOf(code: MachineCode, reader: Inst): Condition {
  return code.row(reader) === BRANCH_IF ? code.operand(reader, 0) : code.predicate(reader);
}

function makeSetFlags(code: MachineCode, inst: Inst): boolean {
  const twin = FLAG_SETTING.get(code.row(inst));
  if (
    twin === undefined ||
    code.predicate(inst) !== ALWAYS ||
    encodingOf(twin).size(code.operands(inst)) === 0
  )
    return false;
  code.setRow(inst, twin);
  return true;
}

function fuseWithZeroTest(code: MachineCode, producer: Inst, comparison: Inst): boolean {
  const readers = readersOf(code, comparison);
  const conditions = readers.map((reader) => BY_SIGN_AND_ZERO.get(conditionOf(code, reader)) ?? ALWAYS);
  if (conditions.includes(ALWAYS) || !makeSetFlags(code, producer)) return false;
  for (const [index, reader] of readers.entries()) {
    if (code.row(reader) === BRANCH_IF) code.setOperand(reader, 0, conditions[index]);
    else code.setPredicate(reader, conditions[index]);
  }
  return true;
}

/** Makes an earlier operation set the flags in the comparison's place, if one can. */
function fuse(code: MachineCode, comparison: Inst): boolean {
  const operands = code.operands(comparison);
  const inputs = inputsOf(code, comparison);
  const isZeroTest = code.row(comparison) === CMP.immediate && operands[1] === 0;
  const subtraction = SUBTRACTIONS.get(code.row(comparison));
  let earlier = code.previous(comparison);
  for (let steps = 0; earlier !== NO_INST && steps < WINDOW; steps++, earlier = code.previous(earlier)) {
    if (inputs.some((reg) => changes(code, earlier, reg)))
      return isZeroTest && fuseWithZeroTest(code, earlier, comparison);
    if (code.row(earlier).flags !== undefined) return false;
    const isSame =
      code.row(earlier) === subtraction &&
      operands.every((operand, index) => operand === code.operand(earlier, index + 1));
    if (isSame) return makeSetFlags(code, earlier);
  }
  return false;
}

function reuseFlags(code: MachineCode): void {
  forEachInstruction(code, (inst) => {
    if (!COMPARISONS.has(code.row(inst))) return;
    const isAllocated = !isVirtual(code.operand(inst, 0));
    if (isRepeated(code, inst) || (isAllocated && fuse(code, inst))) code.remove(inst);
  });
}

/** Before allocation, so that the scheduler keeps a comparison's readers together; after it, to fuse. */
export const REUSE_FLAGS: readonly MachinePass[] = (['selected', 'allocated'] as const).map((stage) => ({
  name: 'reuse-flags',
  stage,
  // `muls` exists only for some registers, so these must have their final names.
  after: ['favour-low-registers'],
  levels: ['1', '2', 's'],
  run: reuseFlags,
}));
