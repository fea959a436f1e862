import { Effect, Term, Types } from '@muster/core-ir';
import type { Call, Row } from './row.js';

/** Stands in for the register where there is none. It protects nothing. */
const KEY_RIGHTS = { name: 'muster.pkru', size: 4 };

function keyRights({ emit }: Call): Term {
  return new Term(emit, emit.body.address(emit.body.module.stateOf(KEY_RIGHTS), 0, Types.ptr));
}

export function systemRows(): Row[] {
  return [
    {
      name: 'seh.ehregnode',
      params: ['ptr'],
      effects: Effect.READS | Effect.WRITES,
      portable: () => undefined,
    },
    {
      name: 'seh.recoverfp',
      params: ['ptr', 'ptr'],
      result: 'ptr',
      portable: "means something only in Windows's exception handling, which no target has",
    },
    {
      name: 'rdpkru',
      builtin: 'rdpkru',
      params: [],
      result: 'i32',
      effects: Effect.READS,
      state: KEY_RIGHTS,
      native: {
        features: ['pku'],
        mnemonic: 'rdpkru',
        opcode: '0F 01 EE',
        fields: '',
        operands: [],
        inputs: { ecx: 'zero' },
        outputs: ['eax', 'edx'],
      },
      portable: (call) => keyRights(call).load(Types.i32),
    },
    {
      name: 'wrpkru',
      builtin: 'wrpkru',
      params: ['i32'],
      // It changes which accesses fault, so none may move across it.
      effects: Effect.READS | Effect.WRITES,
      state: KEY_RIGHTS,
      native: {
        features: ['pku'],
        mnemonic: 'wrpkru',
        opcode: '0F 01 EF',
        fields: '',
        operands: [],
        inputs: { eax: 0, ecx: 'zero', edx: 'zero' },
      },
      portable: (call) => void keyRights(call).store(call.operands[0]),
    },
  ];
}
