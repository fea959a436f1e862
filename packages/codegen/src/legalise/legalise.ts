import { type Body, removeUnreachableBlocks } from '@muster/core-ir';
import { type FunctionPlan, placeArguments } from '../abi/place-arguments.js';
import type { Signatures } from '../abi/signatures.js';
import { splitAggregates } from './aggregates.js';
import { alignAccesses } from './align-accesses.js';
import { shapeBranches } from './branches.js';
import { cleanUp } from './clean-up.js';
import { expandOperations } from './expand/expand.js';
import { withdrawFrozenPromises } from './frozen-promises.js';
import { prepareSites } from './kept-sites.js';
import type { Legality } from './legality.js';
import { promoteScalars } from './promote.js';
import { sinkInstructions } from './sink.js';
import { packVectors } from './vectors/pack.js';
import { verifyLegal } from './verify-legal.js';
import { splitWideIntegers } from './wide-integers.js';

/**
 * Rewrites a function until each instruction has a rule. What comes out has rules of its own: pointers
 * are integers, conditions are `int<32>`s that hold 0 or 1, and calls take only their register arguments.
 */
export function legalise(body: Body, legality: Legality, signatures: Signatures): FunctionPlan {
  removeUnreachableBlocks(body);
  withdrawFrozenPromises(body);
  prepareSites(body, legality);
  expandOperations(body, legality, signatures);
  removeUnreachableBlocks(body);
  packVectors(body, legality);
  splitAggregates(body, legality);
  if (legality.isa.needsAlignment) alignAccesses(body);
  promoteScalars(body, legality);
  splitWideIntegers(body, legality);
  cleanUp(body, legality);
  const plan = placeArguments(body, signatures);
  shapeBranches(body, legality);
  if (legality.context.level !== '0') sinkInstructions(body);
  if (legality.context.options.verify) verifyLegal(body, plan, legality);
  return plan;
}
