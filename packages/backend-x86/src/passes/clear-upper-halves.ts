import { type Inst, type MachineCode, MachineEmitter, type MachinePass, NO_INST } from '@muster/codegen';
import { type Block, Op, Types } from '@muster/core-ir';
import type { Table } from '../instructions/table.js';

export const CLEAR_UPPER_HALVES = { name: 'x86-vzeroupper', stage: 'allocated', required: true } as const;

const XMM_BYTES = 16;

function returnsWide({ body }: MachineCode): boolean {
  const returns = body
    .blocks()
    .map((block) => body.last(block))
    .filter((last) => body.op(last) === Op.RET);
  return returns.some((ret) =>
    body.args(ret).some((value) => [Types.v256, Types.v512].includes(body.type(value))),
  );
}

/**
 * While the upper halves of the vector registers are in use, SSE code runs slowly. So `vzeroupper` goes before each
 * call and return that such a use can reach, unless a wide vector is passed there. No other vector is in a register
 * then, since a callee may change them all.
 */
export function upperHalvesPass(t: Table): MachinePass {
  const isWide = (code: MachineCode, inst: Inst): boolean =>
    t.facts.get(code.row(inst))?.encoding.isWide ?? false;

  /** Gives whether they are in use at the block's end, and adds where they must be cleared. */
  const walk = (code: MachineCode, block: Block, isUsedAtStart: boolean, places: Set<Inst>): boolean => {
    let isUsed = isUsedAtStart;
    for (let inst = code.blocks[block].first; inst !== NO_INST; inst = code.next(inst)) {
      const { control } = code.row(inst);
      isUsed ||= isWide(code, inst);
      if (!isUsed || (control !== 'call' && control !== 'tailCall' && control !== 'return')) continue;
      isUsed =
        control === 'return' ? returnsWide(code) : (code.calls.get(inst)?.widestArgument ?? 0) > XMM_BYTES;
      if (!isUsed) places.add(inst);
    }
    return isUsed;
  };

  const run = (code: MachineCode): void => {
    const places = new Set<Inst>();
    const reached = new Set<Block>();
    const visit = (block: Block, isUsed: boolean): void => {
      if (walk(code, block, isUsed, places))
        for (const next of code.blocks[block].successors) reached.add(next);
    };
    for (const block of code.order) visit(block, false);
    for (const block of reached) visit(block, true);
    const emit = new MachineEmitter(code);
    for (const inst of places) emit.at(inst).emit(t.vzeroupper);
  };
  return { ...CLEAR_UPPER_HALVES, run };
}
