import { MACHINE_PASS } from '@muster/codegen';
import { API_VERSION, type Plugin } from '@muster/core-ir';
import { scheduleAllocated, scheduleSelected } from './schedule.js';

const SCHEDULE = { name: 'schedule', levels: ['1', '2'], options: {} } as const;

/** Orders instructions for any back end that has a machine model, before register allocation and after it. */
export function passScheduler(): Plugin {
  return {
    name: 'pass-scheduler',
    apiVersion: API_VERSION,
    trusted: true,
    register(registry) {
      registry.add(MACHINE_PASS, { ...SCHEDULE, stage: 'selected', run: scheduleSelected });
      registry.add(MACHINE_PASS, { ...SCHEDULE, stage: 'framed', run: scheduleAllocated });
    },
  };
}
