import type { MachineModel, Timing } from '@muster/codegen';

const ADDRESS = { rn: 1, rm: 1 };
const UPDATES_BASE = { rn: 0 };

const DOUBLE: Omit<Timing, 'latency'> = { units: ['float', 'floatPort', 'floatPort'], issue: 'first' };
const SINGLE: Omit<Timing, 'latency'> = { units: ['float', 'floatPort'] };

/** Two instructions a cycle. Addresses and shifted operands are read a stage early, stored data a stage late. */
export const CORTEX_M7_MODEL: MachineModel = {
  issueWidth: 2,
  completesInOrder: true,
  predicationTakesSlot: true,
  units: { load: 2, store: 1, shift: 1, multiply: 1, branch: 1, float: 1, floatPort: 2 },
  timings: {
    alu: { latency: 1 },
    shift: { latency: 1, units: ['shift'] },
    aluShifted: { latency: 1, units: ['shift'], readsEarly: { rm: 1 } },
    extend: { latency: 1, issue: 'first' },
    extendAdd: { latency: 1, units: ['shift'], issue: 'first', readsEarly: { rm: 1 } },
    extract: { latency: 1, units: ['shift'], issue: 'first', readsEarly: { rm: 1 } },
    insert: { latency: 1, units: ['shift'], issue: 'first' },
    reverse: { latency: 0, units: ['shift'], issue: 'first', readsEarly: { rm: 1 } },
    multiply: { latency: 2, units: ['multiply'], readsEarly: { ra: -1, lo: -1, hi: -1 } },
    divide: { latency: 7, issue: 'alone' },
    load: { latency: 1, units: ['load'], readsEarly: ADDRESS, latencies: UPDATES_BASE },
    loadNarrow: { latency: 2, units: ['load'], readsEarly: ADDRESS, latencies: UPDATES_BASE },
    loadPair: { latency: 1, issue: 'alone', readsEarly: ADDRESS },
    store: { latency: 2, units: ['store'], readsEarly: { ...ADDRESS, rt: -1 }, latencies: UPDATES_BASE },
    storePair: { latency: 2, issue: 'alone', readsEarly: { ...ADDRESS, rt: -1, rt2: -1 } },
    branch: { latency: 2, units: ['branch'] },
    tableBranch: { latency: 2, issue: 'alone', readsEarly: ADDRESS },
    loadFloat32: { latency: 1, units: ['load', 'floatPort'], readsEarly: ADDRESS },
    loadFloat64: { latency: 2, issue: 'alone', readsEarly: ADDRESS },
    storeFloat32: { latency: 1, units: ['store', 'floatPort'], readsEarly: { ...ADDRESS, rt: -2 } },
    storeFloat64: { latency: 1, issue: 'alone', readsEarly: { ...ADDRESS, rt: -2 } },
    floatTransfer: { latency: 3, units: ['floatPort'] },
    floatMove32: { latency: 3, units: ['floatPort'] },
    floatMove64: { latency: 3, units: ['floatPort', 'floatPort'], issue: 'first' },
    floatCompare: { ...SINGLE, latency: 1 },
    floatFlags: { latency: 1, issue: 'alone' },
    float32: { ...SINGLE, latency: 3 },
    float64: { ...DOUBLE, latency: 4 },
    floatMultiply32: { ...SINGLE, latency: 3 },
    floatMultiply64: { ...DOUBLE, latency: 7 },
    floatMultiplyAdd32: { ...SINGLE, latency: 6, readsEarly: { fd: -3 } },
    floatMultiplyAdd64: { ...DOUBLE, latency: 11, readsEarly: { fd: -3 } },
    floatDivide32: { ...SINGLE, latency: 16 },
    floatDivide64: { ...DOUBLE, latency: 30 },
  },
};

/** One instruction a cycle, and few that wait. It serves for the Cortex-M3 too. */
export const CORTEX_M4_MODEL: MachineModel = {
  issueWidth: 1,
  predicationTakesSlot: true,
  units: {},
  timings: {
    alu: { latency: 1 },
    load: { latency: 2, latencies: { rn: 1 } },
    loadNarrow: { latency: 2, latencies: { rn: 1 } },
    loadPair: { latency: 3 },
    loadFloat32: { latency: 2 },
    divide: { latency: 7 },
    float32: { latency: 2 },
    floatMultiply32: { latency: 2 },
    floatMultiplyAdd32: { latency: 3 },
    floatDivide32: { latency: 14 },
  },
};

const A8_ACCESS: Omit<Timing, 'latency'> = { units: ['memory'], readsEarly: ADDRESS, latencies: { rn: 1 } };

/** Its floating-point unit has no pipeline, so these only say how long integer work can go on beside it. */
function a8Float(latency: number): Timing {
  return { latency, units: ['float'] };
}

/** Two instructions a cycle, with one memory access, and multiplication only in the first pipe. */
export const CORTEX_A8_MODEL: MachineModel = {
  issueWidth: 2,
  predicationTakesSlot: true,
  units: { memory: 1, branch: 1, float: 1 },
  timings: {
    alu: { latency: 1 },
    shift: { latency: 1, readsEarly: { rm: 1, rn: 1 } },
    aluShifted: { latency: 1, readsEarly: { rm: 1 } },
    multiply: { latency: 5, issue: 'first', readsEarly: { ra: -2 } },
    load: { ...A8_ACCESS, latency: 2 },
    loadNarrow: { ...A8_ACCESS, latency: 2 },
    loadPair: { ...A8_ACCESS, latency: 3, issue: 'first' },
    store: { ...A8_ACCESS, latency: 1, readsEarly: { ...ADDRESS, rt: -1 } },
    storePair: { ...A8_ACCESS, latency: 1, issue: 'first' },
    branch: { latency: 1, units: ['branch'] },
    loadFloat32: { ...A8_ACCESS, latency: 2 },
    loadFloat64: { ...A8_ACCESS, latency: 2 },
    storeFloat32: { ...A8_ACCESS, latency: 1 },
    storeFloat64: { ...A8_ACCESS, latency: 1 },
    float32: a8Float(9),
    float64: a8Float(9),
    floatMultiply32: a8Float(10),
    floatMultiply64: a8Float(11),
    floatMultiplyAdd32: a8Float(18),
    floatMultiplyAdd64: a8Float(19),
    floatDivide32: a8Float(20),
    floatDivide64: a8Float(29),
  },
};
