import type { Inst, MachineCode, MachineEmitter, MoveHooks, Reg, RegisterClass, Row } from '@muster/codegen';
import type { Form } from '../encoding/forms.js';
import { at } from '../encoding/memory-operand.js';
import { type Registers, ST0 } from '../hardware/registers.js';
import type { ScalarInstructions } from '../instructions/float.js';
import type { Table } from '../instructions/table.js';

export class Moves implements MoveHooks {
  /** The slot through which each function's floats reach the x87 stack. */
  private readonly bridges = new WeakMap<MachineCode, Reg>();

  constructor(
    private readonly t: Table,
    private readonly registers: Registers,
  ) {}

  copy(emit: MachineEmitter, to: Reg, from: Reg, registerClass: RegisterClass): void {
    const { t } = this;
    if (to !== ST0 && from !== ST0) {
      const usual = registerClass === this.registers.integer ? t.load[t.mode.wordBits] : t.movaps;
      emit.emit((this.vectorMove(registerClass, 'movaps', '') ?? usual).r, to, from);
      return;
    }
    const bridge = this.bridges.get(emit.code) ?? emit.code.frame.addSlot('local', 8, 8);
    this.bridges.set(emit.code, bridge);
    this.store(emit, bridge, from, registerClass);
    this.load(emit, to, bridge, registerClass);
  }

  load(emit: MachineEmitter, to: Reg, slot: Reg, registerClass: RegisterClass): Inst {
    const vector = this.vectorMove(registerClass, 'load', '');
    if (vector) return emit.emit(vector.m, to, ...at(slot));
    const sse = this.precisionOf(registerClass);
    if (sse && to === ST0) return emit.emit(sse.pushX87.m, ...at(slot));
    return emit.emit((sse?.load ?? this.t.load[this.t.mode.wordBits]).m, to, ...at(slot));
  }

  store(emit: MachineEmitter, slot: Reg, from: Reg, registerClass: RegisterClass): Inst {
    const vector = this.vectorMove(registerClass, 'store', '.store');
    if (vector) return emit.emit(vector.m, ...at(slot), from);
    const sse = this.precisionOf(registerClass);
    if (sse && from === ST0) return emit.emit(sse.popX87.m, ...at(slot));
    return emit.emit((sse?.store ?? this.t.store[this.t.mode.wordBits]).m, ...at(slot), from);
  }

  foldSlot(code: MachineCode, inst: Inst, index: number): void {
    const row = this.t.facts.get(code.row(inst))?.withMemory[index] as Row;
    code.rewrite(inst, row, code.operands(inst).toSpliced(index, 1, ...at(code.operand(inst, index))));
  }

  /** The move for a vector or a mask; nothing for another class. */
  private vectorMove(registerClass: RegisterClass, name: string, maskSuffix: string): Form | undefined {
    const { vectors, mode } = this.t;
    if (registerClass === this.registers.mask)
      return vectors.form(`kmov${mode.features.has('avx512bw') ? 'q' : 'w'}${maskSuffix}`);
    return registerClass.bytes >= 16 ? vectors.form(name, 8 * registerClass.bytes) : undefined;
  }

  private precisionOf(registerClass: RegisterClass): ScalarInstructions | undefined {
    if (registerClass === this.registers.integer) return undefined;
    return registerClass === this.registers.float ? this.t.single : this.t.double;
  }
}
