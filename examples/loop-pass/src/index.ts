import { API_VERSION, type FunctionPass, PASS, type Plugin } from '@muster/core-ir';
import { carryStores } from './carry-stores.js';

const pass: FunctionPass = {
  name: 'carry-stores',
  stage: 'refine',
  before: ['unroll'],
  levels: ['2'],
  runOnFunction: carryStores,
};

export default function carryStoresPlugin(): Plugin {
  return { name: 'carry-stores', apiVersion: API_VERSION, register: (registry) => registry.add(PASS, pass) };
}
