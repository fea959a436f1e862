import { captures, intrinsic, P, type Rule, rule } from '@muster/codegen';
import { Types } from '@muster/core-ir';
import type { Cpu } from '../hardware/cpus.js';
import { BKPT, INTERRUPT_MASKS } from '../instructions/system.js';

export function systemRules({ profile }: Cpu): Rule[] {
  const { read, set, write } = INTERRUPT_MASKS[profile];
  return [
    rule(Types.void, intrinsic('muster.debugtrap'), (s) => s.emit(BKPT)),
    rule(Types.i32, P.MASK_INTERRUPTS(), (s, m) => {
      s.emit(read, m.out);
      s.emit(set);
    }),
    rule(Types.void, P.RESTORE_INTERRUPTS(captures.x), (s, m) => s.emit(write, s.use(m.x))),
  ];
}
