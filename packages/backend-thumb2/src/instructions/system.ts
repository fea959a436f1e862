import type { Row } from '@muster/codegen';
import { type Effects, form, instruction } from '../encoding/instruction.js';
import type { Cpu } from '../hardware/cpus.js';

const BARRIER: Effects = { barrier: true, memory: 'both' };

export const BKPT = instruction('bkpt', '', BARRIER, form('bkpt #0', '1011111000000000'));

export interface InterruptMask {
  readonly read: Row;
  readonly set: Row;
  readonly write: Row;
}

/** By profile. The A profile has fast interrupts too, and both masks in its status register. */
export const INTERRUPT_MASKS: Readonly<Record<Cpu['profile'], InterruptMask>> = {
  M: {
    read: instruction(
      'mrs.primask',
      '=rd',
      BARRIER,
      form('mrs {rd}, primask', '1111001111101111 1000 rd:4 00010000'),
    ),
    set: instruction('cpsid.i', '', BARRIER, form('cpsid i', '1011011001110010')),
    write: instruction(
      'msr.primask',
      'rn',
      BARRIER,
      form('msr primask, {rn}', '111100111000 rn:4 1000100000010000'),
    ),
  },
  A: {
    read: instruction(
      'mrs.status',
      '=rd',
      BARRIER,
      form('mrs {rd}, apsr', '1111001111101111 1000 rd:4 00000000'),
    ),
    set: instruction('cpsid.if', '', BARRIER, form('cpsid if', '1011011001110011')),
    write: instruction(
      'msr.control',
      'rn',
      BARRIER,
      form('msr cpsr_c, {rn}', '111100111000 rn:4 1000000100000000'),
    ),
  },
};
