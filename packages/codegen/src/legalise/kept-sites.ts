import { type Body, type Instruction, NONE, OPCODES, splitEdge, type Value } from '@muster/core-ir';
import type { SiteInfo } from '@muster/core-ir/internal';
import type { Legality } from './legality.js';

/** What stands in `Body.sites` inside a back end. */
export interface KeptSite {
  readonly info: SiteInfo | undefined;
  /** How many operands each keep-alive is split into. */
  readonly shape: readonly number[];
}

/**
 * Notes how each call's keep-alives will be split, and gives each call with an `EXC` clause a block of its
 * own on the normal edge, where code that works on the results can go.
 */
export function prepareSites(body: Body, legality: Legality): void {
  for (const block of body.blocks()) {
    for (let inst = body.first(block); inst !== NONE; inst = body.next(inst)) {
      if (!OPCODES[body.op(inst)].keeps) continue;
      if (body.edgeCount(inst) > 0) splitEdge(body, body.edge(inst, 0));
      if (body.keptCount(inst) > 0 || body.sites.has(inst))
        body.sites.set(inst, keptSite(body, inst, legality));
    }
  }
}

function keptSite(body: Body, call: Instruction, legality: Legality): KeptSite {
  const kept = body.args(call, body.operandCount(call));
  const shape = kept.map((value) => legality.partsOf(body.type(value)).length);
  return { info: body.sites.get(call), shape };
}

/** Adds a slot to what the frame table says of a call, if it says anything. */
export function reportSlot(body: Body, call: Instruction, slot: Value): void {
  const site = body.sites.get(call) as KeptSite | undefined;
  if (!site) return;
  body.keepAlive(call, slot);
  body.sites.set(call, { ...site, shape: [...site.shape, 1] });
}

/** Gives a new instruction all that an old one has but its operands and results. */
export function inherit(body: Body, inst: Instruction, old: Instruction): void {
  body.setFlags(inst, body.flags(old));
  body.setImmediate(inst, body.immediate(old));
  body.setTypeArgument(inst, body.typeArgument(old));
  const site = body.sites.get(old);
  if (site) body.sites.set(inst, site);
  const edges = body.edges(old);
  if (edges.length === 0) return;
  body.setEdges(
    inst,
    edges.map((edge) => body.target(edge)),
  );
  for (const [index, edge] of edges.entries()) body.setArgs(body.edge(inst, index), body.args(edge));
}
