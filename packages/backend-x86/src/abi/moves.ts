import type { Inst, MachineCode, MachineEmitter, MoveHooks, Reg, RegisterClass, Row } from '@muster/codegen';
import { at } from '../encoding/memory-operand.js';
import type { ScalarInstructions } from '../instructions/float.js';
import type { Table } from '../instructions/table.js';
import { type Registers, ST0 } from '../registers.js';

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
      emit.emit(registerClass === this.registers.integer ? t.load[t.mode.wordBits].r : t.movaps.r, to, from);
      return;
    }
    const bridge = this.bridges.get(emit.code) ?? emit.code.frame.addSlot('local', 8, 8);
    this.bridges.set(emit.code, bridge);
    this.store(emit, bridge, from, registerClass);
    this.load(emit, to, bridge, registerClass);
  }

  load(emit: MachineEmitter, to: Reg, slot: Reg, registerClass: RegisterClass): Inst {
    const sse = this.precisionOf(registerClass);
    if (sse && to === ST0) return emit.emit(sse.pushX87.m, ...at(slot));
    return emit.emit((sse?.load ?? this.t.load[this.t.mode.wordBits]).m, to, ...at(slot));
  }

  store(emit: MachineEmitter, slot: Reg, from: Reg, registerClass: RegisterClass): Inst {
    const sse = this.precisionOf(registerClass);
    if (sse && from === ST0) return emit.emit(sse.popX87.m, ...at(slot));
    return emit.emit((sse?.store ?? this.t.store[this.t.mode.wordBits]).m, ...at(slot), from);
  }

  foldSlot(code: MachineCode, inst: Inst, index: number): void {
    const row = this.t.facts.get(code.row(inst))?.withMemory[index] as Row;
    code.rewrite(inst, row, code.operands(inst).toSpliced(index, 1, ...at(code.operand(inst, index))));
  }

  private precisionOf(registerClass: RegisterClass): ScalarInstructions | undefined {
    if (registerClass === this.registers.integer) return undefined;
    return registerClass === this.registers.float ? this.t.single : this.t.double;
  }
}
