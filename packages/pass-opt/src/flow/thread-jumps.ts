import {
  type Block,
  type Body,
  type Edge,
  foldOperation,
  NONE,
  OPCODES,
  Op,
  type Value,
} from '@muster/core-ir';
import { blockOrderOf } from '@muster/core-ir/internal';
import { duplicationCost } from '../analysis/code-size.js';
import { demoteEscaping, duplicateFor } from '../edit/duplicate.js';
import { promoteSlots } from '../memory/promote-slots.js';

const MAX_COST = 6;
const MAX_DEPTH = 3;

/** The constant that a value of an edge's target has when control comes along that edge, or `NONE`. */
function valueAlong(body: Body, edge: Edge, value: Value, depth = 0): Value {
  const op = body.op(value);
  if (op === Op.CONST) return value;
  if (body.block(value) !== body.target(edge) || depth > MAX_DEPTH) return NONE;
  if (op === Op.PARAM) {
    const arg = body.arg(edge, body.immediate(value));
    return body.op(arg) === Op.CONST ? arg : NONE;
  }
  if (!OPCODES[op].evaluate) return NONE;
  const [a, b] = [0, body.argCount(value) - 1].map((index) =>
    valueAlong(body, edge, body.arg(value, index), depth + 1),
  );
  return a === NONE || b === NONE ? NONE : foldOperation(body, op, body.type(value), a, b);
}

/** Whether the branch tests a parameter, which each way in would do better to test by itself. */
function testsMergedCondition(body: Body, block: Block): boolean {
  const branch = body.first(block);
  return (
    body.op(branch) === Op.BRANCH2 &&
    body.op(body.arg(branch, 0)) === Op.PARAM &&
    body.block(body.arg(branch, 0)) === block
  );
}

function edgesToThread(body: Body, block: Block, rank: Int32Array): Edge[] {
  const last = body.last(block);
  if ((body.op(last) !== Op.BRANCH2 && body.op(last) !== Op.SWITCH) || body.params(block).length === 0)
    return [];
  const incoming = body.incoming(block);
  // Threading into the middle of a loop would give it a second entry.
  const isForward = (edge: Edge): boolean =>
    body.block(edge) >= rank.length || rank[body.block(edge)] < rank[block];
  if (incoming.length < 2 || !incoming.every(isForward) || duplicationCost(body, block) > MAX_COST) return [];
  const isPlain = (edge: Edge): boolean =>
    OPCODES[body.op(body.last(body.block(edge)))].form.startsWith('branch');
  const all = testsMergedCondition(body, block);
  return incoming.filter(
    (edge) => isPlain(edge) && (all || valueAlong(body, edge, body.arg(last, 0)) !== NONE),
  );
}

/** Gives an edge its own copy of a small block whose branch that edge decides. Folding then removes the branch. */
export function threadJumps(body: Body): boolean {
  const { blocks, rank } = blockOrderOf(body);
  let changed = false;
  for (const block of blocks) {
    const edges = edgesToThread(body, block, rank);
    if (edges.length === 0) continue;
    demoteEscaping(body, [block]);
    for (const edge of edges) duplicateFor(body, edge);
    changed = true;
  }
  if (changed) promoteSlots(body);
  return changed;
}
