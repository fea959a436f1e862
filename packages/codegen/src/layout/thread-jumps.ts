import { type Block, ENTRY, NO_BLOCK } from '@muster/core-ir';
import { BlockOrder } from '@muster/core-ir/internal';
import { type Inst, type MachineBlock, type MachineCode, NO_INST } from '../machine/machine-code.js';
import { Role } from '../machine/row.js';

/** Which of a branch's operands is its label. */
export function labelIndex(code: MachineCode, branch: Inst): number {
  return code.row(branch).operands.findIndex((operand) => operand.role === Role.LABEL);
}

/** For each block, the first block with code that control reaches from its start. */
function destinations(code: MachineCode): Int32Array {
  const { blocks } = code;
  const final = new Int32Array(blocks.length).fill(NO_BLOCK);
  for (const start of code.order) {
    const path: Block[] = [];
    let block = start;
    while (final[block] === NO_BLOCK) {
      final[block] = block;
      if (block === ENTRY || blocks[block].first !== NO_INST || blocks[block].next === NO_BLOCK) break;
      path.push(block);
      block = blocks[block].next;
    }
    for (const passed of path) final[passed] = final[block];
  }
  return final;
}

function dropPointlessBranch(code: MachineCode, block: MachineBlock): void {
  const branch = block.last;
  if (code.operand(branch, labelIndex(code, branch)) !== block.next) return;
  code.remove(branch);
  block.successors = [block.next];
  block.chances = [1];
}

/** Sends every jump to an empty block on to where that leads, and drops the blocks that are then unreachable. */
export function threadJumps(code: MachineCode): void {
  const final = destinations(code);
  const forward = (block: Block): Block => (block === NO_BLOCK ? block : (final[block] as Block));
  for (const id of code.order) {
    const block = code.blocks[id];
    block.next = forward(block.next);
    block.successors = block.successors.map(forward);
    if (block.last === NO_INST || code.row(block.last).control !== 'branch') continue;
    const label = labelIndex(code, block.last);
    code.setOperand(block.last, label, forward(code.operand(block.last, label) as Block));
    dropPointlessBranch(code, block);
  }
  for (const { targets } of code.tables) targets.splice(0, targets.length, ...targets.map(forward));
  for (const call of code.calls.values()) call.handler = forward(call.handler);
  code.order = new BlockOrder(code).blocks;
}
