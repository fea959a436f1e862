import { type Block, type Body, NONE, type Value } from '@muster/core-ir';
import { spelt } from './spelling.js';

class Names<Thing> extends Map<Thing, string> {
  raw(thing: Thing): string {
    return this.get(thing) ?? `missing.${thing}`;
  }

  text(thing: Thing): string {
    return spelt('%', this.raw(thing));
  }
}

export interface LocalNames {
  readonly values: Names<Value>;
  readonly labels: Names<Block>;
}

function valuesOf(body: Body, block: Block): Value[] {
  const results = body.instructions(block).flatMap((inst) => body.results(inst));
  return [...body.params(block), body.exceptionParam(block), ...results].filter((value) => value !== NONE);
}

function counted<Thing>(things: readonly Thing[], wishes: Map<Thing, string>, stem: string): Names<Thing> {
  const names = new Names<Thing>();
  const taken = new Set<string>();
  let counter = 0;
  for (const thing of things) {
    const wish = wishes.get(thing);
    let name = wish;
    while (name === undefined || taken.has(name)) name = `${wish ? `${wish}.` : stem}${counter++}`;
    taken.add(name);
    names.set(thing, name);
  }
  return names;
}

/** Gives each thing the name that it came with, where that is still free, and numbers the rest from the top. */
export function namesInOrder(body: Body, blocks: readonly Block[]): LocalNames {
  const values = blocks.flatMap((block) => valuesOf(body, block));
  return { values: counted(values, body.valueNames, ''), labels: counted(blocks, body.blockNames, 'b') };
}

/**
 * Names that do not depend on what else is in the body, so that they last from pass to pass. A wish goes to the
 * first thing that ever had it, even once that is gone. The rest are named by their ids, which are never used again.
 */
export function lastingNames(body: Body, blocks: readonly Block[]): LocalNames {
  const taken = new Set<string>();
  const claim = <Thing>(wishes: Map<Thing, string>): Set<Thing> => {
    const owners = new Set<Thing>();
    for (const [thing, wish] of wishes) {
      if (!taken.has(wish)) owners.add(thing);
      taken.add(wish);
    }
    return owners;
  };
  const owners = { blocks: claim(body.blockNames), values: claim(body.valueNames) };
  const numbered = (wish: string | undefined, id: string): string => {
    let name = wish === undefined ? id : `${wish}.${id}`;
    while (taken.has(name)) name += '_';
    return name;
  };
  const names = { values: new Names<Value>(), labels: new Names<Block>() };
  for (const block of blocks) {
    const label = body.blockNames.get(block);
    names.labels.set(block, label && owners.blocks.has(block) ? label : numbered(label, `b${block}`));
    for (const value of valuesOf(body, block)) {
      const wish = body.valueNames.get(value);
      names.values.set(value, wish && owners.values.has(value) ? wish : numbered(wish, String(value)));
    }
  }
  return names;
}
