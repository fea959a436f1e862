import {
  type Body,
  byOpcode,
  type Instruction,
  type Module,
  Op,
  type Pass,
  type PassContext,
  removeUnreachableBlocks,
  type Value,
} from '@muster/core-ir';
import {
  lowerAccess,
  lowerGetElement,
  lowerGetField,
  lowerGetIref,
  lowerGetVarPart,
  lowerShift,
} from './addresses.js';
import { lowerHeapAllocation } from './allocation.js';
import { lowerFits } from './casts.js';
import { addDeadlineChecks } from './deadlines.js';
import {
  lowerCall,
  lowerExceptionParams,
  lowerTailCall,
  lowerThrow,
  lowerTrap,
  lowerWatchpoint,
} from './exceptions.js';
import { lowerExposed } from './exposed.js';
import { addStackCheck, checkStackGrowth, lowerFault } from './faults.js';
import { Lowering, NEEDS_RUNTIME } from './lowering.js';
import { checkForNull, keepFaultingLoads } from './null-checks.js';
import { lowerAlloca, placeInFrame, repeatedAllocas } from './stack-cells.js';
import { dropKeepAlives, recordStackMaps } from './stack-maps.js';
import { lowerTagref } from './tagrefs.js';
import { lowerCommonInstruction, lowerNewThread, lowerSwapStack, yieldNowAndThen } from './threads.js';

const LOWERINGS = byOpcode<(lowering: Lowering, inst: Instruction) => void>({
  NEW: lowerHeapAllocation,
  NEWHYBRID: lowerHeapAllocation,
  GETIREF: lowerGetIref,
  GETFIELDIREF: lowerGetField,
  GETELEMIREF: lowerGetElement,
  SHIFTIREF: lowerShift,
  GETVARPARTIREF: lowerGetVarPart,
  LOAD: lowerAccess,
  STORE: lowerAccess,
  CMPXCHG: lowerAccess,
  ATOMICRMW: lowerAccess,
  FENCE: yieldNowAndThen,
  CALL: lowerCall,
  CCALL: lowerCall,
  TAILCALL: lowerTailCall,
  THROW: lowerThrow,
  TRAP: lowerTrap,
  WATCHPOINT: lowerWatchpoint,
  WPBRANCH: lowerWatchpoint,
  NEWTHREAD: lowerNewThread,
  SWAPSTACK: lowerSwapStack,
  COMMINST: (lowering, inst) =>
    (lowering.body.intrinsic(inst).definition.name === 'muster.fits' ? lowerFits : lowerCommonInstruction)(
      lowering,
      inst,
    ),
});

function startsThreads(body: Body): boolean {
  for (let node = 1 as Value; node < body.nodeCount; node++) if (body.op(node) === Op.NEWTHREAD) return true;
  return false;
}

/** Works backwards, so that splitting a block moves only instructions that no later split will move again. */
function lowerFunction(lowering: Lowering): void {
  const { body, emit } = lowering;
  removeUnreachableBlocks(body);
  lowerExceptionParams(lowering);
  const instructions = body.instructionsIn(body.blocks());
  const repeated = repeatedAllocas(body, instructions);
  checkForNull(lowering, instructions);
  for (const inst of instructions.reverse()) {
    const op = body.op(inst);
    emit.at(inst);
    if (op === Op.ALLOCA || op === Op.ALLOCAHYBRID) lowerAlloca(lowering, inst, repeated.has(inst));
    else LOWERINGS[op]?.(lowering, inst);
  }
  removeUnreachableBlocks(body);
}

function lowerModule(module: Module, context: PassContext): void {
  // Code with no destination is only for reading, so it is not refused.
  const isHosted = (context.options.destination ?? 'memory') === 'memory';
  for (const { position } of isHosted ? [] : module.heapScripts) {
    const message = 'the heap needs the runtime, so this cannot go into an object or an executable';
    context.diagnostics.error(position, message, NEEDS_RUNTIME);
  }
  const readsCookie = module.intrinsics.some(({ definition }) => definition.name === 'uvm.native.get_cookie');
  lowerExposed(module, readsCookie && isHosted);
  const hasThreads = module.scope.isOpen || [...module.bodies()].some(startsThreads);
  for (const body of module.bodies()) lowerFunction(new Lowering(body, context, isHosted, hasThreads));
}

function finishFunction(body: Body, context: PassContext): void {
  const lowering = new Lowering(body, context, context.options.destination === 'memory', false);
  if (lowering.isHosted) keepFaultingLoads(body, context.level !== '0');
  if (lowering.isHosted && context.options.interruptible) addDeadlineChecks(lowering);
  const instructions = body.instructionsIn(body.blocks());
  if (lowering.isHosted) recordStackMaps(body, instructions);
  else dropKeepAlives(body, instructions);
  for (const inst of instructions) {
    if (body.op(inst) === Op.COMMINST) lowerTagref(body, inst);
    else if (body.op(inst) === Op.ALLOCA) placeInFrame(body, inst, false);
    if (!lowering.isHosted) continue;
    lowering.emit.at(inst);
    if (body.op(inst) === Op.COMMINST) lowerFault(lowering, inst);
    else if (body.op(inst) === Op.STACKALLOC) checkStackGrowth(lowering, inst);
  }
  if (lowering.isHosted) addStackCheck(body, instructions);
}

/** The first turns managed operations into plain ones. The second must see the code as it will be compiled. */
export const MANAGED_PASSES: readonly Pass[] = [
  { name: 'lower-managed', stage: 'lower', required: true, runOnModule: lowerModule },
  { name: 'stack-maps', stage: 'finish', required: true, runOnFunction: finishFunction },
];
