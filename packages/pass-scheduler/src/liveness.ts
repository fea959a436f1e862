import {
  FIRST_VIRTUAL,
  type Inst,
  isVirtual,
  type MachineCode,
  NO_INST,
  type Reg,
  Role,
} from '@muster/codegen';
import type { Block, Loop, LoopForest } from '@muster/core-ir';

/** The virtual registers that an instruction reads, and those that it writes without reading. */
export function virtualsOf(code: MachineCode, inst: Inst): { reads: Reg[]; births: Reg[] } {
  const { operands } = code.row(inst);
  const reads: Reg[] = [];
  const births: Reg[] = [];
  for (let index = 0; index < code.operandCount(inst); index++) {
    const role = index < operands.length ? operands[index].role : Role.USE;
    const reg = code.operand(inst, index);
    const list = role & Role.USE ? reads : births;
    if (role & Role.MODIFY && isVirtual(reg) && !list.includes(reg)) list.push(reg);
  }
  return { reads, births };
}

/**
 * For each block, the virtual registers that are live at its end and compete for registers there. One
 * that the block's loop never mentions does not compete: it can wait in memory at no cost to the loop.
 */
export function competingAtEnds(code: MachineCode, loops: LoopForest): Reg[][] {
  const predecessors: Block[][] = code.blocks.map(() => []);
  const exposed: Block[][] = Array.from({ length: code.virtualCount }, () => []);
  const written: Block[][] = Array.from({ length: code.virtualCount }, () => []);
  for (const block of code.order) {
    for (const next of code.blocks[block].successors) predecessors[next].push(block);
    for (let inst = code.blocks[block].first; inst !== NO_INST; inst = code.next(inst)) {
      const { reads, births } = virtualsOf(code, inst);
      for (const reg of reads)
        if (written[reg - FIRST_VIRTUAL].at(-1) !== block) exposed[reg - FIRST_VIRTUAL].push(block);
      for (const reg of births) written[reg - FIRST_VIRTUAL].push(block);
    }
  }

  const live: Reg[][] = code.blocks.map(() => []);
  const writesIt = new Int32Array(code.blockCount);
  const isLiveOut = new Int32Array(code.blockCount);
  exposed.forEach((pending, index) => {
    if (pending.length === 0) return;
    const reg = index + FIRST_VIRTUAL;
    const mentioning = new Set<Loop | undefined>(
      [...pending, ...written[index]].map((block) => loops.loopOf(block)),
    );
    for (const block of written[index]) writesIt[block] = reg;
    for (let block = pending.pop(); block !== undefined; block = pending.pop()) {
      for (const earlier of predecessors[block]) {
        if (isLiveOut[earlier] === reg) continue;
        isLiveOut[earlier] = reg;
        if (mentioning.has(loops.loopOf(earlier))) live[earlier].push(reg);
        if (writesIt[earlier] !== reg) pending.push(earlier);
      }
    }
  });
  return live;
}
