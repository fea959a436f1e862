import { CodeBuffer, NO_REG } from '@muster/codegen';
import { expect, test } from 'vitest';
import { CPU_FEATURES, modeOf } from '../src/hardware/mode.js';
import { MASKS, RCX, RSP, XMM } from '../src/hardware/registers.js';
import { tableOf } from '../src/instructions/table.js';
import { decode } from '../src/subx/decode.js';
import { OpcodeMap } from '../src/subx/opcode-map.js';

test('SubX finds the end of every row of the i386 table', () => {
  const table = tableOf(modeOf(32, CPU_FEATURES['x86-64-v4']));
  table.vectors.defineAll();
  const map = new OpcodeMap([table]);
  for (const [row, { encoding }] of table.facts) {
    for (const number of [1, 2, 300]) {
      const operands = encoding.fields.flatMap((field) => {
        if (field.kind === 'condition') return number % 16;
        if (field.kind === 'immediate') return number;
        if (!encoding.isRegister(field)) return [RSP, NO_REG, 1, number, 0];
        return field.isXmm ? XMM[1] : field.isMask ? MASKS[0] : RCX;
      });
      const out = new CodeBuffer(new Int32Array(0));
      row.encode(out, { operand: (_inst, index) => operands[index] }, 0);
      expect(decode(map, out.bytes, 0).end, row.name).toBe(out.length);
    }
  }
});
