import {
  type Inst,
  isCopy,
  isPhysical,
  isVirtual,
  type MachineCode,
  type MachineModel,
  NO_INST,
  type Reg,
  Role,
} from '@muster/codegen';
import { handOvers } from '@muster/codegen/internal';
import { type Block, Dominators, LoopForest } from '@muster/core-ir';
import { BlockOrder } from '@muster/core-ir/internal';
import { Dependences } from './dependences.js';
import { ListScheduler } from './list-scheduler.js';
import { competingAtEnds } from './liveness.js';
import { LiveSet, Pressure } from './pressure.js';
import { Timings } from './timings.js';

/** Bounds the work, which grows faster than a region's length. */
const MAX_REGION = 128;
/** Before allocation, a block must run this often for each call to be worth the time. */
const HOT = 1.5;

const timingsByModel = new WeakMap<MachineModel, Timings>();

function timingsOf(model: MachineModel): Timings {
  const timings = timingsByModel.get(model) ?? new Timings(model);
  timingsByModel.set(model, timings);
  return timings;
}

/** Nothing moves across these. Moving the stack pointer changes which memory is safe to touch. */
function isFixed(code: MachineCode, inst: Inst): boolean {
  const row = code.row(inst);
  if (row.barrier || (row.control !== undefined && row.control !== 'branch' && row.control !== 'table'))
    return true;
  // A longer life for a physical register could leave the allocator without one that it must have.
  if (isCopy(row)) return isPhysical(code.operand(inst, 0)) || isPhysical(code.operand(inst, 1));
  return row.operands.some(
    ({ role }, index) => role & Role.DEF && code.operand(inst, index) === code.isa.frames.stackPointer,
  );
}

/** Cuts a block into runs that may be reordered; a fixed instruction is a run by itself. The last run is first. */
function regionsOf(code: MachineCode, block: Block): Inst[][] {
  const regions: Inst[][] = [[]];
  for (let inst = code.blocks[block].first; inst !== NO_INST; inst = code.next(inst)) {
    const current = regions[regions.length - 1];
    if (isFixed(code, inst)) regions.push([inst], []);
    else if (current.length === MAX_REGION) regions.push([inst]);
    else current.push(inst);
  }
  return regions.reverse();
}

function reorder(code: MachineCode, graph: Dependences, timings: Timings, pressure?: Pressure): void {
  const { nodes } = graph;
  const last = nodes[nodes.length - 1];
  if (code.row(last.inst).control !== undefined) for (const node of nodes) node.precede(last, 0);
  graph.measureHeights();
  const [block, following] = [code.block(last.inst), code.next(last.inst)];
  for (const { inst } of new ListScheduler(code, nodes, timings, pressure).run())
    code.insert(inst, block, following);
}

/** A copy costs nothing only if its two registers are never live at once, so that must stay true. */
function protectCopies(code: MachineCode, graph: Dependences, targets: Map<Reg, Reg>): void {
  for (const node of graph.nodes) {
    const row = code.row(node.inst);
    if (isCopy(row)) graph.keepReadersBefore(code.operand(node.inst, 1), node);
    row.operands.forEach(({ role }, index) => {
      const target = role & Role.DEF ? targets.get(code.operand(node.inst, index)) : undefined;
      if (target !== undefined && isVirtual(target)) graph.keepReadersBefore(target, node);
    });
  }
}

/** Schedules loops while registers are virtual, when only true dependences are in the way. */
export function scheduleSelected(code: MachineCode): void {
  const { model } = code.isa;
  const hot = code.order.filter((block) => code.blocks[block].frequency >= HOT);
  if (model === undefined || code.optimiseSize || hot.length === 0) return;
  const timings = timingsOf(model);
  const competing = competingAtEnds(code, new LoopForest(new Dominators(new BlockOrder(code))));
  for (const block of hot) {
    const live = new LiveSet(code, competing[block]);
    for (const region of regionsOf(code, block)) {
      const pressure = new Pressure(code, region, live);
      if (region.length < 3) continue;
      const graph = new Dependences(code, region, timings);
      protectCopies(code, graph, handOvers(code, block));
      reorder(code, graph, timings, pressure);
    }
  }
}

/** Schedules the final instructions, with the spills and moves that allocation added. */
export function scheduleAllocated(code: MachineCode): void {
  const { model } = code.isa;
  if (model === undefined || code.optimiseSize) return;
  const timings = timingsOf(model);
  for (const region of code.order.flatMap((block) => regionsOf(code, block))) {
    if (region.length > 1) reorder(code, new Dependences(code, region, timings), timings);
  }
}
