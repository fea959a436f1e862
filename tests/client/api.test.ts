import { MuVM } from '@muster/client-api';
import { apiMethods } from '@muster/client-api/internal';
import { describe, expect, test } from 'vitest';
import { describeBuilder } from './cases/builder.ts';
import { describeImages } from './cases/images.ts';
import { describeMemory } from './cases/memory.ts';
import { describeStacks } from './cases/stacks.ts';
import { describeValues } from './cases/values.ts';
import { interpreted } from './machines.ts';

const { ctx } = interpreted();
const PROTOTYPES = {
  MuVM: MuVM.prototype,
  MuCtx: Object.getPrototypeOf(ctx),
  MuIRBuilder: Object.getPrototypeOf(ctx.newIrBuilder()),
};
const METHODS = Object.keys(PROTOTYPES).flatMap(apiMethods);

/** Only a call that succeeds counts. */
const unexercised = new Set(METHODS);
for (const method of METHODS) {
  const original = PROTOTYPES[method.owner][method.camelName];
  PROTOTYPES[method.owner][method.camelName] = function (...args) {
    const result = original.apply(this, args);
    unexercised.delete(method);
    return result;
  };
}

describe('values', describeValues);
describe('memory', describeMemory);
describe('stacks', describeStacks);
describe('the builder', describeBuilder);
describe('boot images', describeImages);

test('the tests above call each of the 173 methods', () => {
  expect(METHODS).toHaveLength(173);
  expect([...unexercised].map(({ owner, name }) => `${owner}.${name}`)).toEqual([]);
});
